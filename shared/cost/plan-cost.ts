import type { Instance } from '@aws-sdk/client-ec2';
import { cached } from '../aws/cache.ts';
import type { Aws } from '../aws/clients.ts';
import { LIFETIMES } from '../aws/discover/lookup.ts';
import { unlessFailed } from '../aws/errors.ts';
import { listReservations } from '../aws/reservations/describe.ts';
import { listMembers } from '../aws/reservations/members.ts';
import { isSame } from '../group/intake/wishes.ts';
import { isPoolable } from '../plan/reservations/reservation.ts';
import type { Plan, Unit } from '../plan/types.ts';
import { type LiveUnit, runningIn } from '../resources/live-unit.ts';
import type { Preview } from '../spec/change.ts';
import { counted } from '../spec/counted.ts';
import { dollars, stated } from '../spec/dollars.ts';
import { type Problem, warning } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { sum } from '../spec/sum.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { type Footprint, footprintOfPlan, footprintOfSpec, holding, maxHourly } from './footprint.ts';
import { forecast, purchaseOf, type Room, type Target } from './forecast.ts';
import { footprintInForce, groupCost, hourlyOf, inMarket, type PricedNode, runningNodes } from './group-cost.ts';
import { type Prices, withPrices } from './prices.ts';

/** What a preview has seen. Without a plan, the group is being deleted. */
export interface Sight {
  /** The group as the request wants it, and as it is. */
  record: GroupRecord;
  current?: GroupRecord;
  plan?: Plan;
  /** Of each of the plan's units. */
  sizes: number[];
  live: LiveUnit[];
  instances: Instance[];
}

/** Looks up the prices that a plan is likely to need, so that this can overlap with the planning. */
export async function fetchPricesAhead(aws: Aws, spec: Spec): Promise<void> {
  const footprint = footprintOfSpec(spec);
  await withPrices(aws, 'brief', (prices) => maxHourly(footprint, prices));
}

/** Only for a group that aims at a resource group. The plan has checked that a named reservation has room. */
async function roomsFor(aws: Aws, { units, capacity }: Plan): Promise<Room[]> {
  const group = units[0] && purchaseOf(units[0]).resourceGroup;
  const members = group && (capacity.reservationGroup?.reservations ?? (await listMembers(aws, group)));
  if (!members || members.length === 0) return [];
  const active = await cached(aws, 'active reservations', LIFETIMES.changing, () => listReservations(aws, ['active']));
  return active.filter((one) => isPoolable(one) && members.some(({ id }) => id === one.id));
}

const termsOf = (unit: Unit, { weights, platform, tenancy }: Footprint) => [
  purchaseOf(unit),
  weights,
  platform,
  tenancy,
];

function targetsOf(
  { plan, sizes, live }: Sight & { plan: Plan },
  nodes: Map<string | undefined, PricedNode>,
  isAlike: (unit: Unit) => boolean,
): Target[] {
  const { ids = [], names = [] } = plan.pins.zones ?? {};
  return plan.units.map((unit, index) => {
    const members = isAlike(unit) ? live.filter(({ key }) => key === unit.key).flatMap(runningIn) : [];
    return {
      unit,
      size: sizes[index] ?? 0,
      zoneIds: unit.zones.flatMap((name) => ids[names.indexOf(name)] ?? []),
      running: members.flatMap(({ InstanceId }) => nodes.get(InstanceId) ?? []),
    };
  });
}

/** A pool's own warning says already that nodes spill, and only gains the price. */
function withSpillWarning(problems: Problem[], nodes: PricedNode[], prices: Prices): Problem[] {
  const spilled = inMarket(nodes, 'onDemand');
  if (spilled.length === 0) return problems;
  const hourly = stated(sum(spilled.map(prices.onDemand)));
  const price = hourly === null ? 'an unknown price' : `${dollars(hourly)} an hour at list prices`;
  const message = `${counted(spilled.length, 'node')} of ${nodes.length} would run On-Demand, for ${price}.`;
  const short = problems.find(({ code }) => code === 'PoolShort');
  if (short) return problems.map((one) => (one === short ? { ...one, message: `${one.message} ${message}` } : one));
  const advice = 'To wait for slots instead, set capacity.mode: reserved-only.';
  return [...problems, warning('SpillsToOnDemand', 'capacity.mode', `${message} ${advice}`)];
}

async function priced(aws: Aws, sight: Sight, problems: Problem[]): Promise<Pick<Preview, 'cost' | 'problems'>> {
  const { record, current = record, plan } = sight;
  const [nodes, inForce, rooms] = await Promise.all([
    runningNodes(aws, current, sight.instances),
    sight.instances.length > 0 ? loadPlan(aws.host, current, current.inventory.planId) : undefined,
    plan ? roomsFor(aws, plan) : [],
  ]);
  const before = [...nodes.values()];
  const earlier = footprintInForce(current, inForce);
  const later = plan
    ? holding(footprintOfPlan(plan, record.desired.spec), sum(sight.sizes))
    : { ...earlier, maxima: [] };
  const isAlike = (unit: Unit): boolean =>
    inForce?.units.some((old) => old.key === unit.key && isSame(termsOf(old, earlier), termsOf(unit, later))) ?? false;
  const targets = plan ? targetsOf({ ...sight, plan }, nodes, isAlike) : [];
  const maySpill = targets.map(({ unit }) => purchaseOf(unit)).some((one) => one.resourceGroup && !one.waitsForSlots);

  return withPrices(aws, 'brief', (prices) => {
    // A node with other volumes than the plan's is replaced.
    const after = forecast(targets, { before, rooms }, later, prices).map(({ volumes, ...node }) => node);
    const hourlyBefore = stated(hourlyOf(before, earlier, prices));
    return {
      cost: { ...groupCost(after, later, prices), hourlyBefore },
      problems: maySpill ? withSpillWarning(problems, after, prices) : problems,
    };
  });
}

/** The preview with its cost. What cannot be read leaves it without one. */
export async function withCost(aws: Aws, sight: Sight, preview: Preview): Promise<Preview> {
  return { ...preview, ...(await unlessFailed(priced(aws, sight, preview.problems))) };
}
