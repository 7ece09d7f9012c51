import type { Disruption } from '../store/ledger.ts';
import type { Budget, BudgetedUnit } from './budget.ts';
import { countByZone, isOld, isRequested, sizeFor, zonesToKeep } from './budget.ts';
import type { ObservedNode } from './model.ts';
import { isUsable, nodesOf, weightOf } from './model.ts';

export interface Candidate {
  node: ObservedNode;
  unit: BudgetedUnit;
  reason: Disruption['reason'];
  /** It is to be replaced within its unit. */
  rolls: boolean;
}

export const isInterrupted = ({ ledger }: Budget, { instanceId }: ObservedNode): boolean =>
  ledger.disruptions[instanceId]?.reason === 'interruption';

const serves = (budget: Budget, node: ObservedNode): boolean => isUsable(node) && !isInterrupted(budget, node);

/** As many as work, with those that were broken before, which nobody waits for. */
export const accountedFor = (nodes: ObservedNode[]): number =>
  weightOf(nodes.filter(({ health }) => health === 'usable' || health === 'broken'));

/** How far along a node is. Those in hand go first, so that a choice is made once. A halt chooses afresh. */
export function progressOf({ ledger, goal }: Budget, { instanceId }: ObservedNode): number {
  const { phase = 'pending', reason } = ledger.disruptions[instanceId] ?? {};
  if (phase === 'pending' || (goal.mode === 'halt' && reason !== 'shrink')) return 0;
  return phase === 'cordoned' ? 1 : 2;
}

const lowestFirst = (a: { costs: number[] }, b: { costs: number[] }): number =>
  a.costs.map((cost, index) => cost - (b.costs[index] ?? 0)).find((difference) => difference !== 0) ?? 0;

/** Of nodes in their order of leaving, those that are paid for anyway, and the last that make up the unit's mix of Spot. */
function worthKeeping(
  { base: size, onDemand: mix, nodes: all }: BudgetedUnit,
  inOrder: ObservedNode[],
): Set<ObservedNode> {
  const base = Math.min(size, mix?.base ?? size);
  const onDemand = base + Math.ceil(((size - base) * (mix?.percentage ?? 0)) / 100);
  const weightPaidAs = (purchase: string) => weightOf(all.filter((node) => node.purchase === purchase));
  const surplus = {
    'on-demand': weightPaidAs('on-demand') + weightPaidAs('reserved') - onDemand,
    spot: weightPaidAs('spot') - (size - onDemand),
    reserved: 0,
  };
  return new Set(
    inOrder.filter(({ purchase, weight }) => {
      if (!purchase) return false;
      surplus[purchase] -= weight;
      return surplus[purchase] < 0;
    }),
  );
}

/**
 * First those of a zone that has more than before its roll, then those that serve least and that nothing holds, and
 * those that the way they are paid for can spare. Then those with the fewest pods, from the fullest zone.
 */
function inOrderOfLeaving(budget: Budget, unit: BudgetedUnit, nodes: ObservedNode[]): ObservedNode[] {
  const before = budget.goal.mode === 'converge' ? zonesToKeep(unit) : undefined;
  // To end the successor of a node that AWS is taking would only have the ASG launch another.
  const isAtRisk = (node: ObservedNode) =>
    isInterrupted(budget, node) || budget.ledger.disruptions[node.instanceId]?.reason === 'at-risk';
  // The floor may hold a node that is not Ready, but never the surge that has yet to join.
  const isSpare = ({ health }: ObservedNode) => budget.goal.mode === 'halt' && health === 'unregistered';
  const inOtherZones = new Set(budget.goal.inOtherZones);
  const costsOf = (node: ObservedNode) => [
    isAtRisk(node) || isSpare(node) ? -1 : Number(serves(budget, node)),
    -progressOf(budget, node),
    // A roll's surplus is a node that the roll has launched.
    Number((before !== undefined && !node.isRecent) || inOtherZones.has(node.instanceId)),
    node.pods?.blocked.length ?? 0,
    node.pods?.remaining ?? 0,
    Number(!node.outdated),
  ];
  // With no counts to keep, the zones should run out of old nodes together.
  const left = countByZone(before || !nodes.every((node) => isOld(budget, node)) ? unit.nodes : nodes);
  const cheapestFirst = nodes.map((node) => ({ node, costs: costsOf(node) })).sort(lowestFirst);
  const withZones = cheapestFirst.map(({ node, costs }) => {
    const inZone = left[node.zone] ?? 0;
    left[node.zone] = inZone - 1;
    return { node, costs: [Number(inZone <= (before?.[node.zone] ?? 0)), ...costs, -inZone] };
  });
  const kept = worthKeeping(
    unit,
    withZones.sort(lowestFirst).map(({ node }) => node),
  );
  return withZones
    .map(({ node, costs }) => ({ node, costs: [...costs.slice(0, 5), Number(kept.has(node))] }))
    .sort(lowestFirst)
    .map(({ node }) => node);
}

/** The first of these nodes to leave that together weigh no more than `excess`. */
function surplusOf(budget: Budget, unit: BudgetedUnit, nodes: ObservedNode[], excess: number): ObservedNode[] {
  let left = excess;
  return (left > 0 ? inOrderOfLeaving(budget, unit, nodes) : []).filter(({ weight }) => {
    if (weight > left) return false;
    left -= weight;
    return true;
  });
}

/** In a unit that shrinks while it rolls, the new nodes that would be too many even with no old one left. */
function surplusOfRoll(budget: Budget, unit: BudgetedUnit): ObservedNode[] {
  if (unit.target.wanted >= unit.target.standing) return [];
  const current = unit.nodes.filter((node) => !isOld(budget, node));
  const excess = Math.min(weightOf(current) - unit.base, weightOf(unit.nodes) - sizeFor(budget, unit, unit.nodes));
  return surplusOf(budget, { ...unit, nodes: current }, current, excess);
}

/** All of a unit's nodes that should go. The surge is no surplus until no old node is left. */
export function candidatesIn(budget: Budget, unit: BudgetedUnit): Candidate[] {
  const candidates = (nodes: ObservedNode[], reason: Disruption['reason']) =>
    nodes.map((node) => {
      const known = budget.ledger.disruptions[node.instanceId];
      const rolls = reason === 'roll';
      const stays = known && (isInterrupted(budget, node) || ((rolls || budget.goal.isStepwise) && isRequested(known)));
      return { node, unit, rolls, reason: stays ? known.reason : reason };
    });
  if (budget.goal.mode === 'vacate') return candidates(unit.nodes, 'reservation-end');
  if (unit.isLeaving) return candidates(inOrderOfLeaving(budget, unit, unit.nodes), 'replace');
  if (!unit.hasWork || !unit.bounds) return [];
  const old = unit.nodes.filter((node) => isOld(budget, node));
  if (old.length > 0)
    return [
      ...candidates(inOrderOfLeaving(budget, unit, old), 'roll'),
      ...candidates(surplusOfRoll(budget, unit), 'shrink'),
    ];

  const excess = weightOf(unit.nodes) - sizeFor(budget, unit, unit.nodes);
  const onlyGrew = unit.target.wanted >= Math.max(unit.target.standing, unit.size.desired);
  // Such a surplus is the ASG's own, as for a Spot rebalance. It would launch again each one that was ended.
  const hasProtected = unit.name in budget.ledger.protections || unit.nodes.some(({ isProtected }) => isProtected);
  if (onlyGrew && !unit.bounds.hasMixedWeights && !hasProtected) return [];
  // Growth that a heavy node overshoots takes none of the light ones that were serving. They stay, protected.
  const keepsServing = onlyGrew && unit.bounds.hasMixedWeights;
  const eligible = unit.nodes.filter(({ isRecent, outdated }) => isRecent || outdated || !keepsServing);
  return candidates(surplusOf(budget, unit, eligible, excess), 'shrink');
}

/** Counts what is left as nodes are taken. An unusable node goes no faster than if it were serving. */
function capacityOf(budget: Budget, nodes: ObservedNode[], mayBeTaken: Set<ObservedNode>) {
  // A reboot may bring it back at any moment, or has already.
  const isComingBack = (node: ObservedNode) =>
    mayBeTaken.has(node) && budget.ledger.disruptions[node.instanceId]?.phase === 'rebooting';
  const mayServe = (node: ObservedNode) => serves(budget, node) || node.health === 'unusable' || isComingBack(node);
  let serving = weightOf(nodes.filter((node) => serves(budget, node)));
  let perhapsServing = weightOf(nodes.filter(mayServe));
  return {
    keeps: (floor: number, node: ObservedNode): boolean =>
      !mayServe(node) || (serves(budget, node) ? serving : perhapsServing) - node.weight >= floor,
    take(node: ObservedNode): void {
      if (serves(budget, node)) serving -= node.weight;
      if (mayServe(node)) perhapsServing -= node.weight;
    },
  };
}

/** What the planned units lack of the group's size. */
export const successorsLack = ({ units, wanted }: Budget): number =>
  wanted - accountedFor(nodesOf(units.filter(({ bounds }) => bounds)));

/** The candidates that can go together without taking the group, or a unit that rolls, below its floor. */
export function withinFloor(budget: Budget, candidates: Candidate[]): Candidate[] {
  const { units, wanted, unavailable, lacksSlots, goal } = budget;
  const mayBeTaken = new Set(candidates.map(({ node }) => node));
  const ofGroup = capacityOf(budget, nodesOf(units), mayBeTaken);
  const ofUnits = new Map(units.map((unit) => [unit, capacityOf(budget, unit.nodes, mayBeTaken)]));
  // Nodes that the rebalancer takes back must go even though none can launch in their place.
  const isTakenBack = (goal.slots ?? Infinity) <= wanted && candidates.some(({ reason }) => reason === 'rebalance');
  // Nobody waits for a broken node that stays. One that goes is among the unavailable, like any other.
  const brokenIn = (nodes: ObservedNode[]) =>
    weightOf(nodes.filter((node) => node.health === 'broken' && !mayBeTaken.has(node)));
  const rollFloor = (size: number, nodes: ObservedNode[]) =>
    (isTakenBack ? Math.min(size, weightOf(nodes)) : size) - brokenIn(nodes);
  const groupRollFloor = rollFloor(wanted, nodesOf(units)) - unavailable;
  const unitFloors = new Map(units.map((unit) => [unit, rollFloor(unit.base, unit.nodes) - unit.unavailable]));
  // All else adds before it removes, and leaves a leaving unit alone until its successors work, unless they need its slots.
  // A shrink may not keep a broken node at the cost of one that serves.
  const floor = wanted - Math.max(0, brokenIn(nodesOf(units)) - (goal.shrink ?? 0)) - (lacksSlots ? unavailable : 0);
  const lack = successorsLack(budget);
  const inOtherZones = new Set(goal.inOtherZones);
  // What one zone has launched ahead does not stand in for the nodes of another, which needs their slots.
  const zones = units.flatMap(({ bounds, target, nodes, unavailable }) => {
    if (!lacksSlots || !bounds?.zone) return [];
    const inZone = nodesOf(units).filter(({ zone }) => zone === bounds.zone?.name);
    const least = target.wanted - brokenIn(nodes) - unavailable;
    return { name: bounds.zone.name, capacity: capacityOf(budget, inZone, mayBeTaken), least };
  });

  const inHandFirst = candidates.toSorted((a, b) => progressOf(budget, b.node) - progressOf(budget, a.node));
  return inHandFirst.filter(({ node, unit, rolls }) => {
    const ofUnit = ofUnits.get(unit) ?? ofGroup;
    // A node that has failed may use another unit's surge, or each unit would wait for the other.
    const keepsUnit = !serves(budget, node) || ofUnit.keeps(unitFloors.get(unit) ?? Infinity, node);
    const zone = zones.find(({ name }) => name === node.zone);
    const freesNoSlot = lacksSlots && inOtherZones.has(node.instanceId);
    const mayReplace =
      (freesNoSlot ? lack <= 0 : lacksSlots || lack <= unit.unavailable) || node.health === 'unregistered';
    const mayLeave = mayReplace && (!zone || zone.capacity.keeps(zone.least, node));
    const mayGo = rolls
      ? ofGroup.keeps(groupRollFloor, node) && keepsUnit
      : ofGroup.keeps(floor, node) && (!unit.isLeaving || mayLeave);
    if (mayGo) for (const capacity of [ofGroup, ofUnit, zone?.capacity]) capacity?.take(node);
    return mayGo;
  });
}
