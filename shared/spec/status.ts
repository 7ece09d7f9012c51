import * as z from 'zod';
import { fieldChangeSchema } from './change.ts';
import { groupCostSchema } from './cost.ts';
import { errorClasses } from './errors.ts';
import { problemSchema } from './problem.ts';

export const stateSchema = z.enum([
  'Pending',
  'Provisioning',
  'WaitingForCapacity',
  'Updating',
  'Ready',
  'Unverified',
  'Degraded',
  'Failed',
  'Deleting',
  'Deleted',
  'Released',
]);
export type State = z.infer<typeof stateSchema>;

/** nodeyard no longer looks after the group. */
export const isPast = (state: State): boolean => state === 'Deleted' || state === 'Released';

export const causeSchema = z.object({
  class: z.enum(errorClasses),
  code: z.string(),
  message: z.string(),
  nextAction: z.string().optional(),
});
export type Cause = z.infer<typeof causeSchema>;

export const nodeStatusSchema = z.object({
  instanceId: z.string(),
  name: z.string().optional().describe('The Kubernetes node, once it has registered.'),
  instanceType: z.string(),
  zone: z.string(),
  state: z.enum(['Launching', 'Running', 'Joining', 'Ready', 'NotReady', 'Draining', 'Terminating', 'Standby']),
  outdated: z.boolean().optional(),
  image: z.string().optional().describe('The AMI that it runs. Only in a live reading.'),
  kubeletVersion: z.string().optional(),
  devices: z.record(z.string(), z.object({ advertised: z.number(), expected: z.number() })).optional(),
});
export type NodeStatus = z.infer<typeof nodeStatusSchema>;

export const sickNodeSchema = z.object({
  instanceId: z.string(),
  name: z.string().optional(),
  condition: z.string().describe("A node's condition, `DevicesPresent`, or one of EC2's status checks."),
  reason: z.string().optional(),
  since: z.iso.datetime(),
  repair: z.string().describe('What is being done about it, or why nothing is.'),
});
export type SickNode = z.infer<typeof sickNodeSchema>;

export const stepSchema = z.object({ step: z.string(), startedAt: z.iso.datetime(), seconds: z.number().optional() });
export type Step = z.infer<typeof stepSchema>;

const NODE_ACTIONS = ['replace-node', 'reboot-node'] as const;

export const namesNode = (action: string): boolean => NODE_ACTIONS.some((one) => one === action);

export const actionSchema = z.enum([
  'apply',
  'scale',
  'upgrade',
  'assign',
  'wake',
  'delete',
  'rollback',
  ...NODE_ACTIONS,
  'adopt',
  'release',
]);

/** After these, nodeyard has no group to change. */
export const endsGroup = (action: z.infer<typeof actionSchema>): boolean => action === 'delete' || action === 'release';

export const imageSchema = z.object({
  id: z.string(),
  family: z.string().optional(),
  release: z.string().optional(),
  kubernetesVersion: z.string().optional(),
  nodes: z
    .number()
    .optional()
    .describe('How many run it. Unset until the nodes have been read since the last request.'),
});
export type Image = z.infer<typeof imageSchema>;

export const groupStatusSchema = z.object({
  id: z.string(),
  name: z.string(),
  type: z.enum(['managed', 'self-managed']),
  state: stateSchema,
  generation: z.number(),
  observedGeneration: z.number(),
  settled: z.boolean().describe('Nothing more will happen soon: no run is going on, or it waits for a far-off date.'),
  nodes: z.object({ ready: z.number(), desired: z.number() }),
  evidence: z.enum(['kubernetes', 'eks', 'ec2-only']).optional(),
  steps: z.array(stepSchema).describe('The steps of the newest request so far; the last is the current one.'),
  waitingFor: z.string().optional(),
  cause: causeSchema.optional(),
  observedAt: z.iso.datetime().describe('When its nodes were last read.'),
  paused: z.object({ by: z.string(), at: z.iso.datetime() }).optional(),
  roll: z.object({ replaced: z.number(), total: z.number() }).optional().describe('While outdated nodes are left.'),
  instanceTypes: z.array(z.string()),
  image: z
    .object({
      id: z.string(),
      family: z.string(),
      release: z.string().optional(),
      createdAt: z.iso.datetime().optional(),
    })
    .optional()
    .describe('The pinned image, which new nodes get.'),
  images: z.array(imageSchema).describe('Those that the nodes run.'),
  nextWindow: z
    .object({ opensAt: z.iso.datetime(), closesAt: z.iso.datetime() })
    .optional()
    .describe('The `update.window` that is open now, or else the next.'),
  reservation: z
    .object({ ids: z.array(z.string()), endsAt: z.iso.datetime().optional() })
    .optional()
    .describe('The reservations that the nodes run in or wait for, and the first end among them.'),
  wakesAt: z.iso
    .datetime()
    .optional()
    .describe("When a run starts by itself, to drain ahead of the reservation's end."),
  cost: groupCostSchema.optional().describe('Only in a live reading.'),
  set: z.string().optional(),
  createdAt: z.iso.datetime().optional(),
  action: actionSchema.describe('Of the newest request.'),
  zones: z.array(z.string()).optional(),
  requestedBy: z.string(),
  correlationId: z.string(),
  updatedAt: z.iso.datetime(),
  problems: z.array(problemSchema).describe('Warnings from the plan, and drift that the sweep found.'),
  sickNodes: z.array(sickNodeSchema).optional().describe('Up to 100, those that have been sick longest first.'),
  repairs: z
    .array(z.object({ instanceId: z.string(), action: z.enum(['Reboot', 'Replace']), at: z.iso.datetime() }))
    .optional()
    .describe('Those of the last 24 hours.'),
  instances: z.array(nodeStatusSchema).optional().describe('Only when one group is read.'),
});
export type GroupStatus = z.infer<typeof groupStatusSchema>;

export const timelineEntrySchema = z.object({
  generation: z.number(),
  action: actionSchema,
  changes: z.array(fieldChangeSchema).optional().describe('What the request changed, from `live` to `wanted`.'),
  requestedBy: z.string(),
  correlationId: z.string(),
  outcome: z.union([stateSchema, z.literal('Superseded')]),
  cause: causeSchema.optional(),
  nodes: groupStatusSchema.shape.nodes.optional(),
  steps: z.array(stepSchema),
  endedAt: z.iso.datetime(),
});
export type TimelineEntry = z.infer<typeof timelineEntrySchema>;
