import { gunzipSync } from 'node:zlib';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { Aws } from '../aws/clients.ts';
import { classify, isNotFound } from '../aws/errors.ts';
import { Failure } from '../spec/errors.ts';
import type { KubeRequest, KubeTransport, RelayAnswer } from './transport.ts';

/** A function in a VPC is `Pending` when new and `Inactive` after two idle weeks. The refused call wakes it. */
const NOT_READY = /^(ResourceNotReady|ResourceConflict|ENINotReady|EC2Throttled|TooManyRequests)Exception$/;

const broken = (relay: string, reason: string, nextAction: string, cause?: unknown): Failure =>
  new Failure('Transient', 'ClusterUnreachable', `The relay ${relay} does not reach its cluster: ${reason}.`, {
    nextAction,
    cause,
  });

async function invoke(aws: Aws, relay: string, call: KubeRequest): Promise<RelayAnswer> {
  const command = new InvokeCommand({ FunctionName: relay, Payload: JSON.stringify(call) });
  const { Payload, FunctionError } = await aws.client(LambdaClient).send(command);
  const answer = JSON.parse(Payload?.transformToString() ?? '{}');
  return FunctionError ? { error: 'Unreachable', message: `it ended with ${answer.errorType}` } : answer;
}

/** The same list in smaller pages. Its `continue` token holds for any page size. */
function withSmallerPages(call: KubeRequest): KubeRequest | undefined {
  const [path, search] = call.path.split('?');
  const query = new URLSearchParams(search);
  const limit = Number(query.get('limit'));
  if (limit <= 1) return undefined;
  query.set('limit', String(Math.ceil(limit / 4)));
  return { ...call, path: `${path}?${query}` };
}

/** Whoever may not call the relay, as an operator on a VPN may not, can still have a route of their own. */
export function relayTransport(aws: Aws, relay: string, direct: KubeTransport): KubeTransport {
  function recover(call: KubeRequest, error: Error): ReturnType<KubeTransport> {
    if (NOT_READY.test(error.name)) {
      throw new Failure('Transient', 'ClusterBusy', `Lambda is not ready to run the relay ${relay}: ${error.message}`, {
        nextAction: 'Try again in a few minutes.',
        cause: error,
      });
    }
    if (classify(error)?.name !== 'Denied' && !isNotFound(error)) throw error;
    const nextAction = "Update the account's stacks from deploy/member-account.yml and deploy/cluster-access.yml.";
    return direct(call).catch(() => Promise.reject(broken(relay, error.message, nextAction, error)));
  }

  return async function send(call): ReturnType<KubeTransport> {
    let answer: RelayAnswer;
    try {
      answer = await invoke(aws, relay, call);
    } catch (error) {
      return recover(call, error as Error);
    }
    if (!('error' in answer)) {
      return { status: answer.status, body: gunzipSync(Buffer.from(answer.gzippedBody, 'base64')).toString() };
    }
    const smaller = answer.error === 'TooLarge' && withSmallerPages(call);
    if (smaller) return send(smaller);
    const nextAction =
      answer.error === 'Refused'
        ? `Update the stack of deploy/cluster-access.yml with RelayEndpoint=${call.endpoint}.`
        : "Check that the relay's subnets have a route to the endpoint, and that the cluster admits its security groups.";
    throw broken(relay, answer.message, nextAction);
  };
}
