import { AwsError } from '../aws-error.ts';
import type { Context } from '../context.ts';
import { conditionOf } from '../context.ts';
import { chance } from '../lag.ts';
import type { Service } from '../service.ts';
import type { AutoScalingGroup } from '../state/compute.ts';
import { countByZone, launchMember } from './launching.ts';
import {
  capacityOf,
  liveMembersOf,
  type Member,
  recordActivity,
  templateOf,
  terminateMember,
  wake,
} from './members.ts';

const DAY = 86_400_000;

const isSuspended = ({ SuspendedProcesses }: AutoScalingGroup, name: string) =>
  SuspendedProcesses.some(({ ProcessName }) => ProcessName === name);

function recordFailure(context: Context, group: AutoScalingGroup, error: AwsError): void {
  const message = `${error.message.replace(/\.?$/, '.')} Launching EC2 instance failed.`;
  recordActivity(context, group, 0, {
    Description: `Launching a new EC2 instance.  Status Reason: ${message}`,
    StatusCode: error.code === 'Client.InternalError' ? 'Cancelled' : 'Failed',
    StatusMessage: message,
  });
  const since = group.failing?.since ?? context.now;
  group.failing = { since, message };
  if (context.now - since < DAY) {
    wake(context, group, Math.max(context.cloud.timings.launchRetry, 1));
    return;
  }
  // After a day of failed launches AWS suspends the group, until somebody resumes it.
  const SuspensionReason = `Administrative suspension at ${new Date(context.now).toISOString()}`;
  group.SuspendedProcesses.push({ ProcessName: 'Launch', SuspensionReason });
}

function scaleOut(context: Context, group: AutoScalingGroup, members: Member[]): void {
  while (capacityOf(members) < group.DesiredCapacity) {
    const launched = launchMember(context, group, members);
    if (launched instanceof AwsError) {
      recordFailure(context, group, launched);
      return;
    }
    members.push(launched);
    group.failing = undefined;
  }
}

/** Every termination policy keeps to the fullest zones, and differs in which instance it takes there. Lowest goes first. */
function victimRank(context: Context, group: AutoScalingGroup, { instance, template }: Member): number {
  const ranks = {
    default: Number(template.Version === templateOf(group).Version),
    oldest: instance.LaunchTime,
    newest: -instance.LaunchTime,
    any: chance(context, instance.InstanceId, 1000),
  };
  return ranks[conditionOf(context, 'scaleInVictim') ?? 'default'];
}

/** Nothing is drained. */
function scaleIn(context: Context, group: AutoScalingGroup, live: Member[]): void {
  const rank = (member: Member) => victimRank(context, group, member);
  let members = live;
  for (;;) {
    const countIn = countByZone(members);
    const load = ({ instance }: Member) => countIn(instance.Placement.AvailabilityZone);
    const excess = capacityOf(members) - group.DesiredCapacity;
    const [victim] = members
      .filter(({ isProtected, weight = 1 }) => !isProtected && weight <= excess)
      .sort((a, b) => load(b) - load(a) || rank(a) - rank(b));
    if (!victim) return;
    terminateMember(context, group, victim.instance, 'scale-in');
    members = members.filter((member) => member !== victim);
  }
}

/** Capacity Rebalancing ends an instance as soon as EC2 calls its successor healthy, whether or not that is a node yet. */
function rebalance(context: Context, group: AutoScalingGroup, others: Member[], live: Member[]): void {
  const running = others.filter(({ instance }) => instance.State.Name === 'running');
  if (capacityOf(running) < group.DesiredCapacity) wake(context, group, Math.max(context.cloud.timings.launch, 1));
  else
    for (const { instance } of live.filter(({ isAtRisk }) => isAtRisk))
      terminateMember(context, group, instance, 'incident');
}

function scale(context: Context, name: string): void {
  const group = context.region.autoScalingGroups[name];
  if (group?.scalesAt !== context.now) return;
  group.scalesAt = undefined;
  if (group.Status && Object.keys(group.members).length === 0) {
    delete context.region.autoScalingGroups[name];
    return;
  }
  const live = liveMembersOf(context, group);
  const members = live.filter(({ isAtRisk }) => !isAtRisk);
  if (capacityOf(members) >= group.DesiredCapacity) group.failing = undefined;
  if (!isSuspended(group, 'Launch')) scaleOut(context, group, members);
  if (!isSuspended(group, 'Terminate')) scaleIn(context, group, members);
  if (live.some(({ isAtRisk }) => isAtRisk)) rebalance(context, group, members, live);
}

export const scaling: Service = {
  name: 'autoscaling',
  protocol: 'awsQuery',
  operations: [],
  events: {
    'group-scales': scale,
    'member-changed'(context, name) {
      const group = context.region.autoScalingGroups[name];
      if (group) wake(context, group);
    },
  },
};
