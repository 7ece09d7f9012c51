import * as z from 'zod';
import { awsId, instanceType, zone } from './names.ts';
import { count, formatted, seconds, textMap } from './values.ts';

const spot = z.strictObject({
  strategy: z
    .enum(['price-capacity-optimized', 'capacity-optimized', 'capacity-optimized-prioritized', 'lowest-price'])
    .optional()
    .describe('How Spot pools are chosen. Default: `price-capacity-optimized`.'),
  pools: z.int().min(1).max(20).optional().describe('With `lowest-price`: how many of the cheapest pools to use.'),
  maxPrice: z.number().min(0.001).optional().describe('US dollars per unit and hour. Default: the On-Demand price.'),
  rebalance: z.boolean().optional().describe('Replaces instances that are at high risk of interruption.'),
});

const onDemand = z.strictObject({
  base: count.optional().describe('Capacity that is always On-Demand.'),
  percentage: count.max(100).optional().describe('The On-Demand share above the base.'),
  strategy: z.enum(['prioritized', 'lowest-price']).optional().describe('How On-Demand types are chosen.'),
});

const pool = z.strictObject({
  tags: textMap.describe('Selects the reservations that carry all of these tags.'),
  priority: z.int().default(0).describe('Higher priorities get idle slots first.'),
  floor: count.default(0).describe('Slots that the group gets before priorities count.'),
  grow: z.boolean().default(false).describe('Grows the group into idle slots, up to `size.max`.'),
  preemptible: z.boolean().default(false).describe('Lets a higher priority take back slots above the floor.'),
});

const resourceGroup = formatted(
  'InvalidArn',
  /^(arn:aws[a-z-]*:resource-groups:[a-z0-9-]+:\d{12}:group\/)?[\w.-]{1,300}(\/[a-z0-9]{26})?$/,
  'the name or ARN of a resource group',
);

const fallback = z.strictObject({
  zones: z.array(zone).optional().describe('Zones to try, in order.'),
  instanceTypes: z.array(instanceType).optional().describe('Types to try, in order.'),
});

export const capacity = z.strictObject({
  spot: z.union([z.boolean(), spot]).optional().describe('Spot instances. The options are for self-managed groups.'),
  onDemand: onDemand.optional().describe("The On-Demand part of a self-managed group's mix."),
  weights: z
    .record(instanceType, z.int().min(1).max(999))
    .optional()
    .describe('Units per instance type, in which `size` is then counted. Self-managed only.'),
  reservation: awsId('cr', 'a capacity reservation').optional().describe('A Capacity Reservation or Capacity Block.'),
  block: z
    .boolean()
    .optional()
    .describe("Insists that the reservation is a Capacity Block. Unset, the reservation's own type decides."),
  resourceGroup: resourceGroup.optional().describe('A resource group of reservations, by name or ARN.'),
  preference: z.enum(['open', 'none']).optional().describe('Whether to use open reservations that happen to match.'),
  mode: z
    .enum(['reserved-only', 'reserved-first'])
    .optional()
    .describe(
      'Whether to spill to On-Demand. Default: `reserved-only` for a reservation, `reserved-first` for a pool.',
    ),
  pool: pool.optional().describe('Opts in to reservations that the rebalancer hands out.'),
  fallback: fallback.optional().describe('What an empty single-zone group may move on to in a shortage.'),
  waitTimeout: seconds
    .optional()
    .describe(
      'How long to wait for capacity: seconds, or a duration such as `12h`. Default: an hour, or 7 days in a pool.',
    ),
});
