import * as z from 'zod';
import { selectorSchema } from './api-fleet.ts';
import { amount, groupCostSchema, unpricedSchema } from './cost.ts';
import { rebalanceReportSchema, reservationUseSchema } from './rebalance.ts';
import { groupStatusSchema } from './status.ts';

export const costQuerySchema = selectorSchema
  .pick({ account: true, region: true, cluster: true, name: true, image: true, set: true })
  .extend({
    by: z
      .string()
      .regex(/^(group|account|cluster|tag:.{1,128})$/, 'Expected group, account, cluster or tag:KEY.')
      .default('group')
      .describe('`group`, `account`, `cluster` or `tag:KEY`.'),
  });
export type CostQuery = z.infer<typeof costQuerySchema>;

const sumsSchema = z.object({
  groups: z.number(),
  nodes: z.number().nullable().describe('A count is null where none was found and a place was not reached.'),
  prepaidNodes: z
    .number()
    .nullable()
    .describe('Those in Capacity Blocks, of which only the volumes are in the amounts.'),
  idleSlots: z.number().nullable(),
  hourly: amount.describe('On-Demand and Spot nodes, and volumes.'),
  reservedHourly: amount.describe('Reservation slots that the groups use.'),
  idleCostHourly: amount.describe('Reservation slots that nobody uses.'),
  totalHourly: amount.describe('Those three together.'),
  paidTwiceCostHourly: amount.describe('The part of the idle cost that On-Demand nodes could end by moving in.'),
  complete: z.boolean().describe('False where the amounts leave out something that has no price or was not reached.'),
});
export type CostSums = z.infer<typeof sumsSchema>;

export const costReportSchema = z
  .object({
    by: z.string(),
    totals: sumsSchema,
    rows: z
      .array(sumsSchema.extend({ key: z.string().nullable().describe('Null for what has no such key.') }))
      .describe('The dearest first.'),
    groups: z.array(
      groupStatusSchema
        .pick({ id: true, name: true, state: true, nodes: true })
        .extend({ cost: groupCostSchema.optional().describe('Unset where its account was not reached.') }),
    ),
    reservations: z
      .array(
        reservationUseSchema
          .pick({ id: true, region: true, zone: true, instanceType: true, kind: true, total: true, idle: true })
          .extend({
            account: z.string().describe('The one that pays for its idle slots.'),
            idleCostHourly: amount.describe('Null also for a Capacity Block, which is prepaid.'),
          }),
      )
      .describe('Those with idle slots, in the accounts and regions where the caller may read every group.'),
    paidTwice: rebalanceReportSchema.shape.paidTwice,
    unreachable: rebalanceReportSchema.shape.unreachable,
    unpriced: unpricedSchema,
  })
  .describe('US dollars an hour, at list prices.');
export type CostReport = z.infer<typeof costReportSchema>;
