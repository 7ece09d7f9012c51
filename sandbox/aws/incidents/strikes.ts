import { settleNodes } from '../../kube/controllers/settle.ts';
import { drainNode } from '../../kube/managed-nodes.ts';
import { openKube } from '../../kube/open.ts';
import { memberOf } from '../autoscaling/holding.ts';
import { getGroup, terminateMember, wake } from '../autoscaling/members.ts';
import type { Context } from '../context.ts';
import { onInstance } from '../ec2/instance-life.ts';
import { terminateInstance } from '../ec2/termination.ts';
import { scheduleRepair } from '../eks/repair.ts';
import { raise, schedulePunctually } from '../notices.ts';
import type { SimulatedAws } from '../simulated-aws.ts';
import type { Cloud } from '../state/cloud.ts';
import type { Instance, InstanceFault } from '../state/compute.ts';
import { own, type Table } from '../state/wire.ts';
import { partitionOf } from '../zones.ts';
import type { Incident } from './pending.ts';

type Strike = (context: Context, instance: Instance, incident: Incident) => void;

const SPOT_NOTICE_MS = 120_000;
const EKS_DRAINS_EVERY_MS = 3000;

/** These ARNs have a zone in place of the region, and no account. */
const spotArn = ({ region }: Context, { Placement, InstanceId }: Instance): string =>
  `arn:${partitionOf(region.name)}:ec2:${Placement.AvailabilityZone}:instance/${InstanceId}`;

/** With Capacity Rebalancing, which managed groups always have, the ASG launches a successor at once. */
function putAtRisk(context: Context, instance: Instance): void {
  const [group, member] = [getGroup(context, instance.groupName), memberOf(context, instance)];
  if (!member || !group.CapacityRebalance) return;
  member.isAtRisk = true;
  wake(context, group);
}

function drainByEks(context: Context, instance: Instance): void {
  if (instance.managed && instance.terminatedAt === undefined && !drainNode(context, instance, false))
    schedulePunctually(context, context.now + EKS_DRAINS_EVERY_MS, 'incident-eks-drains', instance.InstanceId);
}

const interrupt: Strike = (context, instance) => {
  const detail = { 'instance-id': instance.InstanceId, 'instance-action': 'terminate' };
  raise(context, 'aws.ec2', 'EC2 Spot Instance Interruption Warning', spotArn(context, instance), detail);
  putAtRisk(context, instance);
  drainByEks(context, instance);
  schedulePunctually(context, context.now + SPOT_NOTICE_MS, 'incident-reclaims', instance.InstanceId);
};

const recommend: Strike = (context, instance) => {
  const detail = { 'instance-id': instance.InstanceId };
  raise(context, 'aws.ec2', 'EC2 Instance Rebalance Recommendation', spotArn(context, instance), detail);
  putAtRisk(context, instance);
};

function endByAsg(context: Context, instance: Instance): void {
  if (instance.isEnding || !memberOf(context, instance)) return;
  const group = getGroup(context, instance.groupName);
  terminateMember(context, group, instance, 'incident');
  wake(context, group);
}

/** A group at its minimum replaces the instance, as it does one of its maximum age. */
const scaleIn: Strike = (context, instance) => {
  const group = getGroup(context, instance.groupName);
  const weight = memberOf(context, instance)?.weight ?? 1;
  if (group.DesiredCapacity - weight >= group.MinSize) group.DesiredCapacity -= weight;
  endByAsg(context, instance);
};

const announceRetirement: Strike = (context, instance, { noticeSeconds }) => {
  const { InstanceId } = instance;
  const code = 'AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED';
  instance.retiresAt = context.now + Math.round(noticeSeconds * 1000);
  raise(context, 'aws.health', 'AWS Health Event', InstanceId, {
    eventArn: `arn:${partitionOf(context.region.name)}:health:${context.region.name}::event/EC2/${code}/${InstanceId}`,
    service: 'EC2',
    eventTypeCode: code,
    eventTypeCategory: 'scheduledChange',
    startTime: new Date(instance.retiresAt).toUTCString(),
    affectedEntities: [{ entityValue: InstanceId }],
  });
  schedulePunctually(context, instance.retiresAt, 'incident-retires', InstanceId);
};

const fail =
  (kind: InstanceFault['kind']): Strike =>
  (context, instance, { reason, rebootHeals }) => {
    const named = reason ?? (kind === 'accelerator-fault' ? 'NvidiaXID63Error' : undefined);
    instance.fault = { kind, reason: named, since: context.now, rebootHeals };
    // A stale list counts its lag from when the node's object changed.
    if (instance.node) settleNodes(openKube(context, instance.node.cluster), [instance.PrivateDnsName]);
    scheduleRepair(context, instance);
  };

const STRIKES: Record<Incident['kind'], Strike> = {
  'spot-interruption': interrupt,
  'rebalance-recommendation': recommend,
  'scale-in': scaleIn,
  retirement: announceRetirement,
  'not-ready': fail('not-ready'),
  'failed-status-check': fail('failed-status-check'),
  'accelerator-fault': fail('accelerator-fault'),
  'missing-device': fail('missing-device'),
};

const listeners = new WeakMap<Cloud, Strike>();

/** Told just after each strike. */
export const onStrike = (cloud: Cloud, listener: Strike): unknown => listeners.set(cloud, listener);

export const strike: Strike = (context, instance, incident) => {
  instance.isStruck = true;
  STRIKES[incident.kind](context, instance, incident);
  listeners.get(context.cloud)?.(context, instance, incident);
};

export const aftermath = {
  'incident-eks-drains': onInstance(drainByEks),
  'incident-reclaims': onInstance((context, instance) => terminateInstance(context, instance)),
  'incident-retires': onInstance(endByAsg),
};

/** An ASG hears of a recommendation as the pipeline does, also of one that a user sends. */
export function noteRecommendation(aws: SimulatedAws, event: Record<string, unknown>): void {
  if (event['detail-type'] !== 'EC2 Instance Rebalance Recommendation') return;
  const context = aws.contextOf(event);
  const instance = own(context.region.instances, (event.detail as Table<string> | undefined)?.['instance-id']);
  if (instance?.groupName) putAtRisk(context, instance);
}
