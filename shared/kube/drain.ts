import pMap from 'p-map';
import { seconds } from '../spec/request/values.ts';
import type { Cluster } from './cluster.ts';
import type { KubeStatus } from './errors.ts';
import { listObjects, type ObjectMeta } from './objects.ts';
import type { DrainProgress } from './types.ts';

export interface Pod {
  metadata: ObjectMeta;
  status?: { phase?: string; startTime?: string };
}

const EVICTIONS_AT_ONCE = 8;
/** A dead kubelet or a finalizer keeps a pod listed for ever, long after its grace period has run out. */
const OVERDUE_MILLISECONDS = 5 * 60_000;

function holdsNode({ metadata, status }: Pod): boolean {
  if (status?.phase === 'Succeeded' || status?.phase === 'Failed') return false;
  if (metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined) return false;
  if (metadata.ownerReferences?.some(({ kind, controller }) => controller && kind === 'DaemonSet')) return false;
  // The deletion timestamp is the end of the grace period, not its start.
  return !metadata.deletionTimestamp || Date.now() < Date.parse(metadata.deletionTimestamp) + OVERDUE_MILLISECONDS;
}

const DO_NOT_DISRUPT = ['nodeyard/do-not-disrupt', 'karpenter.sh/do-not-disrupt'];

/** The annotation by which a pod holds its node, if one does: with `true`, or with a duration from the pod's start. */
export function doNotDisrupt({ metadata, status }: Pod): string | undefined {
  if (metadata.deletionTimestamp) return undefined;
  const startedAt = status?.startTime ? Date.parse(status.startTime) : Date.now();
  return DO_NOT_DISRUPT.find((key) => {
    const value = metadata.annotations?.[key];
    return value === 'true' || (value && Date.now() < startedAt + 1000 * (seconds.safeParse(value).data ?? -Infinity));
  });
}

const heldBy = (pod: Pod): string | undefined =>
  doNotDisrupt(pod) && `${pod.metadata.namespace}/${pod.metadata.name}: It is annotated ${doNotDisrupt(pod)}.`;

export async function podsHolding(cluster: Cluster, nodeName: string): Promise<Pod[]> {
  const pods: Pod[] = [];
  for await (const pod of listObjects<Pod>(cluster, '/api/v1/pods', { fieldSelector: `spec.nodeName=${nodeName}` })) {
    if (holdsNode(pod)) pods.push(pod);
  }
  return pods;
}

/**
 * A budget refuses with 429, two budgets over one pod with 500, a webhook with what it likes, and a namespace on its
 * way out with 403. All of those concern one pod. Only a refusal of the pipeline itself ends the drain.
 */
const concernsOnePod = (status: number, { message = '' }: KubeStatus): boolean =>
  status !== 401 && !(status === 403 && message.includes('cannot create resource'));

async function evict(
  cluster: Cluster,
  { metadata }: Pod,
  isDryRun: boolean,
): Promise<{ gone?: true; blocked?: string }> {
  const { namespace, name, uid, deletionTimestamp } = metadata;
  if (deletionTimestamp) return {};
  const answer = await cluster.send({
    method: 'POST',
    path: `/api/v1/namespaces/${namespace}/pods/${name}/eviction`,
    // A StatefulSet's pod comes back under the same name on another node, and that one must stay.
    body: {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { namespace, name },
      deleteOptions: { preconditions: { uid }, ...(isDryRun && { dryRun: ['All'] }) },
    },
    tolerate: concernsOnePod,
  });
  if (answer.ok) return {};
  if (answer.status === 404) return { gone: true };
  const { message, details } = answer.refusal;
  return { blocked: `${namespace}/${name}: ${details?.causes?.[0]?.message ?? message}` };
}

/**
 * Asks once for each pod of a node to leave, within its disruption budget. Call again until none remains. With `spares`, a
 * pod that asks not to be disrupted counts as refused.
 */
export async function evictPods(
  cluster: Cluster,
  nodeName: string,
  { isDryRun = false, spares = false } = {},
): Promise<DrainProgress> {
  const pods = await podsHolding(cluster, nodeName);
  const ask = async (pod: Pod): ReturnType<typeof evict> =>
    spares && heldBy(pod) ? { blocked: heldBy(pod) } : evict(cluster, pod, isDryRun);
  const outcomes = await pMap(pods, ask, { concurrency: EVICTIONS_AT_ONCE });
  return {
    remaining: outcomes.filter(({ gone }) => !gone).length,
    blocked: outcomes.flatMap(({ blocked }) => blocked ?? []),
  };
}

/** What a drain would meet, as far as the pods themselves tell. */
export async function surveyPods(cluster: Cluster, nodeName: string): Promise<DrainProgress> {
  const pods = await podsHolding(cluster, nodeName);
  return { remaining: pods.length, blocked: pods.flatMap((pod) => heldBy(pod) ?? []) };
}

export async function countPods(cluster: Cluster, nodeName: string): Promise<number> {
  return (await podsHolding(cluster, nodeName)).length;
}
