import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { compileFunction } from 'node:vm';
import { parse } from 'yaml';
import { AwsError } from '../../../sandbox/aws/aws-error.ts';
import type { SimulatedAws } from '../../../sandbox/aws/simulated-aws.ts';
import { RELAY_TEMPLATE } from '../../../scripts/relay-template.ts';
import type { KubeRequest, RelayAnswer } from '../../../shared/kube/transport.ts';

const LAMBDAS_PAYLOAD_BYTES = 6 * 1024 * 1024;

export type Relay = (request: KubeRequest) => Promise<RelayAnswer>;

/** The code that deploy/cluster-access.yml holds, with an environment of its own and no console. */
export function shippedRelay(CLUSTER_ENDPOINT: string): Relay {
  const { ZipFile } = parse(readFileSync(RELAY_TEMPLATE, 'utf8')).Resources.Relay.Properties.Code;
  const exports = {} as { handler: Relay };
  const scope = {
    exports,
    require: createRequire(import.meta.url),
    process: { env: { CLUSTER_ENDPOINT } },
    console: null,
  };
  compileFunction(ZipFile, Object.keys(scope))(...Object.values(scope));
  return exports.handler;
}

/** Gives a cluster a relay in simulated AWS, whose invocations `relay` answers under Lambda's limit. */
export function serveRelay(aws: SimulatedAws, cluster: string, relay: Relay): void {
  aws.addWorld({ Parameters: [{ Name: `/nodeyard/relays/${cluster}`, Value: `nodeyard-relay-${cluster}` }] });
  aws.intercept(async (call, proceed) => {
    if (call.service !== 'lambda') return proceed();
    aws.authorize?.(call);
    const Payload = JSON.stringify(await relay(JSON.parse(`${call.input.Payload}`)));
    if (Payload.length > LAMBDAS_PAYLOAD_BYTES) throw new AwsError('ResponseSizeTooLarge', 'Over the limit.', 413);
    return { Payload };
  });
}

export const noRoute = (): Promise<never> => Promise.reject(new Error('connect ETIMEDOUT'));
