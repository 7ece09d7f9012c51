import * as z from 'zod';
import { amount, unpricedSchema } from './cost.ts';
import { count, seconds } from './request/values.ts';

const location = z.strictObject({
  account: z.string().regex(/^\d{12}$/, 'An account id is 12 digits, in quotes.'),
  region: z.string().min(1),
});

export const rebalanceConfigSchema = z
  .strictObject({
    /** Surveyed beside the installation's own account and region and those that hold groups. */
    locations: z.array(location).default([]),
    /** Whether runs that the schedule or an event starts may act, or only report. */
    automatic: z.enum(['act', 'report']).default('act'),
    maxDisruptedNodes: count.default(10),
    cooldown: seconds.prefault('30m'),
    /** How long before a reservation ends its nodes start moving to another. */
    leaveBefore: seconds.prefault('6h'),
    endingSoon: seconds.prefault('7d'),
    moveSlots: z.boolean().default(true),
  })
  .prefault({});
export type RebalanceConfig = z.output<typeof rebalanceConfigSchema>;

export const reservationUseSchema = z.object({
  id: z.string(),
  owner: z.string(),
  region: z.string(),
  zone: z.string(),
  zoneId: z.string(),
  instanceType: z.string(),
  kind: z.enum(['on-demand', 'capacity-block', 'interruptible']),
  state: z.string(),
  total: z.number(),
  used: z.number(),
  idle: z.number(),
  idleSlotHours: z.number().describe('Since the reservation was first surveyed.'),
  idleCostHourly: amount.optional().describe('Of its idle slots. Null also for a Capacity Block, which is prepaid.'),
  startsAt: z.iso.datetime().optional(),
  endsAt: z.iso.datetime().optional(),
  endsSoon: z.boolean(),
  groups: z.array(z.object({ id: z.string(), nodes: z.number() })).describe("This installation's groups in it."),
});
export type ReservationUse = z.infer<typeof reservationUseSchema>;

export const rebalanceActionSchema = z.object({
  kind: z.enum([
    'assign',
    'grow',
    'shrink',
    'replace-on-demand',
    'leave-ending',
    'relocate',
    'preempt',
    'withdraw',
    'move-slots',
    'ration',
    'end-ration',
  ]),
  group: z.string().optional(),
  reservations: z.array(z.string()).describe('For move-slots: the source, then the destination.'),
  slots: z.number(),
  disruptedNodes: z.number(),
  reason: z.string(),
  outcome: z.enum(['planned', 'done', 'deferred', 'failed']),
  detail: z.string().optional().describe('Why it was deferred, or how it failed.'),
});
export type RebalanceAction = z.infer<typeof rebalanceActionSchema>;

export const rebalanceTotalsSchema = z.object({
  slots: z.number(),
  used: z.number(),
  idle: z.number(),
  idleSlotHours: z.number().describe('Since the previous run.'),
  nodesPaidTwice: z.number(),
  endingSoon: z.number(),
  disruptedNodes: z.number(),
  idleCostHourly: amount
    .optional()
    .describe('US dollars at list prices, as are the others. Unknown parts are left out.'),
  idleCost: amount.optional().describe('Of the idle slot-hours.'),
  recoveredCostHourly: amount.optional().describe('Of the idle slots that the run put to use, or that its plan would.'),
  paidTwiceCostHourly: amount.optional(),
});

export const rebalanceReportSchema = z.object({
  id: z.string(),
  done: z.boolean(),
  state: z.enum(['Running', 'Succeeded', 'Failed']),
  dryRun: z.boolean(),
  note: z.string().optional().describe('Why the run only reported, or why it failed.'),
  requestedBy: z.string(),
  correlationId: z.string(),
  startedAt: z.iso.datetime(),
  endedAt: z.iso.datetime().optional(),
  totals: rebalanceTotalsSchema,
  reservations: z
    .array(reservationUseSchema)
    .describe('As last surveyed: after the actions, unless this is a dry run.'),
  paidTwice: z
    .array(
      z.object({
        group: z.string(),
        nodes: z.number(),
        reservations: z.array(z.string()),
        costHourly: amount.optional(),
      }),
    )
    .describe('On-Demand nodes that run beside idle slots which fit them.'),
  actions: z.array(rebalanceActionSchema),
  unreachable: z.array(z.object({ account: z.string(), region: z.string(), message: z.string() })),
  unpriced: unpricedSchema.optional(),
});
export type RebalanceReport = z.infer<typeof rebalanceReportSchema>;

/** The detail of the `Capacity Report` event. An event holds 256 KB, so its lists are cut at 100 entries. */
export const capacityReportDetailSchema = rebalanceReportSchema
  .pick({
    id: true,
    dryRun: true,
    correlationId: true,
    totals: true,
    actions: true,
    paidTwice: true,
    unreachable: true,
    unpriced: true,
  })
  .extend({ endingSoon: z.array(z.string()).describe('Reservation ids.') });

/** EC2's events about reservations, as far as the pipeline reads them. */
export const capacityEventSchema = z.object({
  id: z.string(),
  source: z.literal('aws.ec2'),
  'detail-type': z.string(),
  account: z.string().regex(/^\d{12}$/),
  region: z.string(),
  detail: z.object({
    'capacity-reservation-id': z.string().optional(),
    'instance-id': z.string().optional().describe('Only in an interruption warning.'),
  }),
});
export type CapacityEvent = z.infer<typeof capacityEventSchema>;
