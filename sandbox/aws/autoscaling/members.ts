import type { Activity, Instance as DescribedMember, LifecycleState } from '@aws-sdk/client-auto-scaling';
import { fail } from '../aws-error.ts';
import { type Context, newUuid } from '../context.ts';
import type { Terminator } from '../ec2/termination.ts';
import { terminateInstance } from '../ec2/termination.ts';
import { schedulePunctually } from '../notices.ts';
import type { AutoScalingGroup, GroupMember, Instance } from '../state/compute.ts';
import { own, type Wire } from '../state/wire.ts';
import { holdMember } from './holding.ts';

export type Member = GroupMember & { instance: Instance };

const KEPT_ACTIVITIES = 100;

export const invalid = (message: string): never => fail('ValidationError', message);

export const getGroup = ({ region }: Context, name: string | undefined): AutoScalingGroup =>
  own(region.autoScalingGroups, name) ?? invalid(`AutoScalingGroup name not found - no such group: ${name}`);

export const membersOf = ({ region }: Context, group: AutoScalingGroup): Member[] =>
  Object.values(group.members).map((member) => ({
    ...member,
    instance: region.instances[member.instanceId] as Instance,
  }));

const isStaying = ({ instance, held }: Member): boolean => instance.terminatedAt === undefined && !held;

/** Those that count towards the desired capacity. */
export const liveMembersOf = (context: Context, group: AutoScalingGroup): Member[] =>
  membersOf(context, group).filter((member) => isStaying(member) && !member.isInStandby);

export const standbyOf = (context: Context, group: AutoScalingGroup): Member[] =>
  membersOf(context, group).filter((member) => isStaying(member) && member.isInStandby);

export const capacityOf = (members: GroupMember[]): number => members.reduce((sum, { weight = 1 }) => sum + weight, 0);

export const templateOf = ({
  LaunchTemplate,
  MixedInstancesPolicy,
}: AutoScalingGroup): NonNullable<AutoScalingGroup['LaunchTemplate']> =>
  LaunchTemplate ?? MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? {};

const LIFECYCLE_STATES = { pending: 'Pending', running: 'InService' } as const;

function lifecycleState({ instance, held, isInStandby }: Omit<Member, 'template' | 'isProtected'>): LifecycleState {
  if (instance.terminatedAt !== undefined) return 'Terminating';
  if (held) return 'Terminating:Wait';
  return isInStandby ? 'Standby' : (own(LIFECYCLE_STATES, instance.State.Name) ?? 'Terminating');
}

export const describeMember = ({
  template,
  weight,
  isProtected,
  instance,
  ...member
}: Member): Wire<DescribedMember> => ({
  InstanceId: instance.InstanceId,
  InstanceType: instance.InstanceType,
  ImageId: instance.ImageId,
  AvailabilityZone: instance.Placement.AvailabilityZone,
  AvailabilityZoneId: instance.Placement.AvailabilityZoneId,
  LifecycleState: lifecycleState({ ...member, instance }),
  HealthStatus: 'Healthy',
  LaunchTemplate: template,
  ProtectedFromScaleIn: isProtected,
  WeightedCapacity: weight?.toString(),
});

/** Has the group compare its size with the desired one, soon. */
export function wake(context: Context, group: AutoScalingGroup, seconds = context.cloud.timings.scaling): void {
  const at = context.now + Math.round(seconds * 1000);
  if (group.scalesAt !== undefined && group.scalesAt <= at) return;
  group.scalesAt = at;
  schedulePunctually(context, at, 'group-scales', group.AutoScalingGroupName);
}

/** An activity that takes time is recorded with its outcome, and is shown as in progress until `EndTime`. */
export function recordActivity(
  context: Context,
  group: AutoScalingGroup,
  seconds: number,
  outline: Partial<Wire<Activity>>,
): Wire<Activity> {
  const activity: Wire<Activity> = {
    ActivityId: newUuid(context),
    AutoScalingGroupName: group.AutoScalingGroupName,
    AutoScalingGroupARN: group.AutoScalingGroupARN,
    Cause: 'A difference between desired and actual capacity.',
    StartTime: context.now,
    EndTime: context.now + Math.round(seconds * 1000),
    StatusCode: 'Successful',
    Progress: 100,
    ...outline,
  };
  group.activities = [activity, ...group.activities.slice(0, KEPT_ACTIVITIES - 1)];
  return activity;
}

export const describeActivity = ({ now }: Context, activity: Wire<Activity>): Wire<Activity> =>
  now < (activity.EndTime ?? 0)
    ? { ...activity, StatusCode: 'InProgress', Progress: 50, EndTime: undefined }
    : activity;

export function terminateMember(
  context: Context,
  group: AutoScalingGroup,
  instance: Instance,
  by: Terminator,
): Wire<Activity> {
  if (!holdMember(context, group, instance, by)) terminateInstance(context, instance, by);
  const Description = `Terminating EC2 instance: ${instance.InstanceId}`;
  return recordActivity(context, group, context.cloud.timings.terminate, { Description });
}
