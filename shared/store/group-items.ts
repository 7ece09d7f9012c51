import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { cached } from '../aws/cache.ts';
import type { Host } from '../aws/host.ts';
import type { Plan } from '../plan/types.ts';
import type { Spec } from '../spec/request/node-group.ts';
import type { NodeStatus, TimelineEntry } from '../spec/status.ts';
import type { RunRecord } from './group-record.ts';
import { groupKey } from './groups.ts';
import { getItem, putItem, queryItems, updateItem } from './items.ts';

/** Longer than an execution can last, and than a Capacity Block can be bought ahead and run. */
const PLAN_DAYS = 400;
const RENEW_AFTER_MS = 30 * 86_400_000;
const PLAN_CACHE_SECONDS = 300;
/** An item holds 400 KB. */
const MOST_PLAN_BYTES = 390_000;
const HISTORY_DAYS = 90;

interface StoredPlans {
  run: number;
  renewedAt: number;
  /** By id. A plan per zone repeats its user data, and would not always fit an item uncompressed. */
  gzipped: Record<string, string>;
}

/** With the request that it was made from, by which a later plan tells what the user has changed since. */
export type StoredPlan = Plan & { request?: Spec };

/** Stores a plan beside those that the record names, and gives its id. The plan of a later run is never overwritten. */
export async function savePlan(host: Host, { id, runs, inventory }: RunRecord, plan: StoredPlan): Promise<string> {
  const json = JSON.stringify(plan);
  const planId = createHash('sha256').update(json).digest('hex').slice(0, 16);
  const add = (stored?: StoredPlans): StoredPlans | undefined => {
    if (stored && stored.run > runs) return undefined;
    const named = Object.entries(stored?.gzipped ?? {}).filter(([key]) =>
      [inventory.planId, inventory.lastGoodPlanId, inventory.earlierPlanId].includes(key),
    );
    const gzipped = { ...Object.fromEntries(named), [planId]: gzipSync(json).toString('base64') };
    // The plan before the last good one only serves `rollback`, so it gives way when the item is full.
    const { earlierPlanId = '' } = inventory;
    const isNeeded = [planId, inventory.planId, inventory.lastGoodPlanId].includes(earlierPlanId);
    if (!isNeeded && JSON.stringify(gzipped).length > MOST_PLAN_BYTES) delete gzipped[earlierPlanId];
    return { run: runs, renewedAt: Date.now(), gzipped };
  };
  await updateItem(host, groupKey(id, 'plans'), add, { expiresInDays: PLAN_DAYS });
  return planId;
}

/** A group may run unchanged for longer than its plans are kept, and a rollback needs the last good one. */
export async function renewPlans(host: Host, id: string): Promise<void> {
  const renew = (stored?: StoredPlans) =>
    stored && Date.now() - stored.renewedAt > RENEW_AFTER_MS ? { ...stored, renewedAt: Date.now() } : undefined;
  await updateItem(host, groupKey(id, 'plans'), renew, { expiresInDays: PLAN_DAYS });
}

/** A plan's id is a digest of it, so a remembered one cannot be stale. Functions that share a process share a copy. */
export async function loadPlan(
  host: Host,
  { id, inventory }: RunRecord,
  planId?: string,
): Promise<StoredPlan | undefined> {
  if (!planId) return undefined;
  const plan = await cached(
    host.settings,
    `plan ${id} ${planId}`,
    PLAN_CACHE_SECONDS,
    async (): Promise<StoredPlan | undefined> => {
      const gzipped = (await getItem<StoredPlans>(host, groupKey(id, 'plans')))?.gzipped[planId];
      return gzipped ? JSON.parse(gunzipSync(Buffer.from(gzipped, 'base64')).toString()) : undefined;
    },
  );
  const additions = inventory.planAdditions?.[planId];
  return plan && additions ? { ...plan, size: boundsOf(plan), ...additions } : plan;
}

const boundsOf = ({ units }: Plan): Plan['size'] => ({
  min: units.reduce((sum, { size }) => sum + size.min, 0),
  max: units.reduce((sum, { size }) => sum + size.max, 0),
});

/** An item holds 400 KB. Beyond this many nodes, the list keeps those that need attention. */
const MAX_LISTED_NODES = 1200;

export async function saveNodes(host: Host, id: string, nodes: NodeStatus[]): Promise<void> {
  const readyLast = (a: NodeStatus, b: NodeStatus) => Number(a.state === 'Ready') - Number(b.state === 'Ready');
  const listed = nodes.length > MAX_LISTED_NODES ? nodes.toSorted(readyLast).slice(0, MAX_LISTED_NODES) : nodes;
  await putItem(host, groupKey(id, 'nodes'), listed);
}

export const loadNodes = async (host: Host, id: string): Promise<NodeStatus[]> =>
  (await getItem<NodeStatus[]>(host, groupKey(id, 'nodes'))) ?? [];

const timelineKey = (id: string, generation: number) => groupKey(id, `timeline#${`${generation}`.padStart(10, '0')}`);

export const saveTimelineEntry = (host: Host, id: string, entry: TimelineEntry): Promise<void> =>
  putItem(host, timelineKey(id, entry.generation), entry, { expiresInDays: HISTORY_DAYS });

/** For an outcome that must not overwrite how the request really ended. */
export async function addTimelineEntry(host: Host, id: string, entry: TimelineEntry): Promise<void> {
  const unlessPresent = (stored?: TimelineEntry) => (stored ? undefined : entry);
  await updateItem(host, timelineKey(id, entry.generation), unlessPresent, { expiresInDays: HISTORY_DAYS });
}

export const loadTimelineEntry = (host: Host, id: string, generation: number): Promise<TimelineEntry | undefined> =>
  getItem(host, timelineKey(id, generation));

export const loadTimeline = (host: Host, id: string): Promise<TimelineEntry[]> =>
  queryItems(host, groupKey(id).pk, 'timeline#');
