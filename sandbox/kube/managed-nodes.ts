import type { Context } from '../aws/context.ts';
import type { Cluster } from '../aws/state/clusters.ts';
import type { Instance } from '../aws/state/compute.ts';
import { editMappings, NODE_USERNAME, nodeGroups, withoutPath } from './aws-auth.ts';
import { nodeOf } from './controllers/nodes.ts';
import { isDaemon, isFinished } from './controllers/pods.ts';
import { settle, settleNodes } from './controllers/settle.ts';
import { evict, startTermination } from './eviction.ts';
import { openKube } from './open.ts';
import type { Kube } from './state.ts';
import { all, podsOn, save } from './store.ts';

function clusterOf(context: Context, instance: Instance): Kube | undefined {
  const kube = instance.managed && openKube(context, instance.managed.cluster);
  // A budget counts pods on other nodes.
  if (kube && all(kube, 'PodDisruptionBudget').length + (kube.state.settings.workloads?.length ?? 0) > 0) settle(kube);
  else if (kube) settleNodes(kube, [instance.PrivateDnsName, instance.InstanceId]);
  return kube;
}

/** What EKS does before it ends a node: cordon and evict, or with `force` delete. True once the node is empty. */
export function drainNode(context: Context, instance: Instance, force: boolean): boolean {
  const kube = clusterOf(context, instance);
  const node = kube && nodeOf(kube, instance);
  if (!kube || !node) return true;
  if (!node.spec.unschedulable) save(kube, { ...node, spec: { ...node.spec, unschedulable: true } });

  const pods = podsOn(kube, node.metadata.name).filter((pod) => !isDaemon(pod) && !isFinished(pod));
  for (const pod of pods) {
    const refusal = evict(kube, pod);
    if (refusal && force) startTermination(kube, pod);
  }
  return pods.length === 0;
}

/** What EKS does with the nodes of a batch when its update fails. */
export function uncordonNode(context: Context, instance: Instance): void {
  const kube = clusterOf(context, instance);
  const node = kube && nodeOf(kube, instance);
  if (kube && node) save(kube, { ...node, spec: { ...node.spec, unschedulable: undefined } });
}

const asEksWrites = ({ state }: Kube, roleArn: string): string =>
  state.settings.awsAuthKeepsPath ? roleArn : withoutPath(roleArn);

export function mapManagedRole(context: Context, cluster: Cluster, roleArn: string, isWindows: boolean): void {
  const kube = openKube(context, cluster.name);
  const rolearn = asEksWrites(kube, roleArn);
  const groups = nodeGroups(isWindows);
  editMappings(kube, (mappings) =>
    mappings.some((mapping) => mapping.rolearn === rolearn)
      ? mappings
      : [...mappings, { rolearn, username: NODE_USERNAME, groups }],
  );
}

/** EKS does this whoever else relies on the mapping. */
export function unmapManagedRole(context: Context, cluster: Cluster, roleArn: string): void {
  const kube = openKube(context, cluster.name);
  editMappings(kube, (mappings) => mappings.filter(({ rolearn }) => rolearn !== asEksWrites(kube, roleArn)));
}
