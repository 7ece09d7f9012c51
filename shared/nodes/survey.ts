import type { Instance } from '@aws-sdk/client-auto-scaling';
import { cached } from '../aws/cache.ts';
import { classify } from '../aws/errors.ts';
import { isLeaving, observeHeld } from '../group/held-units.ts';
import { type Cluster, openCluster } from '../kube/cluster.ts';
import { listNodes } from '../kube/nodes.ts';
import type { KubeNode } from '../kube/types.ts';
import type { RollMember } from '../plan/roll/roll-step.ts';
import type { Plan } from '../plan/types.ts';
import { type LiveUnit, runningIn, type UnitName } from '../resources/live-unit.ts';
import type { Scope } from '../resources/scope.ts';
import type { Failure } from '../spec/errors.ts';
import type { NodeStatus } from '../spec/status.ts';
import type { GroupRecord } from '../store/group-record.ts';

export interface Member extends RollMember {
  instanceType: string;
  inService: boolean;
  node?: KubeNode;
  devices?: NodeStatus['devices'];
}

export interface SurveyedUnit {
  live: LiveUnit;
  /** Without the instances that are terminating. */
  members: Member[];
}

/** A group's instances beside its Kubernetes nodes, at one moment. */
export interface Survey {
  cluster: Cluster;
  units: SurveyedUnit[];
  /** Why the cluster could not be asked. Then nothing is known about any node. */
  blind?: Failure;
}

/** Groups of one cluster that poll in the same second share one list. No group polls twice in that time. */
const SHARED_LIST_SECONDS = 0.9;

async function nodesByInstance(cluster: Cluster): Promise<Map<string | undefined, KubeNode>> {
  return new Map((await listNodes(cluster)).map((node) => [node.instanceId, node]));
}

function devicesOf(node: KubeNode | undefined, expected: Record<string, number> = {}): Member['devices'] {
  const entries = Object.entries(expected).map(([name, count]) => [
    name,
    { advertised: Number(node?.allocatable[name] ?? 0), expected: count },
  ]);
  return node && entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export const lacksDevices = ({ devices = {} }: Pick<Member, 'devices'>): boolean =>
  Object.values(devices).some(({ advertised, expected }) => advertised < expected);

function memberOf(
  record: GroupRecord,
  plan: Plan | undefined,
  live: LiveUnit,
  instance: Instance,
  node: KubeNode | undefined,
): Member {
  const { InstanceId: instanceId = '', InstanceType: instanceType = '' } = instance;
  // EKS replaces a managed group's nodes by itself, from a template of its own.
  const current = live.type === 'self-managed' ? record.progress.templates?.[live.name]?.current : undefined;
  const hasOldTemplate = current !== undefined && !current.includes(Number(instance.LaunchTemplate?.Version));
  // A node of an earlier plan serves without the devices that this one adds.
  const isOfPlan = !hasOldTemplate && !isLeaving(record, live);
  const devices = isOfPlan ? devicesOf(node, plan?.expectedDevices[instanceType]) : undefined;
  return {
    instanceId,
    instanceType,
    zone: instance.AvailabilityZone ?? '',
    weight: Number(instance.WeightedCapacity ?? 1),
    inService: instance.LifecycleState === 'InService',
    node,
    devices,
    usable: Boolean(node?.ready) && !(plan?.requiresDevices && lacksDevices({ devices })),
    silent: node?.ready === false,
    outdated: hasOldTemplate || record.recycle.includes(instanceId),
    retiring: Boolean(node?.retiring),
  };
}

export async function survey(
  scope: Scope,
  record: GroupRecord,
  { plan, only = record.held, fresh }: { plan?: Plan; only?: UnitName[]; fresh?: boolean } = {},
): Promise<Survey> {
  const cluster = openCluster(scope.aws, scope.cluster);
  const lives = await observeHeld(scope, only);
  let nodes = new Map<string | undefined, KubeNode>();
  let blind: Failure | undefined;
  if (lives.some((live) => runningIn(live).length > 0)) {
    try {
      const list = () => nodesByInstance(cluster);
      nodes = await (fresh ? list() : cached(scope.aws, `nodes ${scope.cluster.endpoint}`, SHARED_LIST_SECONDS, list));
    } catch (error) {
      blind = classify(error);
      if (!blind || blind.code === 'ClusterBusy') throw error;
    }
  }
  const units = lives.map((live) => ({
    live,
    members: runningIn(live)
      .map((instance) => memberOf(record, plan, live, instance, nodes.get(instance.InstanceId)))
      .sort((a, b) => a.instanceId.localeCompare(b.instanceId)),
  }));
  return { cluster, units, blind };
}

export const membersOf = (units: SurveyedUnit[]): Member[] => units.flatMap(({ members }) => members);
