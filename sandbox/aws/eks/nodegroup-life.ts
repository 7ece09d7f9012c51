import { drainNode } from '../../kube/managed-nodes.ts';
import { schedule, scheduleAt } from '../agenda.ts';
import { liveMembersOf, standbyOf, terminateMember, wake } from '../autoscaling/members.ts';
import { AwsError } from '../aws-error.ts';
import type { Context } from '../context.ts';
import { findReservation } from '../reservations/assumed.ts';
import type { Service } from '../service.ts';
import type { Nodegroup } from '../state/clusters.ts';
import { backingGroupOf, createBacking, type Managed, onNodegroup, removeBacking, subjectOf } from './backing.ts';
import { type HealthIssue, joinIssue, launchIssue, setupIssue } from './health.ts';

const MINUTE = 60_000;
const DELETION_DRAIN = 5 * MINUTE;
const BLOCK_SCALE_DOWN = 40 * MINUTE;

/** How often EKS looks at a drain. */
export const stepSeconds = ({ cloud }: Context): number => Math.max(cloud.timings.scaling, 0.05);

function failCreation({ now }: Context, nodegroup: Nodegroup, issue: HealthIssue): void {
  Object.assign(nodegroup, { status: 'CREATE_FAILED', health: { issues: [issue] }, modifiedAt: now });
}

/** EKS schedules a scale to zero before EC2 takes a Capacity Block's instances. Nothing says that an extension moves it. */
function followBlock(context: Context, { nodegroup }: Managed): void {
  const target = nodegroup.source.data.CapacityReservationSpecification?.CapacityReservationTarget;
  const endsAt = findReservation(context, target?.CapacityReservationId ?? '')?.EndDate;
  if (!endsAt) return;
  nodegroup.scalesToZeroAt = endsAt - BLOCK_SCALE_DOWN;
  scheduleAt(context, nodegroup.scalesToZeroAt, 'nodegroup-follows-block', subjectOf(nodegroup));
}

function scaleToZero(context: Context, { nodegroup }: Managed): void {
  const group = backingGroupOf(context, nodegroup);
  const isSuspended = group?.SuspendedProcesses?.some(({ ProcessName }) => ProcessName === 'ScheduledActions');
  // The appointment may be that of an earlier group of this name.
  if (!group || isSuspended || context.now < (nodegroup.scalesToZeroAt ?? 0)) return;
  Object.assign(group, { MinSize: 0, DesiredCapacity: 0 });
  wake(context, group);
}

/** EKS does not check that a Capacity Block's nodes join. */
function checkCreation(context: Context, { nodegroup }: Managed): void {
  const group = backingGroupOf(context, nodegroup);
  if (nodegroup.status !== 'CREATING' || !group) return;
  const joined = Object.keys(group.members).filter((id) => context.region.instances[id]?.node).length;
  if (joined >= group.DesiredCapacity || nodegroup.capacityType === 'CAPACITY_BLOCK') {
    Object.assign(nodegroup, { status: 'ACTIVE', modifiedAt: context.now });
  } else if (context.now >= group.CreatedTime + context.cloud.timings.nodegroupTimeout * 1000) {
    failCreation(context, nodegroup, launchIssue(group) ?? joinIssue(context, group));
  }
}

function setUp(context: Context, managed: Managed): void {
  const { nodegroup } = managed;
  if (nodegroup.status !== 'CREATING' || nodegroup.resources) return;
  const issue = setupIssue(context, nodegroup);
  if (issue) {
    failCreation(context, nodegroup, issue);
    return;
  }
  try {
    createBacking(context, managed);
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    failCreation(context, nodegroup, { code: 'AutoScalingGroupInvalidConfiguration', message: error.message });
  }
  if (nodegroup.capacityType === 'CAPACITY_BLOCK') followBlock(context, managed);
  schedule(context, context.cloud.timings.nodegroupTimeout, 'nodegroup-checks', subjectOf(nodegroup));
  checkCreation(context, managed);
}

/** All nodes are drained at once, and ended after five minutes whatever their budgets say. */
function empty(context: Context, { nodegroup }: Managed): void {
  const group = backingGroupOf(context, nodegroup);
  if (!group || Object.keys(group.members).length === 0) {
    if (group) Object.assign(group, { MinSize: 0, DesiredCapacity: 0 });
    schedule(context, context.cloud.timings.nodegroupCleanup, 'nodegroup-vanishes', subjectOf(nodegroup));
    return;
  }
  group.SuspendedProcesses = ['Launch', 'Terminate'].map((ProcessName) => ({ ProcessName }));
  const isOverdue = context.now >= (nodegroup.deletingSince ?? 0) + DELETION_DRAIN;
  let seconds = stepSeconds(context);
  for (const { instance } of [...liveMembersOf(context, group), ...standbyOf(context, group)]) {
    if (!isOverdue && !drainNode(context, instance, false)) continue;
    terminateMember(context, group, instance, 'eks-delete');
    // A step has a least length only so that one without progress cannot repeat for ever in one instant.
    seconds = context.cloud.timings.scaling;
  }
  schedule(context, seconds, 'nodegroup-empties', subjectOf(nodegroup));
}

function vanish(context: Context, managed: Managed): void {
  removeBacking(context, managed);
  delete managed.cluster.nodegroups[managed.nodegroup.nodegroupName];
}

export const nodegroupLife: Service = {
  name: 'eks',
  protocol: 'restJson',
  operations: [],
  events: {
    'nodegroup-sets-up': onNodegroup(setUp),
    'nodegroup-checks': onNodegroup(checkCreation),
    'nodegroup-follows-block': onNodegroup(scaleToZero),
    'nodegroup-empties': onNodegroup(empty),
    'nodegroup-vanishes': onNodegroup(vanish),
  },
};
