// Runs in a cluster's VPC, and not in the hub. `npm run schemas` writes it into deploy/cluster-access.yml.
import { Agent } from 'node:https';
import { gzipSync } from 'node:zlib';
import { sendToCluster } from '../shared/kube/send-to-cluster.ts';
import type { KubeRequest, RelayAnswer } from '../shared/kube/transport.ts';

/** Lambda's limit on an answer is 6 MiB. */
const MAX_BODY_CHARACTERS = 6_000_000;
const FORWARDED_HEADERS = ['accept', 'authorization', 'content-type', 'user-agent'];

const agent = new Agent({ keepAlive: true });
const plain = (endpoint: unknown): string => `${endpoint}`.toLowerCase().replace(/\/$/, '');

/** It writes no log and throws nothing, since a request holds a token. */
export async function handler(call: KubeRequest): Promise<RelayAnswer> {
  const endpoint = process.env.CLUSTER_ENDPOINT ?? '';
  try {
    if (plain(call.endpoint) !== plain(endpoint) || !call.path.startsWith('/')) {
      return { error: 'Refused', message: `it forwards only to ${endpoint}` };
    }
    const forwarded = Object.entries(call.headers).filter(([name]) => FORWARDED_HEADERS.includes(name));
    const { status, body } = await sendToCluster(agent, { ...call, endpoint, headers: Object.fromEntries(forwarded) });
    const gzippedBody = gzipSync(body, { level: 1 }).toString('base64');
    if (gzippedBody.length <= MAX_BODY_CHARACTERS) return { status, gzippedBody };
    return { error: 'TooLarge', message: "the cluster's answer is over Lambda's limit" };
  } catch (error) {
    const { message, code = '' } = error as NodeJS.ErrnoException;
    return { error: 'Unreachable', message: message || code };
  }
}
