import { AwsError } from '../aws-error.ts';
import type { Operation, Protocol } from '../service.ts';
import { readJson, writeJson } from './json.ts';
import { readQuery } from './query.ts';
import { matchRoute, readAddress } from './rest.ts';
import { membersOf, type Shape, shapeOf } from './shape.ts';
import { escapeXml, writeXml } from './xml.ts';

export interface WireRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  /** Names are in lower case. */
  headers: Record<string, string | undefined>;
  body: string;
}

export interface WireResponse {
  status: number;
  headers: Record<string, string>;
  body: string;
}

interface Codec {
  /** The code of the error for a required member that is absent. */
  missingCode: string;
  read(request: WireRequest, operations: Map<string, Operation>): { operation: Operation; input: object };
  write(operation: Operation, output: object): WireResponse;
  writeError(error: AwsError): WireResponse;
}

const REQUEST_ID = '00000000-0000-4000-8000-000000000000';

export const nameOf = ({ schema }: Operation): string => schema[2];
export const inputShapeOf = ({ schema }: Operation): ReturnType<typeof shapeOf> => shapeOf(schema[4]);
const outputShapeOf = ({ schema }: Operation) => shapeOf(schema[5]);

function refuse(code: string, name: string): never {
  throw new AwsError(code, `The sandbox does not simulate ${name}.`);
}

const respond = (status: number, type: string, body: string, headers = {}): WireResponse => ({
  status,
  headers: { 'content-type': type, 'x-amzn-requestid': REQUEST_ID, ...headers },
  body,
});

const readForm =
  (isEc2: boolean): Codec['read'] =>
  ({ body, query }, operations) => {
    const parameters = body ? new URLSearchParams(body) : query;
    const name = parameters.get('Action') ?? '';
    const operation = operations.get(name) ?? refuse('InvalidAction', name);
    return { operation, input: readQuery(inputShapeOf(operation), parameters, isEc2) };
  };

const errorXml = ({ code, message }: AwsError) =>
  `<Code>${escapeXml(code)}</Code><Message>${escapeXml(message)}</Message>`;

const ec2Query: Codec = {
  missingCode: 'MissingParameter',
  read: readForm(true),
  write(operation, output) {
    const root = `${nameOf(operation)}Response`;
    const content = writeXml(outputShapeOf(operation), output);
    return respond(200, 'text/xml', `<${root}><requestId>${REQUEST_ID}</requestId>${content}</${root}>`);
  },
  writeError(error) {
    const errors = `<Errors><Error>${errorXml(error)}</Error></Errors>`;
    return respond(error.status, 'text/xml', `<Response>${errors}<RequestID>${REQUEST_ID}</RequestID></Response>`);
  },
};

const awsQuery: Codec = {
  missingCode: 'ValidationError',
  read: readForm(false),
  write(operation, output) {
    const name = nameOf(operation);
    const result = `<${name}Result>${writeXml(outputShapeOf(operation), output)}</${name}Result>`;
    const metadata = `<ResponseMetadata><RequestId>${REQUEST_ID}</RequestId></ResponseMetadata>`;
    return respond(200, 'text/xml', `<${name}Response>${result}${metadata}</${name}Response>`);
  },
  writeError(error) {
    const detail = `<Error><Type>${error.status < 500 ? 'Sender' : 'Receiver'}</Type>${errorXml(error)}</Error>`;
    const body = `<ErrorResponse>${detail}<RequestId>${REQUEST_ID}</RequestId></ErrorResponse>`;
    return respond(error.status, 'text/xml', body);
  },
};

const jsonAnswers = (type: string): Pick<Codec, 'write' | 'writeError'> => ({
  write: (operation, output) => respond(200, type, writeJson(outputShapeOf(operation), output)),
  writeError: ({ status, code, message }) =>
    respond(status, type, JSON.stringify({ __type: code, message }), { 'x-amzn-errortype': code }),
});

const awsJson: Codec = {
  ...jsonAnswers('application/x-amz-json-1.1'),
  missingCode: 'ValidationException',
  read({ headers, body }, operations) {
    const name = headers['x-amz-target']?.split('.').at(-1) ?? '';
    const operation = operations.get(name) ?? refuse('UnknownOperationException', name);
    return { operation, input: readJson(inputShapeOf(operation), body) };
  },
};

/** The member that is the whole body, where there is one. */
const payloadOf = (shape: Shape): string | undefined =>
  [...membersOf(shape)].find(({ traits }) => traits.httpPayload)?.name;

const restJson: Codec = {
  ...jsonAnswers('application/json'),
  write(operation, output) {
    const shape = outputShapeOf(operation);
    const payload = payloadOf(shape);
    return respond(200, 'application/json', payload ? Reflect.get(output, payload) : writeJson(shape, output));
  },
  missingCode: 'InvalidParameterException',
  read({ method, path, query, body }, operations) {
    for (const operation of operations.values()) {
      const labels = matchRoute(operation.schema, method, path);
      if (!labels) continue;
      const shape = inputShapeOf(operation);
      const payload = payloadOf(shape);
      const content = payload ? { [payload]: body } : readJson(shape, body);
      return { operation, input: { ...content, ...readAddress(shape, labels, query) } };
    }
    return refuse('UnknownOperationException', `${method} ${path}`);
  },
};

export const CODECS: Record<Protocol, Codec> = { ec2Query, awsQuery, awsJson, restJson };
