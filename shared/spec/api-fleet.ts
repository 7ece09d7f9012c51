import * as z from 'zod';
import { API_LIMITS } from './api-limits.ts';
import { takingSchema } from './change.ts';
import { problemSchema } from './problem.ts';
import { countOrPercent } from './request/values.ts';
import { stateSchema } from './status.ts';

const pattern = z.string().min(1).max(256);

export const selectorSchema = z.strictObject({
  account: pattern.optional().describe('`*` stands for any text, here and in region, cluster and name.'),
  region: pattern.optional(),
  cluster: pattern.optional(),
  name: pattern.optional(),
  endsWith: pattern.optional().describe('The last parts of the id, such as `ml/training`.'),
  state: stateSchema.optional().describe('Unset, every state but Deleted.'),
  image: pattern.optional().describe('The id, release or family of an AMI that the nodes run.'),
  set: pattern.optional().describe('The named set.'),
  correlationId: pattern.optional().describe("Of the group's newest request."),
});
export type Selector = z.infer<typeof selectorSchema>;

/** It becomes part of an SSM parameter's name and of an image search. */
export const upgradeVersionSchema = z
  .string()
  .regex(/^1\.\d{2}(\.\d{1,3})?$/, 'Expected a Kubernetes version, such as "1.35".');

export const rolloutSchema = z.strictObject({
  canary: countOrPercent.optional().describe('Groups that go first. If one fails, no other starts.'),
  waveSize: countOrPercent.optional().describe('A wave starts when the one before has settled. 0 is a single wave.'),
  failureBudget: countOrPercent.optional().describe('With more failures than this, no further group starts.'),
  concurrency: z.int().min(1).optional().describe('Groups changing at once in one account and region.'),
});
export type Rollout = z.infer<typeof rolloutSchema>;

/** Left to `parseRequest`, so that one bad request does not hide the problems of the others. */
export const groupRequestSchema = z.unknown().describe('A NodeGroup request.');

export const requestBatchSchema = z.array(groupRequestSchema).min(1).max(API_LIMITS.groupsPerBatch);

const reviewed = z
  .record(z.string().max(256), takingSchema)
  .optional()
  .describe('By group id, the nodes that a reviewed plan took. A group that would take more fails with `PlanStale`.');

const unchanged = z
  .array(z.string().max(256))
  .max(API_LIMITS.groupsPerBatch)
  .optional()
  .describe(
    'The ids of the groups that a plan has just found `unchanged`. They count as such, and are not compared again.',
  );

const fleetOptions = {
  rollout: rolloutSchema.optional(),
  force: z.boolean().optional().describe('Terminates nodes whose drain has timed out.'),
};

export const fleetRequestSchema = z.discriminatedUnion('action', [
  z.strictObject({
    action: z.literal('apply'),
    groups: requestBatchSchema,
    reviewed,
    unchanged,
    more: z.boolean().optional().describe('Further parts follow. Nothing starts before the last.'),
    consent: z.boolean().optional().describe('Allows changes that shrink or replace a group.'),
    ...fleetOptions,
  }),
  z.strictObject({
    action: z.literal('upgrade'),
    selector: selectorSchema,
    kubernetesVersion: upgradeVersionSchema.optional(),
    ...fleetOptions,
  }),
]);
export type FleetRequest = z.infer<typeof fleetRequestSchema>;

export const fleetPartSchema = z.strictObject({
  groups: requestBatchSchema,
  reviewed,
  unchanged,
  more: z.boolean().optional(),
});

export const memberOutcomeSchema = z.enum(['waiting', 'running', 'succeeded', 'unchanged', 'failed', 'skipped']);
export type MemberOutcome = z.infer<typeof memberOutcomeSchema>;

export const fleetStatusSchema = z.object({
  id: z.string(),
  action: z.enum(['apply', 'upgrade', 'vend']),
  state: z.enum(['Open', 'Running', 'Frozen', 'Succeeded', 'Failed', 'Halted']),
  settled: z.boolean().describe('It has ended, or waits for the freeze to be lifted.'),
  reason: z.string().optional().describe('Why it halted.'),
  wave: z.object({ current: z.number(), total: z.number() }),
  counts: z.record(memberOutcomeSchema, z.number()),
  groups: z.array(
    z.object({ id: z.string(), outcome: memberOutcomeSchema, problems: z.array(problemSchema).optional() }),
  ),
  requestedBy: z.string(),
  correlationId: z.string(),
  updatedAt: z.iso.datetime(),
});
export type FleetStatus = z.infer<typeof fleetStatusSchema>;
