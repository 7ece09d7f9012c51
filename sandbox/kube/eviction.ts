import type { Table } from '../aws/state/wire.ts';
import { ApiError } from './api/status.ts';
import { isFinished, runWorkloads } from './controllers/pods.ts';
import { isReady, type Kube, type KubeObject, type Pod } from './state.ts';
import { all, hasLabels, keyOf, save } from './store.ts';

interface Budget extends KubeObject {
  spec: {
    selector?: { matchLabels?: Table<string> };
    minAvailable?: number | string;
    maxUnavailable?: number | string;
  };
}

const selects = ({ metadata, spec }: Budget, pod: Pod): boolean =>
  metadata.namespace === pod.metadata.namespace &&
  spec.selector !== undefined &&
  hasLabels(pod.metadata, spec.selector.matchLabels);

const isHealthy = (pod: Pod): boolean => isReady(pod) && !pod.metadata.deletionTimestamp;

const amountOf = (value: number | string, total: number): number =>
  typeof value === 'number' ? value : Math.ceil((Number.parseInt(value, 10) * total) / 100);

function standingOf(kube: Kube, budget: Budget): { needed: number; healthy: number } {
  const pods = all<Pod>(kube, 'Pod').filter((other) => selects(budget, other) && !other.metadata.deletionTimestamp);
  const { minAvailable, maxUnavailable = 0 } = budget.spec;
  const needed =
    minAvailable === undefined
      ? pods.length - amountOf(maxUnavailable, pods.length)
      : amountOf(minAvailable, pods.length);
  return { needed, healthy: pods.filter(isHealthy).length };
}

/** A budget as the disruption controller would have it now. */
export function withStatus(kube: Kube, budget: KubeObject): KubeObject {
  const { needed, healthy } = standingOf(kube, budget as Budget);
  return Object.assign({}, budget, { status: { disruptionsAllowed: Math.max(0, healthy - needed) } });
}

function refusalBy(kube: Kube, budget: Budget, pod: Pod): ApiError | undefined {
  const { needed, healthy } = standingOf(kube, budget);
  // A pod that is not Ready uses none of the budget, but it may go only while the budget is met.
  if (healthy - (isHealthy(pod) ? 1 : 0) >= needed) return undefined;
  const message = `The disruption budget ${budget.metadata.name} needs ${needed} healthy pods and has ${healthy} currently`;
  return new ApiError(429, 'TooManyRequests', "Cannot evict pod as it would violate the pod's disruption budget.", [
    { reason: 'DisruptionBudget', message },
  ]);
}

export function startTermination(kube: Kube, pod: Pod): void {
  const graceSeconds = pod.spec.terminationGracePeriodSeconds ?? 30;
  pod.metadata.deletionTimestamp ??= new Date(kube.context.now + graceSeconds * 1000).toISOString();
  save(kube, pod);
  // A controller replaces a pod as soon as it starts to go.
  runWorkloads(kube);
}

/** Starts a pod's grace period, or gives the reason why it must stay. */
export function evict(kube: Kube, pod: Pod, isDryRun = false): ApiError | undefined {
  if (pod.metadata.deletionTimestamp) return undefined;
  const isExempt = isFinished(pod) || pod.status?.phase === 'Pending';
  const [budget, second] = isExempt ? [] : all<Budget>(kube, 'PodDisruptionBudget').filter((one) => selects(one, pod));
  if (second) {
    const message = 'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.';
    return new ApiError(500, 'InternalError', message);
  }
  const refusal = budget && refusalBy(kube, budget, pod);
  if (refusal || isDryRun) return refusal;
  kube.state.evicted.push({ pod: keyOf(pod.metadata), node: pod.spec.nodeName ?? '', at: kube.context.now });
  startTermination(kube, pod);
  return undefined;
}
