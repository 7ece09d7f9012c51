import {
  DescribeAutoScalingInstancesCommand,
  EnterStandbyCommand,
  ExitStandbyCommand,
  type ExitStandbyQuery,
  SetInstanceProtectionCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import type { Context } from '../context.ts';
import { page } from '../paging.ts';
import { operation, type Service } from '../service.ts';
import type { GroupMember } from '../state/compute.ts';
import type { Wire } from '../state/wire.ts';
import { own } from '../state/wire.ts';
import { updateGroup } from './groups.ts';
import {
  capacityOf,
  describeActivity,
  describeMember,
  getGroup,
  invalid,
  liveMembersOf,
  standbyOf,
  terminateMember,
  wake,
} from './members.ts';

const terminate = operation(TerminateInstanceInAutoScalingGroupCommand, (input, context) => {
  const { InstanceId = '', ShouldDecrementDesiredCapacity: decrements } = input;
  const instance = own(context.region.instances, InstanceId);
  const group = own(context.region.autoScalingGroups, instance?.groupName);
  const member = group?.members[InstanceId];
  if (!instance || !group || !member) {
    return invalid(`Instance Id not found - No managed instance found for instance ID: ${InstanceId}`);
  }
  // AWS does not say what a repeated call does, so the sandbox takes the case that is worse: it decrements again.
  const desired = group.DesiredCapacity - (decrements ? (member.weight ?? 1) : 0);
  if (desired < group.MinSize) {
    invalid(
      `Currently, desiredSize equals minSize (${group.MinSize}). Terminating instance without replacement will violate group's min size constraint.`,
    );
  }
  group.DesiredCapacity = desired;
  const activity = terminateMember(context, group, instance, 'call');
  wake(context, group);
  return { Activity: describeActivity(context, activity) };
});

const protect = operation(SetInstanceProtectionCommand, (input, context) => {
  const group = getGroup(context, input.AutoScalingGroupName);
  if (input.InstanceIds.length > 50) invalid('A call takes at most 50 instances.');
  const members = input.InstanceIds.map(
    (id) =>
      own(group.members, id) ??
      invalid(`The instance ${id} is not part of Auto Scaling group ${input.AutoScalingGroupName}.`),
  );
  const unfit = members.find(
    ({ instanceId, held }) => held || context.region.instances[instanceId]?.State.Name !== 'running',
  );
  if (unfit) invalid(`The instance ${unfit.instanceId} is not in InService or EnteringStandby or Standby.`);
  for (const member of members) member.isProtected = input.ProtectedFromScaleIn;
  wake(context, group);
  return {};
});

function setStandby(
  context: Context,
  { AutoScalingGroupName, InstanceIds = [] }: Wire<ExitStandbyQuery>,
  isInStandby: boolean,
  resizes: boolean,
): undefined {
  const group = getGroup(context, AutoScalingGroupName);
  const fitting = isInStandby ? liveMembersOf(context, group) : standbyOf(context, group);
  const members = InstanceIds.map((id) =>
    fitting.some(({ instanceId, instance }) => instanceId === id && instance.State.Name === 'running')
      ? (group.members[id] as GroupMember)
      : invalid(`The instance ${id} is not in ${isInStandby ? 'InService' : 'Standby'}.`),
  );
  const change = resizes ? capacityOf(members) * (isInStandby ? -1 : 1) : 0;
  updateGroup(context, { AutoScalingGroupName, DesiredCapacity: group.DesiredCapacity + change });
  for (const member of members) member.isInStandby = isInStandby || undefined;
}

const enterStandby = operation(EnterStandbyCommand, (input, context) =>
  setStandby(context, input, true, input.ShouldDecrementDesiredCapacity),
);

const exitStandby = operation(ExitStandbyCommand, (input, context) => setStandby(context, input, false, true));

const describeInstances = operation(DescribeAutoScalingInstancesCommand, (input, context) => {
  const { instances, autoScalingGroups } = context.region;
  if ((input.InstanceIds?.length ?? 0) > 50) invalid('A call takes at most 50 instances.');
  const ids = input.InstanceIds?.length ? input.InstanceIds : Object.keys(instances);
  const described = ids.flatMap((id) => {
    const instance = own(instances, id);
    const member = own(autoScalingGroups, instance?.groupName)?.members[id];
    if (!instance?.groupName || !member) return [];
    return { ...describeMember({ ...member, instance }), AutoScalingGroupName: instance.groupName };
  });
  const { items, next } = page(context, described, { token: input.NextToken, limit: input.MaxRecords ?? 50 });
  return { AutoScalingInstances: items, NextToken: next };
});

export const groupInstances: Service = {
  name: 'autoscaling',
  protocol: 'awsQuery',
  operations: [terminate, protect, enterStandby, exitStandby, describeInstances],
};
