import { gzipSync } from 'node:zlib';
import type { StaticOperationSchema, StaticStructureSchema } from '@smithy/types';
import { fail } from '../aws/aws-error.ts';
import { type Context, digest, extension } from '../aws/context.ts';
import type { Service } from '../aws/service.ts';
import { own, type Table } from '../aws/state/wire.ts';
import { answerCluster } from './transport.ts';

/** Lambda gives no figure for how long a function in a VPC takes to become active again, only "several minutes". */
const WAKING_SECONDS = 120;

interface Relay {
  cluster: string;
  /** Unset while it is inactive and nobody has called it. */
  activeAt?: number;
}

const relaysIn = ({ region }: Context): Table<Relay> => extension(region, 'relays', () => ({}));

/** As deploy/cluster-access.yml leaves it. */
export function installRelay(context: Context, cluster: string, state: 'active' | 'inactive'): void {
  const [Name, Value] = [`/nodeyard/relays/${cluster}`, `nodeyard-relay-${digest(cluster, 12)}`];
  context.region.parameters[Name] = { Name, Value, Type: 'String', Version: 1 };
  relaysIn(context)[Value] = { cluster, activeAt: state === 'active' ? 0 : undefined };
}

function forward(context: Context, relay: Relay, payload: string): object {
  const request = JSON.parse(payload);
  const endpoint = own(context.region.clusters, relay.cluster)?.endpoint ?? request.endpoint;
  if (request.endpoint !== endpoint) return { error: 'Refused', message: `it forwards only to ${endpoint}` };
  try {
    const { status, body } = answerCluster(context, request, { fromItsVpc: true });
    return { status, gzippedBody: gzipSync(body, { level: 1 }).toString('base64') };
  } catch (error) {
    return { error: 'Unreachable', message: (error as Error).message };
  }
}

const [TEXT, BLOB, STRUCTURE, OPERATION] = [0, 21, 3, 9] as const;
const body = [BLOB, { httpPayload: 1 }] as const;
const structure = (name: string, members: Record<string, unknown>) =>
  [STRUCTURE, 'lambda', name, 0, Object.keys(members), Object.values(members)] as StaticStructureSchema;

/** Stated here, because the SDK's own comes with dozens of error classes, which every command would have to load. */
const INVOKE: StaticOperationSchema = [
  OPERATION,
  'lambda',
  'Invoke',
  { http: ['POST', '/2015-03-31/functions/{FunctionName}/invocations', 200] },
  structure('InvocationRequest', { FunctionName: TEXT, Payload: body }),
  structure('InvocationResponse', { Payload: body }),
];

function invoke({ FunctionName, Payload }: { FunctionName: string; Payload: string }, context: Context): object {
  const relay =
    own(relaysIn(context), FunctionName) ??
    fail('ResourceNotFoundException', `Function not found: ${FunctionName}`, 404);
  relay.activeAt ??= context.now + WAKING_SECONDS * 1000;
  if (context.now < relay.activeAt) {
    fail('ResourceNotReadyException', 'Resources for the function are being restored.', 502);
  }
  return { Payload: JSON.stringify(forward(context, relay, Payload)) };
}

/** The only functions that member accounts hold are relays. */
export const relays: Service = { name: 'lambda', protocol: 'restJson', operations: [{ schema: INVOKE, run: invoke }] };
