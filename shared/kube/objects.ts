import { Failure } from '../spec/errors.ts';
import type { Cluster, KubeCall } from './cluster.ts';

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { kind: string; controller?: boolean }[];
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

/** As kubectl asks. */
const PAGE_SIZE = 500;
const EDIT_ATTEMPTS = 10;

export async function getObject<T>(cluster: Cluster, path: string): Promise<T | undefined> {
  const answer = await cluster.send<T>({ method: 'GET', path, tolerate: (status) => status === 404 });
  return answer.ok ? answer.object : undefined;
}

/** Page by page, so that a caller holds no more of a large cluster than it needs. A page may be empty. */
export async function* listObjects<T>(
  cluster: Cluster,
  path: string,
  selectors: Record<string, string> = {},
  most = Infinity,
): AsyncGenerator<T> {
  let next: string | undefined;
  do {
    const query = { ...selectors, limit: String(Math.min(most, PAGE_SIZE)), ...(next && { continue: next }) };
    const answer = await cluster.send<{ metadata: { continue?: string }; items: T[] }>({ method: 'GET', path, query });
    if (!answer.ok) return;
    yield* answer.object.items;
    next = answer.object.metadata.continue;
  } while (next);
}

/**
 * Reads an object, lets `decide` choose a write or none, and starts over when somebody else wrote in between.
 * The write must carry the `resourceVersion` that was read.
 */
export async function editObject<T>(
  cluster: Cluster,
  path: string,
  decide: (current: T | undefined) => KubeCall | undefined,
): Promise<void> {
  for (let attempt = 0; attempt < EDIT_ATTEMPTS; attempt++) {
    const write = decide(await getObject<T>(cluster, path));
    if (!write) return;
    const answer = await cluster.send({ ...write, tolerate: (status) => status === 409 || status === 404 });
    if (answer.ok) return;
  }
  throw new Failure('Transient', 'ClusterBusy', `Others keep changing ${path} in cluster ${cluster.name}.`, {
    nextAction: 'Apply the request again.',
  });
}
