import type { Kube, Node, Pod } from '../state.ts';
import { isReady } from '../state.ts';
import { all, find, podsOn, save } from '../store.ts';
import { followInstances } from './nodes.ts';
import { advancePods, runWorkloads } from './pods.ts';

const momentOf = ({ context }: Kube): string => `${context.now} ${context.cloud.serial}`;

function markSilentNodes(kube: Kube, names = Object.keys(kube.state.machines)): void {
  for (const name of names) {
    const node = kube.state.machines[name]?.silentSince !== undefined && find<Node>(kube, 'Node', { name });
    if (!node || !isReady(node)) continue;
    const conditions = [{ type: 'Ready', status: 'Unknown', message: 'Kubelet stopped posting node status.' }];
    save(kube, { ...node, status: { ...node.status, conditions } });
  }
}

/** Nothing happens in a cluster between looks at it. Each look first lets its controllers catch up. */
export function settle(kube: Kube): Kube {
  followInstances(kube);
  markSilentNodes(kube);
  runWorkloads(kube);
  advancePods(kube, all<Pod>(kube, 'Pod'), kube.context.now);
  kube.state.settledAt = momentOf(kube);
  return kube;
}

/** A drain makes many calls in one instant, and controllers need not go over a large cluster for each of them. */
export function settleOnce(kube: Kube): void {
  if (kube.state.settledAt !== momentOf(kube)) settle(kube);
}

/** For a look at some nodes. Only a workload ties them to the others, so without one the rest of the cluster can wait. */
export function settleNodes(kube: Kube, names: string[]): void {
  if (kube.state.settings.workloads?.length) settleOnce(kube);
  // Readiness rests on entries and policies too, whose changes leave no other trace.
  const known = names.filter((name) => Object.hasOwn(kube.state.machines, name));
  followInstances(kube, known);
  markSilentNodes(kube, known);
  advancePods(
    kube,
    known.flatMap((name) => podsOn(kube, name)),
    kube.context.now,
  );
}
