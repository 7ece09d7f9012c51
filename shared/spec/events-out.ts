import * as z from 'zod';
import { problemSchema } from './problem.ts';
import { capacityReportDetailSchema } from './rebalance.ts';
import { groupStatusSchema, sickNodeSchema } from './status.ts';

export const EVENT_SOURCE = 'nodeyard';

export const groupEventSchema = groupStatusSchema
  .pick({
    id: true,
    name: true,
    type: true,
    state: true,
    generation: true,
    nodes: true,
    evidence: true,
    cause: true,
    image: true,
    requestedBy: true,
    correlationId: true,
  })
  .extend({ account: z.string(), region: z.string(), cluster: z.string() });

export const sicknessEventSchema = groupEventSchema
  .pick({ id: true, name: true, account: true, region: true, cluster: true })
  .extend({
    nodes: z.array(sickNodeSchema).describe('Those that have fallen sick since the last look.'),
    sickCount: z.number().describe("All of the group's sick nodes."),
  });

export const fleetEventSchema = z.object({
  id: z.string(),
  action: z.enum(['apply', 'upgrade', 'vend']),
  state: z.enum(['Succeeded', 'Failed', 'Halted']),
  reason: z.string().optional(),
  account: z.string().optional().describe('The vended account.'),
  counts: z.record(z.string(), z.number()),
  requestedBy: z.string(),
  correlationId: z.string(),
});

export const refusalEventSchema = z.object({
  eventId: z.string(),
  sender: z.string(),
  problems: z.array(problemSchema),
  correlationId: z.string(),
});

/** The `detail` of each event that the pipeline publishes, by `detail-type`. */
export const eventsOut = {
  'NodeGroup Ready': groupEventSchema,
  'NodeGroup Updated': groupEventSchema,
  'NodeGroup Unverified': groupEventSchema,
  'NodeGroup Degraded': groupEventSchema,
  'NodeGroup Failed': groupEventSchema,
  'NodeGroup Deleted': groupEventSchema,
  'Nodes Sick': sicknessEventSchema,
  'NodeGroup Adopted': groupEventSchema,
  'NodeGroup Released': groupEventSchema,
  'Fleet Finished': fleetEventSchema,
  'Capacity Report': capacityReportDetailSchema,
  'Event Refused': refusalEventSchema,
};
export type DetailType = keyof typeof eventsOut;
export type DetailOf<Type extends DetailType> = z.infer<(typeof eventsOut)[Type]>;
