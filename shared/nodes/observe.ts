import type { Instance } from '@aws-sdk/client-auto-scaling';
import { classify } from '../aws/errors.ts';
import { isSameUnit, isStale, observeUnits, refOf } from '../group/units.ts';
import type { Cluster } from '../kube/cluster.ts';
import { openCluster } from '../kube/cluster.ts';
import type { KubeNode } from '../kube/types.ts';
import type { Plan, Unit } from '../plan/types.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { heldByHook, isLeavingAsg, isOutdatedIn, runningIn } from '../resources/live-unit.ts';
import { diffVersions } from '../resources/managed-node-group.ts';
import type { Scope } from '../resources/scope.ts';
import type { Failure } from '../spec/errors.ts';
import { isOwnedBy } from '../spec/ownership.ts';
import type { NodeStatus } from '../spec/status.ts';
import { tagMap } from '../spec/tags.ts';
import { loadPlan } from '../store/group-items.ts';
import type { RunRecord } from '../store/group-record.ts';
import { isRollingBack, openUpdate } from '../store/group-record.ts';
import { findNodes } from './find-nodes.ts';
import type { Observed, ObservedNode, ObservedUnit } from './model.ts';
import { isUsable, nodesOf } from './model.ts';

export interface LiveNode extends ObservedNode {
  instanceType: string;
  kube?: KubeNode;
  devices?: NodeStatus['devices'];
  /** It is as the plan has it, and no node that was has yet served. */
  isUnproven: boolean;
}

export interface LiveNodeUnit extends ObservedUnit<LiveNode> {
  live: LiveUnit;
  /** Unset for a unit that the plan does without. */
  planned?: Unit;
}

/** A group's instances beside its Kubernetes nodes, at one moment. */
export interface Observation extends Observed {
  cluster: Cluster;
  units: LiveNodeUnit[];
  /** Why the cluster could not be asked. */
  unreachable?: Failure;
}

/** Whether the plan makes this unit's nodes of something else than the last good plan did. */
export const isUnproven = ({ name, nodeHash }: Unit, lastGood: Plan | undefined): boolean =>
  !lastGood?.units.some((good) => good.name === name && good.nodeHash === nodeHash);

function devicesOf(node: KubeNode | undefined, expected: Record<string, number> = {}): LiveNode['devices'] {
  const entries = Object.entries(expected).map(([name, count]) => [
    name,
    { advertised: Number(node?.allocatable[name] ?? 0), expected: count },
  ]);
  return node && entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export const lacksDevices = ({ devices = {} }: Pick<LiveNode, 'devices'>): boolean =>
  Object.values(devices).some(({ advertised, expected }) => advertised < expected);

const STARTING_MS = 120_000;

/** A new node is not Ready until its network is up. `Unknown` means that its kubelet has fallen silent. */
const isStarting = ({ createdAt, failing }: KubeNode): boolean =>
  Date.now() < createdAt + STARTING_MS && !failing.some(({ status }) => status === 'Unknown');

function stateOf(scope: Scope, record: RunRecord, live: LiveUnit, isComplete: boolean): ObservedUnit['state'] {
  if (live.deleting) return 'deleting';
  if (live.nodegroup?.status === 'UPDATING' || openUpdate(refOf(record, live))?.id) return 'updating';
  // The member role may not touch a managed group's ASG that has yet to be tagged. A complete one needs no touch.
  return live.asg && (isComplete || isOwnedBy(tagMap(live.asg.Tags), scope.owner)) && !isStale(record, live)
    ? 'steady'
    : 'unsettled';
}

interface Plans {
  plan?: Plan;
  lastGood?: Plan;
}

function unitOf(
  scope: Scope,
  record: RunRecord,
  { plan, lastGood }: Plans,
  live: LiveUnit,
  kubeNodes: Map<string | undefined, KubeNode>,
): LiveNodeUnit {
  const { name, key, nodegroup } = live;
  const { served, template, retemplated } = refOf(record, live) ?? {};
  const planned = plan?.units.find((unit) => isSameUnit(unit, live));
  const needsUpdate =
    planned?.type === 'managed' && template && diffVersions(nodegroup ?? {}, planned, template.version).length > 0;

  const isRecent = (kube: KubeNode) => kube.createdAt >= (record.operation?.startedAt ?? Infinity);
  const wasDead = (kube?: KubeNode) => kube !== undefined && !isRecent(kube) && !kube.ready && !isStarting(kube);
  // EKS picks its nodes at random. Where it terminates first, dead ones beside them would take the group below its floor.
  const replacesDeadFirst =
    planned?.type === 'managed' &&
    planned.input.updateConfig?.updateStrategy === 'MINIMAL' &&
    !isRollingBack(record) &&
    runningIn(live).some(({ InstanceId }) => kubeNodes.get(InstanceId)?.ready);

  function isOutdated(instance: Instance): boolean {
    if (!planned || !template) return false;
    return needsUpdate
      ? replacesDeadFirst && wasDead(kubeNodes.get(instance.InstanceId))
      : isOutdatedIn(live, planned, template.current, instance);
  }

  function nodeOf(instance: Instance): LiveNode {
    const { InstanceId: instanceId = '', InstanceType: instanceType = '' } = instance;
    const kube = kubeNodes.get(instanceId);
    const outdated = isOutdated(instance);
    // A node of an earlier plan serves without the devices that this one adds.
    const isOfPlan = planned !== undefined && !outdated && !needsUpdate;
    const devices = isOfPlan ? devicesOf(kube, plan?.expectedDevices[instanceType]) : undefined;
    const unproven = isOfPlan && isUnproven(planned, lastGood);
    const wasBroken = wasDead(kube) && planned && !outdated && !unproven;
    const isInRepair = record.disruptions[instanceId]?.reason === 'repair';
    const isBroken = wasBroken || isInRepair;
    const isUsable = kube?.ready && !isInRepair && !(plan?.requiresDevices && lacksDevices({ devices }));
    return {
      instanceId,
      instanceType,
      zone: instance.AvailabilityZone ?? '',
      weight: Number(instance.WeightedCapacity ?? 1),
      inService: instance.LifecycleState === 'InService',
      isProtected: Boolean(instance.ProtectedFromScaleIn),
      health: !kube ? 'unregistered' : isUsable ? 'usable' : isBroken ? 'broken' : 'unusable',
      isReady: kube?.ready,
      outdated,
      isRecent: !kube || isRecent(kube),
      isUnproven: unproven,
      isCordoned: Boolean(kube?.retiring),
      bootId: kube?.bootId,
      kube,
      devices,
    };
  }

  const nodes = runningIn(live)
    .map(nodeOf)
    .sort((a, b) => a.instanceId.localeCompare(b.instanceId));
  const { min, desired, max } = live.size;
  const mix = live.asg?.MixedInstancesPolicy?.InstancesDistribution;
  const isComplete =
    !served &&
    min === planned?.size.min &&
    max === planned.size.max &&
    desired === record.sizes[name]?.wanted &&
    nodes.length === desired &&
    nodes.every((node) => isUsable(node) && !node.outdated);
  return {
    live,
    planned,
    name,
    key,
    isManaged: live.type === 'managed',
    hasServed: Boolean(served),
    size: live.size,
    onDemand: mix && {
      base: mix.OnDemandBaseCapacity ?? 0,
      percentage: mix.OnDemandPercentageAboveBaseCapacity ?? 100,
    },
    nodes,
    shuttingDown: live.instances.filter(isLeavingAsg).map(({ InstanceId = '' }) => InstanceId),
    held: heldByHook(live).map(nodeOf),
    state: stateOf(scope, record, live, isComplete),
    needsUpdate,
    mayHideNodes: Date.now() < (retemplated?.hidesUntil ?? 0),
  };
}

export async function observe(
  scope: Scope,
  record: RunRecord,
  { plan, fresh, bearsBusy }: { plan?: Plan; fresh?: boolean; bearsBusy?: boolean } = {},
): Promise<Observation> {
  const cluster = openCluster(scope.aws, scope.cluster);
  const [lives, lastGood] = await Promise.all([
    observeUnits(scope, record),
    plan && loadPlan(scope.aws.host, record, record.inventory.lastGoodPlanId),
  ]);
  let kubeNodes = new Map<string | undefined, KubeNode>();
  let unreachable: Failure | undefined;
  const instanceIds = lives
    .flatMap((live) => [...runningIn(live), ...heldByHook(live)])
    .map(({ InstanceId = '' }) => InstanceId);
  const nodegroups = lives.flatMap(({ nodegroup, name }) => (nodegroup ? name : []));
  if (instanceIds.length > 0) {
    try {
      kubeNodes = await findNodes(scope, instanceIds, { nodegroups, isThorough: fresh });
    } catch (error) {
      unreachable = classify(error);
      if (!unreachable || (unreachable.code === 'ClusterBusy' && !bearsBusy)) throw error;
    }
  }
  const units = lives.map((live) => unitOf(scope, record, { plan, lastGood }, live, kubeNodes));
  // When no node works, the fault is hardly that of each.
  if (!nodesOf(units).some(isUsable))
    for (const node of nodesOf(units)) if (node.health === 'broken') node.health = 'unusable';
  return { cluster, units, unreachable, isClusterUnreachable: unreachable !== undefined };
}
