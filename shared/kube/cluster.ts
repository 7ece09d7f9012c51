import type { Aws } from '../aws/clients.ts';
import type { ClusterAccess } from '../plan/types.ts';
import { Failure } from '../spec/errors.ts';
import { type KubeStatus, refused, unreachable } from './errors.ts';
import { httpsTransport } from './https-transport.ts';
import { findRelay } from './relay.ts';
import { bearerToken } from './token.ts';
import type { KubeTransport } from './transport.ts';

export interface KubeCall {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH';
  path: string;
  query?: Record<string, string>;
  body?: object;
  contentType?: string;
  /** Refusals that the caller deals with itself. Any other throws a classed failure. */
  tolerate?: (status: number, refusal: KubeStatus) => boolean;
}

export type KubeAnswer<T> = { ok: true; object: T } | { ok: false; status: number; refusal: KubeStatus };

export interface Cluster {
  name: string;
  send<T>(call: KubeCall): Promise<KubeAnswer<T>>;
}

/** A load balancer in front of the API server answers in plain text or HTML. */
function readRefusal(body: string): KubeStatus {
  return body.startsWith('{') ? JSON.parse(body) : { message: body.slice(0, 200).trim() };
}

/** Through the cluster's relay if it has one. A hiccup of Parameter Store must not cut off a cluster that has none. */
async function transportTo(aws: Aws, { name }: ClusterAccess, relaySeconds?: number): Promise<KubeTransport> {
  const direct = aws.host.kubeTransport ?? httpsTransport;
  let relay: string | undefined;
  try {
    relay = await findRelay(aws, name, relaySeconds);
  } catch (cause) {
    const message = `Cluster ${name} does not answer, and its relay cannot be looked up: ${(cause as Error).message}`;
    return (call) =>
      direct(call).catch(() => Promise.reject(new Failure('Transient', 'ClusterBusy', message, { cause })));
  }
  return relay ? (await import('./relay-transport.ts')).relayTransport(aws, relay, direct) : direct;
}

/** `relaySeconds` is how old the knowledge may be of whether it has a relay. */
export function openCluster(aws: Aws, access: ClusterAccess, relaySeconds?: number): Cluster {
  async function send<T>({ method, path, query, body, contentType, tolerate }: KubeCall): Promise<KubeAnswer<T>> {
    const transport = await transportTo(aws, access, relaySeconds);
    const response = await transport({
      endpoint: access.endpoint,
      certificateAuthority: access.certificateAuthority,
      method,
      path: query ? `${path}?${new URLSearchParams(query)}` : path,
      headers: {
        accept: 'application/json',
        authorization: `Bearer ${await bearerToken(aws, access)}`,
        'user-agent': 'nodeyard',
        ...(body && { 'content-type': contentType ?? 'application/json' }),
      },
      body: body && JSON.stringify(body),
    }).catch((cause: Error) => {
      throw cause instanceof Failure ? cause : unreachable(access, cause);
    });

    const { status } = response;
    if (status < 300) return { ok: true, object: JSON.parse(response.body) };
    const refusal = readRefusal(response.body);
    if (tolerate?.(status, refusal)) return { ok: false, status, refusal };
    throw refused(access, path, status, refusal);
  }

  return { name: access.name, send };
}

/** Lambda makes a function in a VPC inactive after two idle weeks. A call a day prevents that, as any other call does. */
export async function keepRelayAwake(aws: Aws, access: ClusterAccess): Promise<void> {
  if (!(await findRelay(aws, access.name))) return;
  await openCluster(aws, access).send({ method: 'GET', path: '/version', tolerate: () => true });
}
