import * as z from 'zod';
import type { Footprint } from '../cost/footprint.ts';
import type { AccessPlan, Assignment, CapacityPlan, ClusterAccess, NodePolicy, Pins } from '../plan/types.ts';
import type { Caller } from '../spec/caller.ts';
import { resourceKinds } from '../spec/change.ts';
import { problemSchema } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { causeSchema, groupStatusSchema, imageSchema, sickNodeSchema, timelineEntrySchema } from '../spec/status.ts';
import type { StoredPlan } from './group-items.ts';
import { byName, emptyLedger, flag, ledgerSchema, time } from './ledger.ts';

/** What the planner or the request's schema has checked already, and a later release must not judge again. */
const kept = <T>() => z.custom<T>((value) => typeof value === 'object' && value !== null);

const requestSchema = z.object({
  action: timelineEntrySchema.shape.action,
  requestedBy: z.string(),
  correlationId: z.string(),
  at: time,
  /** The group had served before this request. */
  updates: z.boolean(),
  fleetId: z.string().optional(),
  consent: z.boolean(),
  force: z.boolean(),
  /** How many nodes its plan showed to be going without a successor. */
  mayRemove: z.number().optional(),
  /** Until then, a missing member role or cluster is waited for. */
  waitUntil: time.optional(),
  changes: timelineEntrySchema.shape.changes,
  /** An upgrade that nobody asked for. Without an image, it goes on with one that has begun. */
  automatic: z.object({ image: z.object({ id: z.string(), release: z.string().optional() }).optional() }).optional(),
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
  /** The last such size from a `scale` or the rebalancer. An apply that overtakes it neither answers for it nor undoes it. */
  orderedSize: z.number().optional(),
  pins: kept<Pins>(),
  upgradeTo: z.string().optional(),
  fallbackStep: z.number(),
  assignment: kept<Assignment>().optional(),
  /** No further node is taken until the group is resumed, whatever is requested meanwhile. */
  paused: z.object({ by: z.string(), at: time }).optional(),
});

const resourceSchema = z.object({
  kind: z.enum(resourceKinds),
  name: z.string(),
  id: z.string().optional(),
  /** For an access entry or an `aws-auth` mapping. */
  access: kept<AccessPlan>().optional(),
  /** A run has seen it exist, so its absence can be believed at once. */
  made: flag,
  madeAt: time.optional(),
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
  /** The last update that EKS was asked for. It has no id until EKS has answered. `size` is without EKS's surge. */
  update: z.object({ id: z.string().optional(), endedAt: time.optional(), size: z.number().optional() }).optional(),
  /** The generation for which EKS itself saw its nodes join. */
  verifiedFor: z.number().optional(),
  /** The plan whose settings and tags its ASG was last given. */
  configured: z.object({ planId: z.string().optional(), at: time }).optional(),
  /** The bounds that it was last given. */
  bounded: z.object({ min: z.number(), max: z.number(), at: time }).optional(),
  /** The nodes in each zone of the unit that it takes over from, until it has done so. */
  formerZones: byName(z.number()).optional(),
  /** The wake before its Capacity Block's end, as that was when EKS made it. */
  firstWakeAt: time.optional(),
  deletedAt: time.optional(),
  /** When `adopt` had put the ownership tags on. */
  adoptedAt: time.optional(),
});

/** What the group holds. All is recorded before it is created, and dropped once it is gone. */
const inventorySchema = z.object({
  /** The plan in force, from which `scale` and wakes work, and the last one whose nodes all worked. */
  planId: z.string().optional(),
  lastGoodPlanId: z.string().optional(),
  /** The good plan before that, to which `rollback` takes a change that succeeded. */
  earlierPlanId: z.string().optional(),
  /** The images of the plans since the last good one, which nodes may run. */
  images: z.array(imageSchema).default([]),
  /** What has a price in those plans, since a cap counts their nodes until they have gone. */
  footprints: z.array(kept<Footprint>()).optional(),
  createdAt: time.optional(),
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
  /** By how much the requests since the last one that ended well have lowered the group's size. */
  shrink: z.number().optional(),
  /** When the sweeper starts a run, to drain ahead of a reservation's end. */
  wakeAt: time.optional(),
  /** When the sweeper tags the instances that reads may have hidden from the last run, and what that run withdrew. */
  retag: z.object({ at: time, withdrawn: z.array(z.string()) }).optional(),
});

/** Since when, and how often, an operation has seen each thing that it may run out of patience with. */
const watchSchema = z.object({
  /** A digest of the nodes' states, and when it last changed. */
  nodesSeen: z.string().optional(),
  movedAt: time.optional(),
  mostNodes: z.number().default(0),
  unusableSince: byName(time).default({}),
  /** Instances that ended before they were usable, since the last one that became so. */
  losses: z.object({ since: time, instanceIds: z.array(z.string()).default([]) }).optional(),
  replacedNodes: z.number().default(0),
  recreations: z.number().default(0),
  firstJoinAt: time.optional(),
  diagnosedAt: time.optional(),
  addonsSince: time.optional(),
  hasReturnedToSlots: flag,
  shortageSince: time.optional(),
  /** How much of its surge had launched when a quota or a shortage stopped the rest. */
  room: z.object({ nodes: z.number(), at: time }).optional(),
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
  /** Puts the ownership tags on what is running, or takes them off. */
  z.object({ kind: z.enum(['adopt', 'release']), ...underWay }),
]);

/** What a look at a group's nodes has found. It holds until the next request. */
const readingSchema = z.object({
  at: time,
  /** Why too few nodes are usable, or why that cannot be told. */
  trouble: causeSchema.optional(),
  isUnknown: flag,
  images: z.array(imageSchema).optional(),
  reservation: groupStatusSchema.shape.reservation,
  /** That the stack which made an adopted group could still change or delete it. */
  oldOwner: problemSchema.optional(),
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
    /** The weight of the nodes that are not. */
    outdated: z.number().default(0),
    /** The weight of the others that have joined. */
    successors: z.number().optional(),
    reading: readingSchema.optional(),
    drift: z.array(problemSchema),
    updatedAt: time,
  });

const sicknessSchema = sickNodeSchema
  .pick({ name: true, condition: true, reason: true, repair: true })
  .extend({ since: time });

/** What the last look at the nodes' health found. Requests leave it as it is. */
const healthSchema = z.object({
  /** By instance, up to a limit. `sickCount` counts all. */
  sick: byName(sicknessSchema).default({}),
  sickCount: z.number().default(0),
  /** When repairs were last found stopped for the whole group. Each fault's wait begins again from then. */
  stoppedAt: time.optional(),
  /** At the last sweep, most of the cluster's nodes were not Ready, whichever group they are of. */
  isClusterSick: flag,
  /** By instance, the date of an event that EC2 has scheduled, and when its replacement was last ordered. */
  retiring: byName(z.object({ at: time, orderedAt: time.optional() })).default({}),
});

/** What automatic upgrades remember of a group. */
const patchingSchema = z.object({
  /** Whose grant they act under. */
  appliedBy: kept<Caller>().optional(),
  /** The plan in force is an automatic upgrade's, which takes old nodes only in the window, whichever request runs. */
  isUnderWay: flag,
  /** Those that the group has gone back from. */
  failedImages: z.array(z.string()).optional(),
  /** How many images in a row have failed here, and the last if it was the first. */
  failures: z.number().optional(),
  blamed: z.string().optional(),
  /** Why the last attempt was refused. */
  obstacle: z.object({ problem: problemSchema, at: time }).optional(),
  /** What the last look at the cluster's certificate authorities found. */
  rotation: problemSchema.optional(),
});

export const groupRecordSchema = z.object({
  id: z.string(),
  desired: desiredSchema,
  inventory: inventorySchema,
  /** Unset once the newest request has ended. */
  operation: operationSchema.optional(),
  ...ledgerSchema.shape,
  status: statusSchema,
  patching: patchingSchema.optional(),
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
  health: healthSchema.optional(),
  /** The execution that drains interrupted nodes and repairs sick ones, and when its next poll is due. */
  healer: z.object({ execution: z.string(), dueAt: time, restarts: z.number().optional() }).optional(),
});

export type GroupRecord = z.infer<typeof groupRecordSchema>;
/** All that a task after Validate can see. */
export type RunRecord = Omit<GroupRecord, 'desired'> & { desired: Omit<GroupRecord['desired'], 'spec'> };
export type RequestRecord = z.infer<typeof requestSchema>;
export type ResourceRef = z.infer<typeof resourceSchema>;
export type UnitRef = z.infer<typeof unitSchema>;
export type Operation = z.infer<typeof operationSchema>;
export type Health = z.infer<typeof healthSchema>;
export type Sickness = z.infer<typeof sicknessSchema>;
export type Reading = z.infer<typeof readingSchema>;

export const emptyInventory = (): GroupRecord['inventory'] => ({
  units: [],
  resources: [],
  declared: [],
  annotations: {},
  images: [],
});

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
      outdated: 0,
      steps: [],
      problems: [],
      drift: [],
      updatedAt: at,
    },
    runs: 0,
  };
}

export const healthOf = ({ health }: RunRecord): Health => health ?? { sick: {}, sickCount: 0, retiring: {} };

export const hasServed = ({ inventory }: RunRecord): boolean => inventory.units.some(({ served }) => served);

/** What EKS has been asked to do to a unit, and has not been seen to end. */
export const openUpdate = (ref: UnitRef | undefined): UnitRef['update'] =>
  ref?.update?.endedAt ? undefined : ref?.update;

/** No request has come since `earlier` was read, and no run is at work. What was found from it may be stored. */
export const isAtRestSince = (earlier: GroupRecord, newest: GroupRecord): boolean =>
  newest.desired.generation === earlier.desired.generation && !newest.owner;

/** Because a change has failed, or because somebody has asked. */
export const isRollingBack = ({ operation, desired }: RunRecord): boolean =>
  operation?.kind === 'rollback' || desired.request.action === 'rollback';
