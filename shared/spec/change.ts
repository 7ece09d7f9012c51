import * as z from 'zod';
import { groupCostSchema } from './cost.ts';
import { problemSchema } from './problem.ts';

export const resourceKinds = [
  'key-pair',
  'placement-group',
  'resource-group',
  'security-group',
  'node-role',
  'instance-profile',
  'access-entry',
  'aws-auth-mapping',
  'launch-template',
  'managed-node-group',
  'auto-scaling-group',
] as const;
export type ResourceKind = (typeof resourceKinds)[number];

export const fieldChangeSchema = z.object({
  path: z.string(),
  live: z.unknown().optional(),
  wanted: z.unknown().optional(),
});
export type FieldChange = z.infer<typeof fieldChangeSchema>;

export const goingNodeSchema = z.object({
  instanceId: z.string(),
  name: z.string().optional(),
  pods: z.number().optional().describe('Those that have to leave it.'),
  blockedBy: z.array(z.string()).optional().describe('Each pod whose budget allows no eviction now, with that budget.'),
});
export type GoingNode = z.infer<typeof goingNodeSchema>;

/** How many nodes some changes take away, with a successor and without. */
export const takingSchema = z.strictObject({ replaced: z.int().min(0), removed: z.int().min(0) });
export type Taking = z.infer<typeof takingSchema>;

export const changeSchema = z.object({
  kind: z.enum([...resourceKinds, 'settings']).describe('`settings` are the fields that no AWS resource shows.'),
  name: z.string(),
  action: z.enum(['create', 'update', 'replace', 'delete', 'none']),
  input: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("For create and replace: the input of AWS's create call."),
  related: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('For create and replace: what follows the create call, such as rules, policies and ASG tags.'),
  fields: z.array(fieldChangeSchema).optional(),
  impact: z.enum(['in-place', 'rolling', 'replacing']).optional(),
  nodesReplaced: z.number().optional(),
  nodesRebooted: z.number().optional(),
  nodesRemoved: z.number().optional(),
  nodes: z.array(goingNodeSchema).optional().describe('Those that will go.'),
  surge: z.number().optional().describe('The most nodes that run above the size meanwhile.'),
  terminateFirst: z.boolean().optional().describe('A full reservation leaves no room to launch first.'),
});
export type Change = z.infer<typeof changeSchema>;

export const previewSchema = z.object({
  id: z.string(),
  name: z.string(),
  changes: z.array(changeSchema),
  problems: z.array(problemSchema),
  nodes: z.object({ ready: z.number(), desired: z.number() }),
  needsConsent: z.array(z.string()).describe('A sentence for each way in which this shrinks or replaces the group.'),
  installSteps: z.array(z.string()).optional(),
  unchanged: z
    .boolean()
    .optional()
    .describe('The group has this request and is Ready, so applying it would do nothing.'),
  cost: groupCostSchema.optional().describe('In a plan and in a dry run.'),
});
export type Preview = z.infer<typeof previewSchema>;
