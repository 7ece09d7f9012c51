import { drainNode } from '../../kube/managed-nodes.ts';
import { schedule, scheduleAt } from '../agenda.ts';
import { type Context, digest } from '../context.ts';
import { announceEnd, type Terminator, tellGroup, terminateInstance } from '../ec2/termination.ts';
import { raise } from '../notices.ts';
import type { AutoScalingGroup, GroupMember, Instance } from '../state/compute.ts';
import { own } from '../state/wire.ts';

export const TERMINATING = 'autoscaling:EC2_INSTANCE_TERMINATING';

/** How long EKS's own hook lets a drain take. */
const EKS_DRAIN_MS = 15 * 60_000;
const EKS_DRAINS_EVERY_SECONDS = 3;

export const memberOf = ({ region }: Context, { groupName, InstanceId }: Instance): GroupMember | undefined =>
  own(region.autoScalingGroups, groupName)?.members[InstanceId];

/** Gives the hook another heartbeat's time, within the most that it may take in all. */
export function extendHook(
  context: Context,
  group: AutoScalingGroup,
  { held, instanceId }: GroupMember,
  name: string,
): void {
  const hook = own(group.hooks ?? {}, name);
  if (!held || !hook) return;
  const at = Math.min(context.now + hook.HeartbeatTimeout * 1000, held.since + hook.GlobalTimeout * 1000);
  held.timesOutAt[name] = at;
  scheduleAt(context, at, 'hook-times-out', instanceId);
}

/** The instance shuts down once no hook is left, and EKS has drained it or given up. */
export function proceed(context: Context, instance: Instance): void {
  const held = memberOf(context, instance)?.held;
  if (!held || instance.terminatedAt !== undefined) return;
  if (instance.managed && context.now < held.since + EKS_DRAIN_MS && !drainNode(context, instance, false))
    schedule(context, EKS_DRAINS_EVERY_SECONDS, 'hook-times-out', instance.InstanceId);
  else if (Object.values(held.timesOutAt).every((at) => at <= context.now)) terminateInstance(context, instance);
}

/**
 * Puts an instance into `Terminating:Wait`, if a hook asks for that. EKS's own hook is simulated for incidents alone:
 * where a change of size picks a victim, the sandbox takes the worse case, that nothing is drained.
 */
export function holdMember(context: Context, group: AutoScalingGroup, instance: Instance, by: Terminator): boolean {
  const member = group.members[instance.InstanceId];
  const hooks = Object.values(group.hooks ?? {});
  const isHooked = hooks.length > 0 || (group.managed && by === 'incident');
  if (!member || !isHooked || group.Status || instance.terminatedAt !== undefined) return false;
  if (member.held) return true;

  announceEnd(context, instance, by);
  member.held = { since: context.now, timesOutAt: {} };
  tellGroup(context, instance);
  for (const { LifecycleHookName, NotificationMetadata } of hooks) {
    extendHook(context, group, member, LifecycleHookName);
    const token = digest(`${instance.InstanceId} ${LifecycleHookName}`, 32);
    raise(context, 'aws.autoscaling', 'EC2 Instance-terminate Lifecycle Action', group.AutoScalingGroupARN ?? '', {
      LifecycleActionToken: token.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
      AutoScalingGroupName: group.AutoScalingGroupName,
      LifecycleHookName,
      EC2InstanceId: instance.InstanceId,
      LifecycleTransition: TERMINATING,
      NotificationMetadata,
      Origin: 'AutoScalingGroup',
      Destination: 'EC2',
    });
  }
  proceed(context, instance);
  return true;
}
