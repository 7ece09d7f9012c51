import pMap from 'p-map';
import { cached } from '../aws/cache.ts';
import { classify } from '../aws/errors.ts';
import { openCluster } from '../kube/cluster.ts';
import { getNode, listNodes } from '../kube/nodes.ts';
import type { KubeNode } from '../kube/types.ts';
import { batches } from '../resources/diff.ts';
import { describeInstances } from '../resources/instances.ts';
import type { Scope } from '../resources/scope.ts';

/** Keeps a selector within the 8 KB that proxies allow a request's line. */
const INSTANCES_PER_CALL = 60;
const AT_ONCE = { concurrency: 4 };

/**
 * How long an instance may be without a node before one of another name is looked for. EKS lets a node register under
 * no other, so there it takes a changed label. A kubeadm node is named in the domain of its VPC's DHCP options.
 */
const JOIN_MS = { eks: 600_000, parameter: 120_000 };
const ALL_NAMES_SECONDS = 60;

type Place = Pick<Scope, 'aws' | 'cluster'>;

interface Machine {
  dnsName: string;
  launchedAt: number;
}

/** Neither fact ever changes, so a warm function asks once. EC2 may not show a new instance yet. */
async function machinesOf({ aws }: Place, instanceIds: string[]): Promise<Map<string, Machine>> {
  const known = cached(aws, 'machines', 3600, () => new Map<string, Machine>());
  const unknown = instanceIds.filter((id) => !known.has(id));
  for (const instance of await describeInstances(aws, unknown)) {
    const { InstanceId = '', PrivateDnsName: dnsName, LaunchTime } = instance;
    if (dnsName) known.set(InstanceId, { dnsName, launchedAt: LaunchTime?.getTime() ?? 0 });
  }
  return known;
}

export interface NodeSearch {
  /** The managed groups that the instances may be of. EKS labels their nodes, which spares the call to EC2. */
  nodegroups?: string[];
  /** An instance that is found to have no node is about to be ended undrained, so no name goes unseen. */
  isThorough?: boolean;
}

/**
 * The nodes of these instances, at a cost that follows their number and not the cluster's size. Kubernetes selects by no
 * provider id, but a node's hostname label is its instance's private DNS name or id.
 */
export async function findNodes(
  place: Place,
  instanceIds: string[],
  { nodegroups = [], isThorough }: NodeSearch = {},
): Promise<Map<string | undefined, KubeNode>> {
  const cluster = openCluster(place.aws, place.cluster);
  const found = new Map<string | undefined, KubeNode>();
  const add = (nodes: (KubeNode | undefined)[]) => {
    for (const node of nodes) if (node) found.set(node.instanceId, node);
  };
  const missing = () => instanceIds.filter((id) => !found.has(id));

  // A group's name may end in a character that no label can.
  const labelled = nodegroups.filter((name) => /[a-z0-9]$/i.test(name));
  if (labelled.length > 0) add(await listNodes(cluster, `eks.amazonaws.com/nodegroup in (${labelled})`));
  // What EC2 refuses says nothing about the cluster, and must not pass for its being out of reach.
  const machines = await machinesOf(place, missing()).catch((error: unknown) => {
    if (!classify(error)) throw error;
    return undefined;
  });
  const byHostname = (ids: string[]) => {
    const names = ids.flatMap((id) => [id, machines?.get(id)?.dnsName ?? []].flat());
    return listNodes(cluster, `kubernetes.io/hostname in (${names})`);
  };
  add((await pMap(batches(missing(), INSTANCES_PER_CALL), byHostname, AT_ONCE)).flat());

  const isOverdue = (id: string) =>
    Date.now() - (machines?.get(id)?.launchedAt ?? Infinity) > JOIN_MS[place.cluster.auth];
  if (missing().length > 0 && (isThorough || !machines)) add(await listNodes(cluster));
  else if (missing().some(isOverdue)) {
    const readNames = async () => new Map((await listNodes(cluster)).map(({ instanceId, name }) => [instanceId, name]));
    const names = await cached(place.aws, `node names ${place.cluster.endpoint}`, ALL_NAMES_SECONDS, readNames);
    add(
      await pMap(
        missing().flatMap((id) => names.get(id) ?? []),
        (name) => getNode(cluster, name),
        { concurrency: 16 },
      ),
    );
  }
  return found;
}
