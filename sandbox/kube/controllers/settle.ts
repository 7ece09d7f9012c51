import type { Kube, Node, Pod } from '../state.ts';
import { isReady } from '../state.ts';
import { all, find, save } from '../store.ts';
import { followInstances } from './nodes.ts';
import { advancePods, runWorkloads } from './pods.ts';

const momentOf = ({ context }: Kube): string => `${context.now} ${context.cloud.serial}`;

function markSilentNodes(kube: Kube): void {
  for (const [name, { silentSince }] of Object.entries(kube.state.machines)) {
    const node = silentSince !== undefined && find<Node>(kube, 'Node', { name });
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
