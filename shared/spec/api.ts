import * as z from 'zod';
import { requestBatchSchema, selectorSchema, upgradeVersionSchema } from './api-fleet.ts';
import { API_LIMITS } from './api-limits.ts';
import { previewSchema } from './change.ts';
import { errorClasses } from './errors.ts';
import { problemSchema } from './problem.ts';
import { count } from './request/values.ts';
import { groupStatusSchema, timelineEntrySchema } from './status.ts';

export const submittedSchema = z.object({
  outcome: z.enum(['accepted', 'unchanged', 'planned']).describe('`planned` answers a dry run.'),
  status: groupStatusSchema,
  preview: previewSchema.optional(),
});
export type Submitted = z.infer<typeof submittedSchema>;

export const submitQuerySchema = z.strictObject({
  consent: z.stringbool().optional().describe('Allows a change that shrinks or replaces the group.'),
  force: z.stringbool().optional().describe('Terminates nodes whose drain has timed out.'),
  dryRun: z.stringbool().optional().describe('Only answers with the plan.'),
});

const nodeCount = z.coerce.number().int().min(0);

export const applyQuerySchema = submitQuerySchema.omit({ dryRun: true }).extend({
  mayReplace: nodeCount.optional().describe('Refuses with `PlanStale` if more nodes would be replaced.'),
  mayRemove: nodeCount.optional().describe('The same for nodes that go without a successor.'),
});

export const readQuerySchema = z.strictObject({
  live: z
    .stringbool()
    .default(true)
    .describe('False gives what was last recorded, and calls neither AWS nor the cluster.'),
});

export const scaleRequestSchema = z.strictObject({ desired: count });
export const upgradeRequestSchema = z.strictObject({ kubernetesVersion: upgradeVersionSchema.optional() });
export type UpgradeRequest = z.infer<typeof upgradeRequestSchema>;

export const listQuerySchema = selectorSchema.extend({
  limit: z.coerce.number().int().min(1).max(API_LIMITS.groupsPerPage).default(100),
  live: z.stringbool().optional().describe('Reads each group from AWS and its cluster. Pages may then be shorter.'),
  after: z.string().max(256).optional().describe('`next` of the page before.'),
});
export type ListQuery = Partial<z.infer<typeof listQuerySchema>>;

export const groupPageSchema = z.object({ groups: z.array(groupStatusSchema), next: z.string().optional() });
export type GroupPage = z.infer<typeof groupPageSchema>;

export const timelineSchema = z.object({ entries: z.array(timelineEntrySchema) });

export const planRequestSchema = z.strictObject({ groups: requestBatchSchema, showUserData: z.boolean().optional() });

export const plansSchema = z.object({
  plans: z
    .array(previewSchema)
    .describe('In the order of the request. When time or room runs out there are fewer: send the rest again.'),
});

export const rebalanceRequestSchema = z.strictObject({ dryRun: z.boolean().default(false) });
export const startedSchema = z.object({ id: z.string() });

export const installationSchema = z.object({
  installation: z.string(),
  partition: z.string(),
  account: z.string().describe('The account of a request that names none.'),
  region: z.string(),
  caller: z.string(),
  grants: z.array(z.string()).describe("The names of the caller's grants."),
});
export type Installation = z.infer<typeof installationSchema>;

export const freezeRequestSchema = z.strictObject({ frozen: z.boolean(), reason: z.string().max(500).optional() });
export type FreezeRequest = z.infer<typeof freezeRequestSchema>;

export const freezeSchema = z.object({
  ...freezeRequestSchema.shape,
  changedBy: z.string().optional(),
  changedAt: z.iso.datetime().optional(),
});
export type Freeze = z.infer<typeof freezeSchema>;

export const doctorQuerySchema = z.strictObject({
  account: z
    .string()
    .regex(/^\d{12}$/, 'An account id has 12 digits.')
    .optional(),
  region: z
    .string()
    .regex(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, 'Expected a region such as us-east-1.')
    .optional(),
  cluster: z
    .string()
    .regex(/^[0-9A-Za-z][\w-]{0,99}$/, 'Expected the name of an EKS cluster.')
    .optional(),
});
export type DoctorQuery = z.infer<typeof doctorQuerySchema>;

export const checkSchema = z.object({
  check: z.string(),
  result: z.enum(['ok', 'warning', 'failed', 'skipped']),
  message: z.string(),
  nextAction: z.string().optional(),
});
export type Check = z.infer<typeof checkSchema>;

export const doctorReportSchema = z.object({
  account: z.string(),
  region: z.string(),
  cluster: z.string().optional(),
  healthy: z.boolean(),
  checks: z.array(checkSchema),
});
export type DoctorReport = z.infer<typeof doctorReportSchema>;

export const eventReceiptSchema = z.object({
  id: z.string(),
  outcome: z.enum(['started', 'unchanged', 'ignored', 'refused']),
  message: z.string(),
  problems: z.array(problemSchema),
  account: z.string().optional().describe('The account that the event is about.'),
  fleet: z.string().optional(),
  groups: z.array(z.string()),
  correlationId: z.string(),
});
export type EventReceipt = z.infer<typeof eventReceiptSchema>;

/** RFC 9457. */
export const problemDocumentSchema = z.object({
  type: z.string().describe('`urn:nodeyard:problem:` and then the reason.'),
  title: z.string(),
  status: z.number(),
  detail: z.string(),
  problems: z.array(problemSchema),
  class: z.enum(errorClasses).optional().describe('When a call to AWS failed.'),
  nextAction: z.string().optional(),
  correlationId: z.string(),
});
export type ProblemDocument = z.infer<typeof problemDocumentSchema>;
