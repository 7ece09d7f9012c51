import type { Unit } from '../plan/types.ts';
import { sum } from '../spec/sum.ts';
import type { Footprint } from './footprint.ts';
import type { PricedNode } from './group-cost.ts';
import type { Prices } from './prices.ts';

/** One ASG or managed group as a plan would leave it. */
export interface Target {
  unit: Unit;
  size: number;
  zoneIds: string[];
  /** The nodes that stay, or whose successors will be like them. */
  running: PricedNode[];
}

/** Slots of one reservation that the group's new nodes may take. */
export interface Room {
  id: string;
  instanceType: string;
  zoneId: string;
  free: number;
}

/** How a unit buys its instances. */
export function purchaseOf(unit: Unit) {
  const { CapacityReservationSpecification: aim, InstanceMarketOptions } = unit.launchTemplate.LaunchTemplateData ?? {};
  const mix = unit.type === 'managed' ? undefined : unit.input.MixedInstancesPolicy?.InstancesDistribution;
  const isSpot = unit.type === 'managed' && unit.input.capacityType === 'SPOT';
  return {
    types: unit.instanceTypes,
    base: mix?.OnDemandBaseCapacity ?? 0,
    percentage: mix?.OnDemandPercentageAboveBaseCapacity ?? (isSpot ? 0 : 100),
    strategies: { onDemand: mix?.OnDemandAllocationStrategy, spot: mix?.SpotAllocationStrategy },
    reservation: aim?.CapacityReservationTarget?.CapacityReservationId,
    resourceGroup: aim?.CapacityReservationTarget?.CapacityReservationResourceGroupArn,
    waitsForSlots: aim?.CapacityReservationPreference === 'capacity-reservations-only',
    market: InstanceMarketOptions?.MarketType,
  };
}

const weightOf = (nodes: PricedNode[], { weights }: Footprint): number =>
  sum(nodes.map(({ instanceType }) => weights[instanceType] ?? 1));

const notSpot = (nodes: PricedNode[]): PricedNode[] => nodes.filter(({ market }) => market !== 'spot');

/** Auto Scaling rounds in favour of On-Demand. */
function onDemandShare({ unit, size }: Target): number {
  const { base, percentage } = purchaseOf(unit);
  return Math.min(size, base + Math.ceil((Math.max(0, size - base) * percentage) / 100));
}

/** A shrink keeps the mix, and is taken to spare the nodes in reservations. */
function staying(target: Target, footprint: Footprint): PricedNode[] {
  const nodes = target.running.toSorted((a, b) => Number(a.market === 'onDemand') - Number(b.market === 'onDemand'));
  const share = onDemandShare(target);
  for (;;) {
    const hasExcessOnDemand = weightOf(notSpot(nodes), footprint) > share;
    const victim = nodes.findLast(({ market }) => (market !== 'spot') === hasExcessOnDemand);
    if (!victim || weightOf(nodes, footprint) - weightOf([victim], footprint) < target.size) return nodes;
    nodes.splice(nodes.lastIndexOf(victim), 1);
  }
}

/** The first type, unless the strategy goes by price. Which Spot pools have capacity cannot be known. */
function firstChoice(target: Target, market: 'onDemand' | 'spot', footprint: Footprint, prices: Prices): PricedNode {
  const { types, strategies } = purchaseOf(target.unit);
  const { platform, tenancy } = footprint;
  const nodes = types.map((instanceType) => ({ instanceType, platform, tenancy, market, zoneIds: target.zoneIds }));
  const perUnit = (node: PricedNode) =>
    (market === 'spot' ? prices.spot(node, node.zoneIds) : prices.onDemand(node)) / weightOf([node], footprint);
  if (strategies[market] === 'lowest-price') nodes.sort((a, b) => perUnit(a) - perUnit(b));
  return nodes[0] as PricedNode;
}

/** Takes the slots that it uses out of `rooms`. */
function launched(
  target: Target,
  kept: PricedNode[],
  rooms: Room[],
  footprint: Footprint,
  prices: Prices,
): PricedNode[] {
  const { types, reservation, waitsForSlots } = purchaseOf(target.unit);
  const nodes: PricedNode[] = [];
  let lacking = target.size - weightOf(kept, footprint);
  const launch = (node: PricedNode): number => {
    nodes.push(node);
    lacking -= weightOf([node], footprint);
    return weightOf([node], footprint);
  };

  const onDemand = firstChoice(target, 'onDemand', footprint, prices);
  // A launch that may spill never tries another type for the sake of its reservation.
  const usable = waitsForSlots ? types : [onDemand.instanceType];
  const fitting = rooms.filter((room) => usable.includes(room.instanceType) && target.zoneIds.includes(room.zoneId));
  for (let due = onDemandShare(target) - weightOf(notSpot(kept), footprint); due > 0 && lacking > 0; ) {
    const room = fitting.find(({ free }) => free > 0);
    if (room) room.free--;
    else if (waitsForSlots) return nodes;
    const market = footprint.isPrepaid ? 'prepaid' : room || reservation ? 'reserved' : 'onDemand';
    due -= launch({ ...onDemand, instanceType: room?.instanceType ?? onDemand.instanceType, market });
  }
  const spot = lacking > 0 && firstChoice(target, 'spot', footprint, prices);
  while (spot && lacking > 0) launch(spot);
  return nodes;
}

/** The nodes that a group will have. The slots of those among `before` that go are free for their successors. */
export function forecast(
  targets: Target[],
  { before, rooms }: { before: PricedNode[]; rooms: Room[] },
  footprint: Footprint,
  prices: Prices,
): PricedNode[] {
  const kept = targets.map((target) => staying(target, footprint));
  const held = (nodes: PricedNode[], id: string) => nodes.filter(({ reservationId }) => reservationId === id).length;
  const left = rooms.map((room) => ({ ...room, free: room.free + held(before, room.id) - held(kept.flat(), room.id) }));
  return targets.flatMap((target, index) => {
    const own = kept[index] ?? [];
    return [...own, ...launched(target, own, left, footprint, prices)];
  });
}
