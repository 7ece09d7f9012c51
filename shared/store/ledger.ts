import * as z from 'zod';

export const byName = <T extends z.ZodType>(value: T) => z.record(z.string(), value);
export const time = z.number();
export const flag = z.boolean().optional();

const disruptionSchema = z.object({
  reason: z.enum([
    'roll',
    'shrink',
    'replace',
    'reservation-end',
    'unusable',
    'rebalance',
    'interruption',
    'operator',
    'reboot',
    'retirement',
    'at-risk',
    'repair',
  ]),
  /** `terminating` is recorded before the call, and `terminated` once AWS has taken it. */
  phase: z.enum(['pending', 'cordoned', 'draining', 'rebooting', 'terminating', 'terminated']),
  since: time,
  /** Of the node before its reboot. */
  bootId: z.string().optional(),
  /** Of a repair's reboot: when it was last asked for, and when the node was first seen Ready again. */
  askedAt: time.optional(),
  backAt: time.optional(),
  /** Of a repair's drain: the first pod that may not be evicted, and why. */
  blockedBy: z.string().optional(),
  /** Of an instance that the drain hook holds: when the hook's time-out last began. */
  beatAt: time.optional(),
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
      /** The least and the most that the size has been of late. */
      range: z.tuple([z.number(), z.number()]),
      isUnanswered: flag,
      /** No instance that ends or launches would tell a read from before this change. */
      isUnmarked: flag,
    })
    .optional(),
  /** The nodes in each zone when a roll began. */
  zones: byName(z.number()).optional(),
  /** Of a managed unit: when the pipeline last left the ASG to fill the place of a node that it had ended. */
  refilledAt: time.optional(),
});

/** What is being done to nodes. It outlives requests, so that none repeats or forgets what another has begun. */
export const ledgerSchema = z.object({
  /** By instance. */
  disruptions: byName(disruptionSchema),
  /** By unit. Without one, the live size is the autoscaler's and stays. */
  sizes: byName(sizeTargetSchema),
  /** By unit, the scale-in protection that the pipeline has put on all instances but those that `others` had. */
  protections: byName(z.object({ others: z.array(z.string()), liftedAt: time.optional() })),
  /** Those of the last day, which limit the next. One that `isOnlyOrdered` is a request's, and its node still runs. */
  repairs: z
    .array(z.object({ instanceId: z.string(), action: z.enum(['Reboot', 'Replace']), at: time, isOnlyOrdered: flag }))
    .optional(),
});

export type Ledger = z.infer<typeof ledgerSchema>;
export type Disruption = z.infer<typeof disruptionSchema>;
export type SizeTarget = z.infer<typeof sizeTargetSchema>;

export const emptyLedger = (): Ledger => ({ disruptions: {}, sizes: {}, protections: {} });

/** AWS or a fault causes these, and the group's healer carries them out beside any request. */
export const isHealers = (disruption?: Disruption): disruption is Disruption =>
  disruption?.reason === 'interruption' || disruption?.reason === 'at-risk' || disruption?.reason === 'repair';

/** The instances whose nodes a run has cordoned or tainted, and neither ended nor given back. */
export const cordonedByRuns = ({ disruptions }: Ledger): string[] =>
  Object.entries(disruptions).flatMap(([instanceId, disruption]) =>
    ['cordoned', 'draining', 'rebooting'].includes(disruption.phase) && !isHealers(disruption) ? instanceId : [],
  );
