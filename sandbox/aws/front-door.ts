import { rememberGroups } from './autoscaling/stale-reads.ts';
import { AwsError } from './aws-error.ts';
import { hasExpired } from './callers.ts';
import { withFaults } from './faults.ts';
import type { Registry } from './registry.ts';
import type { Call } from './service.ts';
import type { SimulatedAws } from './simulated-aws.ts';
import { throttle } from './throttling.ts';
import { CODECS, inputShapeOf, nameOf, type WireRequest, type WireResponse } from './wire/protocols.ts';
import { findMissing } from './wire/shape.ts';

/** The signature's scope names the caller, the region and the service, whatever the endpoint. */
const CREDENTIAL = /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)\//;

const READS = /^(Describe|Get|List|Search|AssumeRole)/;

function refuseService(name: string | undefined): WireResponse {
  const error = name
    ? new AwsError('UnknownOperationException', `The sandbox does not simulate ${name}.`)
    : new AwsError('MissingAuthenticationToken', 'The request is not signed.', 403);
  return CODECS.awsJson.writeError(error);
}

export async function answerRequest(
  aws: SimulatedAws,
  registry: Registry,
  request: WireRequest,
): Promise<WireResponse> {
  const [, accessKeyId = '', region = '', name] = CREDENTIAL.exec(request.headers.authorization ?? '') ?? [];
  const service = name && registry.services.get(name);
  if (!service) return refuseService(name);
  const codec = CODECS[service.protocol];
  try {
    const { operation, input } = codec.read(request, service.operations);
    if (hasExpired(request.headers['x-amz-security-token'], Date.now())) {
      throw new AwsError('ExpiredToken', 'The security token included in the request is expired', 403);
    }
    const missing = findMissing(inputShapeOf(operation), input);
    if (missing) throw new AwsError(codec.missingCode, `The request must contain the parameter ${missing}`);

    const caller = aws.callerOf(accessKeyId);
    const call: Call = {
      service: name,
      operation: nameOf(operation),
      input: input as Call['input'],
      caller,
      account: caller.account,
      region,
      isWrite: !READS.test(nameOf(operation)),
    };
    const output = await aws.dispatch(call, () => {
      const context = { ...aws.contextOf(call), caller };
      throttle(context, call);
      if (call.isWrite) rememberGroups(context);
      // Services keep parts of their input, which must not change under an interceptor that has recorded it.
      const given = call.isWrite ? structuredClone(call.input) : call.input;
      return withFaults(context, call, () => operation.run(given as never, context) ?? {});
    });
    return codec.write(operation, output);
  } catch (error) {
    if (error instanceof AwsError) return codec.writeError(error);
    throw error;
  }
}
