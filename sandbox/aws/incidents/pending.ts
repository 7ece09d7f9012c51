import * as z from 'zod';
import type { Member } from '../autoscaling/members.ts';
import { type Context, extension } from '../context.ts';
import { groupIdOfAsg, placesIn, viewOf } from '../group-view.ts';
import { schedulePunctually } from '../notices.ts';
import type { Table } from '../state/wire.ts';

export const incidentSchema = z.strictObject({
  /** Its name, or more of the end of its id. */
  group: z.string().min(1),
  kind: z.enum([
    'spot-interruption',
    'rebalance-recommendation',
    'scale-in',
    'retirement',
    'not-ready',
    'failed-status-check',
    'accelerator-fault',
    'missing-device',
  ]),
  nodes: z.int().min(1).default(1),
  /** From when it is stated, or from when the group's nodes have joined, if that is later. */
  afterSeconds: z.number().min(0).default(0),
  /** Of an accelerator's fault, as the monitoring agent gives it. */
  reason: z.string().min(1).optional(),
  rebootHeals: z.boolean().default(true),
  /** From a retirement's announcement to its date. */
  noticeSeconds: z
    .number()
    .min(0)
    .default(14 * 86_400),
});
export type Incident = z.output<typeof incidentSchema>;

/** Those that have yet to happen. One is armed once its time is set. */
export const pendingIncidents = ({ cloud }: Context): Table<{ incident: Incident; isArmed?: boolean }> =>
  extension(cloud, 'incidents', () => ({}));

/** The first group of that name that runs instances, wherever it is. */
export function findGroup(moment: Context, name: string): { context: Context; members: Member[] } | undefined {
  for (const context of placesIn(moment)) {
    const asgs = Object.values(context.region.autoScalingGroups).map((asg) => ({
      asg,
      id: groupIdOfAsg(context, asg),
    }));
    const { id: groupId } = asgs.find(({ id = '' }) => `/${id}`.endsWith(`/${name}`)) ?? {};
    const { members } = viewOf(
      context,
      asgs.flatMap(({ asg, id }) => (groupId && id === groupId ? asg : [])),
    );
    if (members.length > 0) return { context, members };
  }
  return undefined;
}

/** Starts the clock of each incident whose group has its nodes. */
export function armIncidents(context: Context): void {
  const hasNodes = new Map<string, boolean>();
  for (const [key, pending] of Object.entries(pendingIncidents(context)).filter(([, { isArmed }]) => !isArmed)) {
    const { group, afterSeconds } = pending.incident;
    if (!hasNodes.has(group))
      hasNodes.set(group, findGroup(context, group)?.members.every(({ instance }) => instance.node) ?? false);
    if (!hasNodes.get(group)) continue;
    pending.isArmed = true;
    schedulePunctually(context, context.now + Math.round(afterSeconds * 1000), 'incident-strikes', key);
  }
}
