import { cached } from '../aws/cache.ts';
import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { assess } from '../group/assess.ts';
import { isSame } from '../group/intake/wishes.ts';
import { followsSpec } from '../group/operation.ts';
import { stateOf } from '../group/status.ts';
import { observeLive } from '../group/units.ts';
import { memberAws } from '../runs/run.ts';
import { isPast } from '../spec/status.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { type Footprint, footprintOfPlan, footprintOfSpec, maxHourly } from './footprint.ts';
import { footprintInForce } from './group-cost.ts';
import { withPrices } from './prices.ts';

/** Long enough for a fleet's members not to plan each other again and again. */
const REPLAN_SECONDS = 300;

async function requestedFootprint(host: Host, record: GroupRecord): Promise<Footprint> {
  const aws = memberAws(host, record, 'read');
  const planned = await observeLive(aws, record)
    .then((live) => assess(aws, record, live))
    .catch((error) => {
      // The request alone may say too little, so it is not fallen back on for an error that will pass.
      if ((classify(error)?.name ?? 'Transient') === 'Transient') throw error;
    });
  const { spec } = record.desired;
  return planned?.plan ? footprintOfPlan(planned.plan, spec) : footprintOfSpec(spec);
}

/**
 * All that a group may come to be without another request: what it was last asked to be, its plan in force, the
 * last good one, to which a failure would take it back, and those whose nodes may be left.
 * `wanted` is for a record that has not been stored.
 */
export async function footprintsOf(host: Host, record: GroupRecord, { wanted = false } = {}): Promise<Footprint[]> {
  if (!wanted && isPast(stateOf(record))) return [];
  const { id, desired, inventory } = record;
  const planIds = inventory.units.length > 0 ? new Set([inventory.planId, inventory.lastGoodPlanId]) : [];
  const plans = await Promise.all([...planIds].map((planId) => loadPlan(host, record, planId)));
  const stored = [
    ...plans.flatMap((plan) => (plan ? footprintInForce(record, plan) : [])),
    ...(inventory.units.length > 0 ? (inventory.footprints ?? []) : []),
  ];
  if (plans[0] && !desired.replan && followsSpec(record)) return stored;
  const plan = () => requestedFootprint(host, record);
  return [
    ...stored,
    await (wanted ? plan() : cached(host, `footprint ${id} ${desired.generation}`, REPLAN_SECONDS, plan)),
  ];
}

/** What `footprintsOf` goes by. While this stays the same, the group gives up no room. */
export function groundsOf(record: GroupRecord | undefined): unknown[] {
  if (!record) return [];
  const { desired, inventory, status } = record;
  const plans = [inventory.planId, inventory.lastGoodPlanId, inventory.units.length > 0, inventory.footprints];
  return [
    desired.generation,
    desired.replan,
    followsSpec(record),
    isPast(stateOf(record)),
    status.nodes.desired,
    plans,
  ];
}

/** Whether it can cost no more than `other`, whatever the prices are. */
export function isWithin({ weights, maxima, ...node }: Footprint, other: Footprint): boolean {
  const { weights: allowed, maxima: bounds, ...otherNode } = other;
  const types = Object.entries(weights);
  return (
    isSame(node, otherNode) &&
    types.length > 0 &&
    types.every(([type, weight]) => weight >= (allowed[type] ?? Infinity)) &&
    maxima.every((size, index) => size <= (bounds[index] ?? 0))
  );
}

/** The highest hourly cost of any of the footprints: NaN if one is unknown, and then why. */
export const ceilingOf = (
  host: Host,
  record: GroupRecord,
  footprints: Footprint[],
): Promise<{ hourly: number; unpriced: string[] }> =>
  withPrices(memberAws(host, record, 'read'), 'full', (prices) => ({
    hourly: Math.max(0, ...footprints.map((footprint) => maxHourly(footprint, prices))),
    unpriced: [...prices.unpriced],
  }));
