import * as z from 'zod';

/** US dollars at list prices. Null where a price cannot be had. */
export const amount = z.number().nullable();

export const unpricedSchema = z.array(z.string()).describe('A sentence for each price that could not be had.');

export const groupCostSchema = z
  .object({
    hourly: amount.describe('On-Demand and Spot nodes, and the volumes of all. A node in a reservation adds no more.'),
    hourlyBefore: amount.optional().describe('In a plan: the same for the nodes that run now.'),
    reservedHourly: amount.describe('The reservation slots that its nodes use, which are paid for either way.'),
    maxHourly: amount.describe('At `size.max`, with every node On-Demand in its dearest type. A cap counts this.'),
    nodes: z
      .object({ onDemand: z.number(), spot: z.number(), reserved: z.number(), prepaid: z.number() })
      .describe('Instances. `prepaid` are those in a Capacity Block, which has no hourly price.'),
    unpriced: unpricedSchema.optional(),
  })
  .describe('US dollars an hour, at list prices. An amount is null where a price cannot be had.');
export type GroupCost = z.infer<typeof groupCostSchema>;
