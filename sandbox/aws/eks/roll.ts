import { drainNode, uncordonNode } from '../../kube/managed-nodes.ts';
import { schedule } from '../agenda.ts';
import { countByZone } from '../autoscaling/launching.ts';
import { liveMembersOf, type Member, templateOf, terminateMember, wake } from '../autoscaling/members.ts';
import type { Context } from '../context.ts';
import type { Nodegroup, NodeSource, Roll, Update } from '../state/clusters.ts';
import type { AutoScalingGroup } from '../state/compute.ts';
import { backingGroupOf, copyTemplate, type Managed, overridesFor, subjectOf } from './backing.ts';
import { type HealthIssue, joinIssue, launchIssue, liveIssue, userDataIssue } from './health.ts';
import { stepSeconds } from './nodegroup-life.ts';

interface Rolling {
  nodegroup: Nodegroup;
  roll: Roll;
  group: AutoScalingGroup;
}

export function endUpdate({ now }: Context, nodegroup: Nodegroup, updateId: string, issue?: HealthIssue): void {
  const update = nodegroup.updates[updateId] as Update;
  update.status = issue ? 'Failed' : 'Successful';
  update.errors = issue
    ? [{ errorCode: issue.code as 'Unknown', errorMessage: issue.message, resourceIds: issue.resourceIds }]
    : [];
  Object.assign(nodegroup, { status: 'ACTIVE', modifiedAt: now, roll: undefined, pending: undefined });
}

function batchSizeOf({ updateConfig = {} }: Nodegroup, nodes: number): number {
  const { maxUnavailable, maxUnavailablePercentage = 0 } = updateConfig;
  return maxUnavailable ?? Math.min(Math.max(Math.floor((nodes * maxUnavailablePercentage) / 100), 1), 100);
}

function changeSurge(context: Context, { roll, group }: Rolling, change: number): void {
  roll.surge += change;
  group.MaxSize += change;
  group.DesiredCapacity = Math.max(group.DesiredCapacity + change, group.MinSize);
  wake(context, group);
}

function pointGroupAt({ nodegroup, group }: Rolling, version: string | undefined, source: NodeSource): void {
  templateOf(group).Version = version;
  Object.assign(group.MixedInstancesPolicy?.LaunchTemplate ?? {}, { Overrides: overridesFor(nodegroup, source) });
}

/** The default strategy adds nodes first, and so cannot get anywhere in a full reservation. */
export function startRoll(
  context: Context,
  managed: Managed,
  group: AutoScalingGroup,
  outline: Pick<Roll, 'updateId' | 'force' | 'target'>,
): void {
  const { nodegroup } = managed;
  const ownVersion = copyTemplate(context, managed, outline.target.source);
  const roll = { ...outline, ownVersion, surge: 0, draining: [], waitingSince: context.now };
  nodegroup.roll = roll;
  schedule(context, context.cloud.timings.configUpdate, 'nodegroup-rolls', subjectOf(nodegroup));
  if (userDataIssue(nodegroup, roll.target.source)) return;
  pointGroupAt({ nodegroup, roll, group }, ownVersion, roll.target.source);
  const nodes = liveMembersOf(context, group).length;
  const surge = Math.max(2 * (group.AvailabilityZones?.length ?? 1), batchSizeOf(nodegroup, nodes));
  if (nodes > 0 && nodegroup.updateConfig?.updateStrategy !== 'MINIMAL')
    changeSurge(context, { nodegroup, roll, group }, surge);
}

const isNew = ({ ownVersion }: Roll, { template }: Member) => template.Version === ownVersion;

const idsOf = (members: Member[]) => members.map(({ instanceId }) => instanceId);

const isOverdue = ({ now, cloud }: Context, { waitingSince }: Roll) =>
  now >= waitingSince + cloud.timings.nodegroupTimeout * 1000;

/** Ends the nodes of the batch that are empty, or with `force` all of them. Gives how many it ended. */
function retireDrained(context: Context, { roll, group }: Rolling, force: boolean): number {
  const batch = liveMembersOf(context, group).filter(({ instanceId }) => roll.draining.includes(instanceId));
  const drained = batch.filter(({ instance }) => drainNode(context, instance, force) || force);
  for (const { instance } of drained) terminateMember(context, group, instance, force ? 'eks-deadline' : 'eks-update');
  roll.draining = idsOf(batch.filter((member) => !drained.includes(member)));
  if (roll.draining.length === 0) roll.waitingSince = context.now;
  return drained.length;
}

/** Each zone's oldest, then each zone's second oldest, and so on. */
function evenlyOverZones(members: Member[]): Member[] {
  const zoneOf = ({ instance }: Member) => instance.Placement.AvailabilityZone;
  const places = new Map(
    members.map((member, index) => [member, countByZone(members.slice(0, index))(zoneOf(member))]),
  );
  return members.toSorted((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
}

/** The surge is given back by draining the newest nodes of the fullest zones. After a failure the group returns to its earlier version. */
function beginClosing(context: Context, rolling: Rolling, issue?: HealthIssue): void {
  const { nodegroup, roll, group } = rolling;
  const members = liveMembersOf(context, group);
  if (issue) pointGroupAt(rolling, nodegroup.ownVersion, nodegroup.source);
  for (const { instanceId, instance } of members) {
    if (roll.draining.includes(instanceId)) uncordonNode(context, instance);
  }
  const absent = members.filter((member) => isNew(roll, member) && !member.instance.node);
  const others = members.filter((member) => !absent.includes(member));
  const surplus = evenlyOverZones(others).slice(Math.max(group.DesiredCapacity - roll.surge, 0));
  for (const { instance } of absent) terminateMember(context, group, instance, 'eks-update');
  changeSurge(context, rolling, Math.min(surplus.length - roll.surge, 0));
  Object.assign(roll, { closing: { issue }, draining: idsOf(surplus), waitingSince: context.now });
}

function close(context: Context, rolling: Rolling, issue: HealthIssue | undefined): void {
  const { nodegroup, roll } = rolling;
  retireDrained(context, rolling, isOverdue(context, roll));
  changeSurge(context, rolling, Math.min(roll.draining.length - roll.surge, 0));
  if (roll.draining.length > 0) return;
  if (!issue) Object.assign(nodegroup, roll.target, { ownVersion: roll.ownVersion });
  endUpdate(context, nodegroup, roll.updateId, issue);
}

/** The last old nodes are not replaced, since the surge has done that already. */
function drainBatch(context: Context, rolling: Rolling, oldCount: number): void {
  const { nodegroup, roll } = rolling;
  const isLate = isOverdue(context, roll);
  const ended = retireDrained(context, rolling, roll.force && isLate);
  changeSurge(context, rolling, -Math.min(ended, Math.max(roll.surge - (oldCount - ended), 0)));
  if (!isLate || roll.draining.length === 0) return;
  const message = `Reached max retries while trying to evict pods from nodes in node group ${nodegroup.nodegroupName}`;
  beginClosing(context, rolling, { code: 'PodEvictionFailure', message, resourceIds: roll.draining });
}

/** The next batch begins when the group is at full strength. */
function awaitNodes(context: Context, rolling: Rolling, members: Member[]): void {
  const { nodegroup, roll, group } = rolling;
  const old = members.filter((member) => !isNew(roll, member));
  const joined = members.filter((member) => isNew(roll, member) && member.instance.node);
  if (old.length + joined.length < group.DesiredCapacity) {
    if (!isOverdue(context, roll)) return;
    beginClosing(context, rolling, {
      ...joinIssue(context, group),
      ...launchIssue(group),
      code: 'NodeCreationFailure',
    });
  } else if (old.length === 0) {
    beginClosing(context, rolling);
  } else {
    roll.draining = idsOf(old.slice(0, batchSizeOf(nodegroup, group.DesiredCapacity - roll.surge)));
    roll.waitingSince = context.now;
  }
}

function advance(context: Context, rolling: Rolling): void {
  const { roll, group } = rolling;
  const members = liveMembersOf(context, group);
  if (roll.closing) close(context, rolling, roll.closing.issue);
  else if (roll.draining.length === 0) awaitNodes(context, rolling, members);
  else drainBatch(context, rolling, members.filter((member) => !isNew(roll, member)).length);
}

export function continueRoll(context: Context, { nodegroup }: Managed): void {
  const { roll } = nodegroup;
  if (!roll) return;
  const group = backingGroupOf(context, nodegroup);
  const issue = group ? userDataIssue(nodegroup, roll.target.source) : liveIssue(context, nodegroup);
  if (group && !issue) advance(context, { nodegroup, roll, group });
  else endUpdate(context, nodegroup, roll.updateId, issue);
  if (nodegroup.roll) schedule(context, stepSeconds(context), 'nodegroup-rolls', subjectOf(nodegroup));
}
