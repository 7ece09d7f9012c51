import { memberOf } from '../aws/autoscaling/holding.ts';
import type { Context } from '../aws/context.ts';
import { clustersIn } from '../aws/group-view.ts';
import type { Instance } from '../aws/state/compute.ts';
import type { Asked, Finding } from './episode.ts';
import { isSick, podsLost } from './taking.ts';

const DRAIN_SECONDS = 30 * 60;

export function drainsFirst(context: Context, instance: Instance, act: string): Finding[] {
  const pods = podsLost(context, instance);
  return pods.length > 0
    ? [['Drain first', `${pods.join(', ')} still ran on ${instance.InstanceId} when it was ${act}`]]
    : [];
}

/** With no request under way, only a sick node may be taken down, and only where its request asks for repairs. */
export function judgeRepair(context: Context, instance: Instance, asksForRepair: boolean, act: string): Finding[] {
  const findings = drainsFirst(context, instance, act);
  if (!isSick(context, instance))
    findings.push(['Keep the floor', `${instance.InstanceId} was ${act} unasked while it served`]);
  if (!asksForRepair) findings.push(['No surprise', `${instance.InstanceId} was ${act} without nodeRepair`]);
  return findings;
}

/** An instance that its ASG ends is let go once it is drained, or when that has taken as long as its request allows. */
export function judgeRelease(context: Context, instance: Instance, { spec }: Asked): Finding[] {
  const { since = 0 } = memberOf(context, instance)?.held ?? {};
  const isOverdue = context.now >= since + (spec.update.drainTimeout ?? DRAIN_SECONDS) * 1000 - 1000;
  const isOutOfReach = clustersIn(context).some(({ state }) => state.settings.reachable === false);
  return isOverdue || isOutOfReach ? [] : drainsFirst(context, instance, 'released');
}
