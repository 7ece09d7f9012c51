import { schedule } from '../agenda.ts';
import { getGroup, liveMembersOf, terminateMember, wake } from '../autoscaling/members.ts';
import type { Context } from '../context.ts';
import { onInstance } from '../ec2/instance-life.ts';
import { rebootInstance } from '../ec2/reboot.ts';
import type { Service } from '../service.ts';
import type { Instance } from '../state/compute.ts';

const LOOKS_EVERY_SECONDS = 60;
const REBOOTS_FOR = /^NvidiaXID(13|31|46|48|63|64|94|95)Error$/;

const nodegroupOf = ({ region }: Context, { managed }: Instance) =>
  managed && region.clusters[managed.cluster]?.nodegroups[managed.nodegroup];

/** EKS's node auto repair goes by conditions alone. */
function ruleFor(context: Context, instance: Instance): { action: string; minutes: number } | undefined {
  const config = nodegroupOf(context, instance)?.nodeRepairConfig;
  const { kind, reason = 'NodeStatusUnknown' } = instance.fault ?? {};
  if (!config?.enabled || !kind || kind === 'missing-device') return undefined;
  const isAccelerator = kind === 'accelerator-fault';
  const override = config.nodeRepairConfigOverrides?.find(
    (one) =>
      one.nodeMonitoringCondition === (isAccelerator ? 'AcceleratedHardwareReady' : 'Ready') &&
      one.nodeUnhealthyReason === reason,
  );
  const standard = reason.startsWith('DCGM') ? 'NoAction' : REBOOTS_FOR.test(reason) ? 'Reboot' : 'Replace';
  const action = override?.repairAction ?? standard;
  return action === 'NoAction'
    ? undefined
    : { action, minutes: override?.minRepairWaitTimeMins ?? (isAccelerator ? 10 : 30) };
}

function isTooSick(context: Context, instance: Instance): boolean {
  const { maxUnhealthyNodeThresholdCount: count, maxUnhealthyNodeThresholdPercentage: percent } =
    nodegroupOf(context, instance)?.nodeRepairConfig ?? {};
  const members = liveMembersOf(context, getGroup(context, instance.groupName));
  const sick = members.filter((member) => member.instance.fault).length;
  if (count !== undefined) return sick > count;
  return (percent !== undefined || members.length > 5) && sick * 100 > members.length * (percent ?? 20);
}

export function scheduleRepair(context: Context, instance: Instance): void {
  const rule = ruleFor(context, instance);
  if (rule) schedule(context, rule.minutes * 60, 'eks-repairs', instance.InstanceId);
}

/** A reboot drains nothing. One that has not helped is followed by a replacement. */
function repair(context: Context, instance: Instance): void {
  const { fault, rebootedAt = 0 } = instance;
  const rule = !instance.isEnding && ruleFor(context, instance);
  if (!rule || !fault || context.now < fault.since + rule.minutes * 60_000) return;
  if (isTooSick(context, instance)) {
    schedule(context, LOOKS_EVERY_SECONDS, 'eks-repairs', instance.InstanceId);
  } else if (rule.action === 'Reboot' && rebootedAt < fault.since) {
    rebootInstance(context, instance);
    scheduleRepair(context, instance);
  } else {
    const group = getGroup(context, instance.groupName);
    terminateMember(context, group, instance, 'incident');
    wake(context, group);
  }
}

export const nodeRepair: Service = {
  name: 'eks',
  protocol: 'restJson',
  operations: [],
  events: { 'eks-repairs': onInstance(repair) },
};
