import * as z from 'zod';
import type { AccessPlan, Assignment, CapacityPlan, ClusterAccess, NodePolicy, Pins } from '../plan/types.ts';
import { resourceKinds } from '../spec/change.ts';
import { problemSchema } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { causeSchema, groupStatusSchema, timelineEntrySchema } from '../spec/status.ts';
import type { StoredPlan } from './group-items.ts';

/** What the planner or the request's schema has checked already, and a later release must not judge again. */
const kept = <T>() => z.custom<T>((value) => typeof value === 'object' && value !== null);
const byName = <T extends z.ZodType>(value: T) => z.record(z.string(), value);
const time = z.number();
const flag = z.boolean().optional();

const requestSchema = z.object({
  action: timelineEntrySchema.shape.action,
  requestedBy: z.string(),
  correlationId: z.string(),
  at: time,
  /** The group had served before this request. */
  updates: z.boolean(),
  consent: z.boolean(),
  force: z.boolean(),
  /** How many nodes its plan showed to be going without a successor. */
  mayRemove: z.number().optional(),
  /** Until then, a missing member role or cluster is waited for. */
  waitUntil: time.optional(),
});

/** What has been asked of the group. */
const desiredSchema = z.object({
  spec: kept<Spec>(),
  generation: z.number(),
  request: requestSchema,
  /** The newest idempotency keys, each with a digest of what it asked for. */
  receipts: z.array(z.object({ key: z.string(), digest: z.string() })),
  lastSentAt: time.optional(),
  /** The plan in force is out of date, so the next run makes another. */
  replan: flag,
  /** A total size that no run has taken up yet. */
  resize: z.number().optional(),
  pins: kept<Pins>(),
  upgradeTo: z.string().optional(),
  fallbackStep: z.number(),
  assignment: kept<Assignment>().optional(),
});

const resourceSchema = z.object({
  kind: z.enum(resourceKinds),
  name: z.string(),
  id: z.string().optional(),
  /** For an access entry or an `aws-auth` mapping. */
  access: kept<AccessPlan>().optional(),
  /** A run has seen it exist, so its absence can be believed at once. */
  made: flag,
});

const unitSchema = z.object({
  type: z.enum(['managed', 'self-managed']),
  key: z.string(),
  name: z.string(),
  shapeHash: z.string(),
  /** It was part of the group when all of the group's nodes worked. */
  served: flag,
  /** The plan in force does without it: its loss is agreed to, and its size has passed to its successors. */
  leaving: flag,
  /** The template version that new nodes get, and those whose nodes are up to date. */
  template: z.object({ version: z.number(), current: z.array(z.number()) }).optional(),
  /** When it last got another version, and until when reads may hide a node of the one before. */
  retemplated: z.object({ at: time, hidesUntil: time.optional() }).optional(),
  /** The last update that EKS was asked for. It has no id until EKS has answered. */
  update: z.object({ id: z.string().optional(), endedAt: time.optional() }).optional(),
  /** The generation for which EKS itself saw its nodes join. */
  verifiedFor: z.number().optional(),
  /** The plan whose settings and tags its ASG was last given. */
  configured: z.object({ planId: z.string().optional(), at: time }).optional(),
  deletedAt: time.optional(),
});

/** What the group holds. All is recorded before it is created, and dropped once it is gone. */
const inventorySchema = z.object({
  /** The plan in force, from which `scale` and wakes work, and the last one whose nodes all worked. */
  planId: z.string().optional(),
  lastGoodPlanId: z.string().optional(),
  /** By id, what the plans of format 1 lack. */
  planAdditions: byName(kept<Partial<StoredPlan>>()).optional(),
  units: z.array(unitSchema),
  resources: z.array(resourceSchema),
  /** Tags, policies and load balancers that plans have named, to tell ours from those that others add. */
  declared: z.array(z.string()),
  /** What nodes may carry, from this plan or an earlier one. */
  annotations: byName(z.string()),
  /** These four are the plan's, for those who read no plan. */
  size: kept<Spec['size']>().optional(),
  cluster: kept<ClusterAccess>().optional(),
  pool: kept<NonNullable<CapacityPlan['pool']>>().optional(),
  /** The reservation slots that the group could hold when it was planned, its own included. */
  slots: z.number().optional(),
  /** When the sweeper starts a run, to drain ahead of a reservation's end. */
  wakeAt: time.optional(),
});

/** Since when, and how often, an operation has seen each thing that it may run out of patience with. */
const watchSchema = z.object({
  /** A digest of the nodes' states, and when it last changed. */
  nodesSeen: z.string().optional(),
  movedAt: time.optional(),
  mostNodes: z.number().default(0),
  unusableSince: byName(time).default({}),
  /** Instances that ended before they were usable, since the last one that became so. */
  losses: z.object({ since: time, polls: z.number() }).optional(),
  replacedNodes: z.number().default(0),
  recreations: z.number().default(0),
  firstJoinAt: time.optional(),
  diagnosedAt: time.optional(),
  addonsSince: time.optional(),
  shortageSince: time.optional(),
  reservationStartsAt: time.optional(),
  unreachableSince: time.optional(),
});

const underWay = {
  /** When the group was last at rest. */
  startedAt: time,
  /** Both are set once the operation has its plan. */
  planId: z.string().optional(),
  plannedAt: time.optional(),
  restarts: z.number().default(0),
  watch: watchSchema.prefault({}),
};

export const operationSchema = z.discriminatedUnion('kind', [
  /** Takes the group to a new plan. A rollback undoes `sizeChange` too. */
  z.object({ kind: z.literal('apply'), ...underWay, sizeChange: z.number().default(0) }),
  /** Works from the plan in force. */
  z.object({ kind: z.literal('scale'), ...underWay }),
  z.object({ kind: z.literal('rollback'), ...underWay, cause: causeSchema }),
  /** Gives a request up. With `removesAll`, the group never served and holds no node. */
  z.object({
    kind: z.literal('clean-up'),
    ...underWay,
    cause: causeSchema,
    removesAll: z.boolean(),
    keepsSurplus: flag,
  }),
  z.object({ kind: z.literal('delete'), ...underWay, policy: kept<NodePolicy>() }),
]);

const disruptionSchema = z.object({
  reason: z.enum(['roll', 'shrink', 'replace', 'reservation-end', 'unusable', 'rebalance', 'interruption']),
  /** `terminating` is recorded before the call, and `terminated` once AWS has taken it. */
  phase: z.enum(['pending', 'cordoned', 'draining', 'terminating', 'terminated']),
  since: time,
});

/** Tells the pipeline's own changes of a unit's desired size from the autoscaler's. */
const sizeTargetSchema = z.object({
  wanted: z.number(),
  /** The size without any surge, which stays if a shrink is given up. */
  standing: z.number(),
  /** The desired size that has been accounted for. */
  seen: z.number().optional(),
  /** The last change that the autoscaler was seen to make, or that the pipeline asked for. That is recorded before the call. */
  resize: z
    .object({
      from: z.number(),
      to: z.number(),
      at: time,
      range: z.tuple([z.number(), z.number()]),
      isUnanswered: flag,
    })
    .optional(),
  /** The nodes in each zone when a roll began. */
  zones: byName(z.number()).optional(),
});

/** What is being done to nodes. It outlives requests, so that none repeats or forgets what another has begun. */
const ledgerSchema = z.object({
  /** By instance. */
  disruptions: byName(disruptionSchema),
  /** By unit. Without one, the live size is the autoscaler's and stays. */
  sizes: byName(sizeTargetSchema),
  /** By unit, the scale-in protection that the pipeline has put on all instances but those that `others` had. */
  protections: byName(z.object({ others: z.array(z.string()), liftedAt: time.optional() })),
});

const statusSchema = groupStatusSchema
  .pick({
    observedGeneration: true,
    nodes: true,
    evidence: true,
    steps: true,
    waitingFor: true,
    cause: true,
    problems: true,
  })
  .extend({
    instances: z.number(),
    /** Ready nodes that are as the plan in force has them. */
    upToDate: z.number(),
    drift: z.array(problemSchema),
    updatedAt: time,
  });

export const groupRecordSchema = z.object({
  id: z.string(),
  desired: desiredSchema,
  inventory: inventorySchema,
  /** Unset once the newest request has ended. */
  operation: operationSchema.optional(),
  ...ledgerSchema.shape,
  status: statusSchema,
  /** The execution that may act on the group. */
  owner: z
    .object({
      machine: z.enum(['provision', 'teardown']),
      execution: z.string(),
      claimedAt: time,
      /** It is in a Wait state until then, so a newer request can take the group over at once. */
      restsUntil: time.optional(),
      /** It waits for something far off, and nobody need follow it. */
      parked: flag,
    })
    .optional(),
  runs: z.number(),
});

export type GroupRecord = z.infer<typeof groupRecordSchema>;
/** All that a task after Validate can see. */
export type RunRecord = Omit<GroupRecord, 'desired'> & { desired: Omit<GroupRecord['desired'], 'spec'> };
export type RequestRecord = z.infer<typeof requestSchema>;
export type ResourceRef = z.infer<typeof resourceSchema>;
export type UnitRef = z.infer<typeof unitSchema>;
export type Operation = z.infer<typeof operationSchema>;
export type Ledger = z.infer<typeof ledgerSchema>;
export type Disruption = z.infer<typeof disruptionSchema>;
export type SizeTarget = z.infer<typeof sizeTargetSchema>;

export const emptyInventory = (): GroupRecord['inventory'] => ({
  units: [],
  resources: [],
  declared: [],
  annotations: {},
});
export const emptyLedger = (): Ledger => ({ disruptions: {}, sizes: {}, protections: {} });

/** Generation 0, which no request has been recorded for. */
export function newRecord(id: string, spec: Spec): GroupRecord {
  const at = Date.now();
  const request = {
    action: 'apply',
    requestedBy: '',
    correlationId: '',
    at,
    updates: false,
    consent: false,
    force: false,
  } as const;
  const nodes = { ready: 0, desired: spec.size.desired ?? spec.size.min };
  return {
    id,
    desired: { spec, generation: 0, request, receipts: [], replan: true, pins: {}, fallbackStep: 0 },
    inventory: emptyInventory(),
    ...emptyLedger(),
    status: {
      observedGeneration: 0,
      nodes,
      instances: 0,
      upToDate: 0,
      steps: [],
      problems: [],
      drift: [],
      updatedAt: at,
    },
    runs: 0,
  };
}

export const hasServed = ({ inventory }: RunRecord): boolean => inventory.units.some(({ served }) => served);
