import * as z from 'zod';
import { requestBatchSchema } from './api-fleet.ts';
import { API_LIMITS } from './api-limits.ts';
import { problemSchema } from './problem.ts';
import { accountId, clusterName, region } from './request/names.ts';

/** The code of a request that meets a group with only some of its ownership tags, and of the failure that left it so. */
export const TRANSFER_UNFINISHED = 'TransferUnfinished';

const name = z.string().min(1).max(255);

export const adoptRequestSchema = z.strictObject({
  cluster: z.strictObject({ name: clusterName, region, account: accountId.optional() }),
  names: z
    .array(name)
    .min(1)
    .max(API_LIMITS.groupsPerFleet)
    .optional()
    .describe("Of groups, or of their ASGs. Default: all of the cluster's."),
  requests: requestBatchSchema
    .optional()
    .describe('For the groups of these names, in place of a request that is written from what is live.'),
  dryRun: z.boolean().default(false).describe('Only answers with what it found.'),
  after: name.optional().describe('`next` of the answer before. Groups come in order of name.'),
  before: name.optional().describe('Stops short of this name, for a caller whose `requests` do not fit one call.'),
});
export type AdoptRequest = z.input<typeof adoptRequestSchema>;

export const oldOwnerSchema = z.object({
  tool: z.enum([
    'nodeyard',
    'eksctl',
    'CloudFormation',
    'Terraform',
    'ACK',
    'Crossplane',
    'Cluster API',
    'Karpenter',
    'Auto Mode',
    'unknown',
  ]),
  name: z.string().optional().describe('Of the installation, or of the stack.'),
});
export type OldOwner = z.infer<typeof oldOwnerSchema>;

export const foundGroupSchema = z.object({
  id: z.string(),
  name: z.string(),
  outcome: z
    .enum(['adoptable', 'accepted', 'unchanged', 'refused'])
    .describe("`adoptable` answers a dry run. An `unchanged` group is this installation's already."),
  owner: oldOwnerSchema.describe('As its tags and names suggest.'),
  nodes: z.number(),
  units: z.array(
    z.object({
      type: z.enum(['managed', 'self-managed']),
      name: z.string(),
      asg: z.string().optional().describe('The one that EKS runs a managed group on.'),
      template: z.object({ id: z.string(), name: z.string() }).optional(),
    }),
  ),
  request: z.unknown().optional().describe('The request that was written from what is live.'),
  notes: z.array(z.string()).describe('What the group has that its request does not show.'),
  problems: z.array(problemSchema),
});
export type FoundGroup = z.infer<typeof foundGroupSchema>;

export const adoptionPageSchema = z.object({ groups: z.array(foundGroupSchema), next: z.string().optional() });
export type AdoptionPage = z.infer<typeof adoptionPageSchema>;
