import type { AutoScalingGroup as Described } from '@aws-sdk/client-auto-scaling';
import type { Context } from '../context.ts';
import { extension } from '../context.ts';
import { lagOf, shownMoment } from '../lag.ts';
import type { AutoScalingGroup } from '../state/compute.ts';
import type { Table, Wire } from '../state/wire.ts';
import { own } from '../state/wire.ts';
import { describeMember, membersOf } from './members.ts';

/** How a group looked until some moment, as JSON. */
type Past = { until: number; group: string }[];

const pastsIn = ({ region }: Context): Table<Past> => extension(region, 'autoscaling-past', () => ({}));

function describeGroup(context: Context, group: AutoScalingGroup): Wire<Described> {
  const { members: _members, activities: _activities, scalesAt: _scalesAt, ...settings } = group;
  return { ...settings, Instances: membersOf(context, group).map(describeMember) };
}

/** Comes before all that may change a group, so that a stale read has something to show. */
export function rememberGroups(context: Context): void {
  const lag = lagOf(context);
  if (lag === 0) return;
  const pasts = pastsIn(context);
  for (const [name, live] of Object.entries(context.region.autoScalingGroups)) {
    const group = JSON.stringify(describeGroup(context, live));
    const past = (own(pasts, name) ?? []).filter(({ until }) => until > context.now - lag);
    if (past.at(-1)?.group === group) past.pop();
    pasts[name] = [...past, { until: context.now, group }];
  }
}

/** A group as a read shows it now. */
export function readGroup(context: Context, group: AutoScalingGroup): Wire<Described> {
  const moment = shownMoment(context);
  const past = moment < context.now ? own(pastsIn(context), group.AutoScalingGroupName) : undefined;
  const stale = past?.find(({ until }) => until > moment && until >= group.CreatedTime);
  return stale ? JSON.parse(stale.group) : describeGroup(context, group);
}
