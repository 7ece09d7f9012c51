import { AGENT_CONDITIONS } from '../spec/conditions.ts';
import type { Cluster } from './cluster.ts';
import { type Condition, editObject, getObject, listObjects, type ObjectMeta } from './objects.ts';
import type { KubeNode } from './types.ts';

interface Node {
  metadata: ObjectMeta;
  spec: { providerID?: string; unschedulable?: boolean; taints?: { key: string; value?: string; effect: string }[] };
  status?: {
    conditions?: Condition[];
    allocatable?: Record<string, string>;
    nodeInfo?: { kubeletVersion?: string; bootID?: string };
  };
}

/** A JSON merge patch: `null` removes a field, and a list is replaced whole. */
interface NodePatch {
  metadata?: { labels?: Record<string, string | null>; annotations?: Record<string, string | null> };
  spec?: { unschedulable?: true | null; taints?: Node['spec']['taints'] };
}

const RETIRING_TAINT = 'nodeyard/retiring';
/** Stored format: lists what a cordon changed, so that undoing it keeps what an administrator had set before. */
const CORDONED = 'nodeyard/cordoned';
const OUT_OF_LOAD_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';

const hasRetiringTaint = ({ spec }: Node): boolean => spec.taints?.some(({ key }) => key === RETIRING_TAINT) ?? false;
const cordonChanges = ({ metadata }: Node): string[] | undefined => metadata.annotations?.[CORDONED]?.split(',');

const isFailing = ({ type, status }: Condition): boolean =>
  type === 'Ready' ? status !== 'True' : AGENT_CONDITIONS.includes(type) && status === 'False';

function summarize(node: Node): KubeNode {
  const condition = node.status?.conditions?.find(({ type }) => type === 'Ready');
  const ready = condition?.status === 'True';
  return {
    name: node.metadata.name,
    instanceId: /^aws:\/\/.*\/(i-[0-9a-f]+)$/.exec(node.spec.providerID ?? '')?.[1],
    createdAt: Date.parse(node.metadata.creationTimestamp ?? ''),
    ready,
    notReadyReason: ready ? undefined : (condition?.message ?? 'The kubelet has not reported yet.'),
    failing: (node.status?.conditions ?? [])
      .filter(isFailing)
      .map(({ type, status, reason, lastTransitionTime = '' }) => ({
        type,
        status,
        reason,
        since: Date.parse(lastTransitionTime) || undefined,
      })),
    kubeletVersion: node.status?.nodeInfo?.kubeletVersion,
    bootId: node.status?.nodeInfo?.bootID,
    unschedulable: node.spec.unschedulable ?? false,
    retiring: cordonChanges(node) !== undefined || hasRetiringTaint(node),
    annotations: node.metadata.annotations ?? {},
    allocatable: node.status?.allocatable ?? {},
  };
}

const NODES = '/api/v1/nodes';
const pathOf = (name: string): string => `${NODES}/${encodeURIComponent(name)}`;

/** Without a selector this reads the whole cluster, which no poll may do. */
export async function listNodes(cluster: Cluster, labelSelector?: string, most = Infinity): Promise<KubeNode[]> {
  const nodes: KubeNode[] = [];
  for await (const node of listObjects<Node>(cluster, NODES, labelSelector ? { labelSelector } : {}, most)) {
    if (nodes.push(summarize(node)) >= most) break;
  }
  return nodes;
}

export async function getNode(cluster: Cluster, name: string): Promise<KubeNode | undefined> {
  const node = await getObject<Node>(cluster, pathOf(name));
  return node && summarize(node);
}

/** A node that has gone needs no change. */
function patchNode(cluster: Cluster, name: string, change: (node: Node) => NodePatch | undefined): Promise<void> {
  const path = pathOf(name);
  return editObject<Node>(cluster, path, (node) => {
    const patch = node && change(node);
    if (!patch) return undefined;
    const metadata = { ...patch.metadata, resourceVersion: node.metadata.resourceVersion };
    return { method: 'PATCH', path, contentType: 'application/merge-patch+json', body: { ...patch, metadata } };
  });
}

/** Keeps new pods off the node and takes it out of load balancers, as EKS does before it drains. */
export function cordon(cluster: Cluster, nodeName: string): Promise<void> {
  return patchNode(cluster, nodeName, (node) => {
    const earlier = cordonChanges(node);
    if (earlier && node.spec.unschedulable) return undefined;
    const changes = new Set(earlier);
    const exclusion = node.metadata.labels?.[OUT_OF_LOAD_BALANCERS];
    if (!node.spec.unschedulable) changes.add('scheduling');
    if (exclusion === undefined) changes.add('load-balancers');
    return {
      metadata: {
        annotations: { [CORDONED]: [...changes].join(',') },
        labels: { [OUT_OF_LOAD_BALANCERS]: exclusion ?? 'true' },
      },
      spec: { unschedulable: true },
    };
  });
}

/** Keeps new pods off a node that goes on serving until its pods end by themselves. */
export function taintRetiring(cluster: Cluster, nodeName: string): Promise<void> {
  return patchNode(cluster, nodeName, (node) => {
    if (hasRetiringTaint(node)) return undefined;
    return { spec: { taints: [...(node.spec.taints ?? []), { key: RETIRING_TAINT, effect: 'NoSchedule' }] } };
  });
}

/** Undoes `cordon` and `taintRetiring`, and nothing that anybody else did. */
export function uncordon(cluster: Cluster, nodeName: string): Promise<void> {
  return patchNode(cluster, nodeName, (node) => {
    const changes = cordonChanges(node);
    if (!changes && !hasRetiringTaint(node)) return undefined;
    return {
      metadata: {
        annotations: { [CORDONED]: null },
        ...(changes?.includes('load-balancers') && { labels: { [OUT_OF_LOAD_BALANCERS]: null } }),
      },
      spec: {
        taints: node.spec.taints?.filter(({ key }) => key !== RETIRING_TAINT),
        ...(changes?.includes('scheduling') && { unschedulable: null }),
      },
    };
  });
}

/** `null` removes an annotation. */
export function annotate(
  cluster: Cluster,
  nodeName: string,
  annotations: Record<string, string | null>,
): Promise<void> {
  return patchNode(cluster, nodeName, ({ metadata }) => {
    const differs = Object.entries(annotations).some(([key, value]) => (metadata.annotations?.[key] ?? null) !== value);
    return differs ? { metadata: { annotations } } : undefined;
  });
}
