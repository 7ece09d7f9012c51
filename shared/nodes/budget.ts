import { resolveCount, tenthOf } from '../spec/policy.ts';
import { sum } from '../spec/sum.ts';
import type { Disruption, Ledger, SizeTarget } from '../store/ledger.ts';
import { followAutoscaler, isEnding, isTerminated } from './ledger.ts';
import type { Goal, Observed, ObservedNode, ObservedUnit } from './model.ts';
import { exceeds, isUsable, nodesOf, weightOf } from './model.ts';
import { spread, zonesAtSize } from './sizes.ts';

/** A unit with its share of the budget. Its `nodes` are without those that are ending. */
export interface BudgetedUnit extends ObservedUnit {
  bounds?: Goal['planned'][string];
  isLeaving: boolean;
  /** An instance may or may not have been terminated, and may have taken pods since. */
  hasDoubt: boolean;
  target: SizeTarget;
  /** Without work, an ASG may run above its desired size, as for a Spot rebalance. That is its own affair. */
  hasWork: boolean;
  /** The size that it is to have for now, and what it may add to that for a roll. */
  base: number;
  surge: number;
  /** How far it may go below that. */
  unavailable: number;
  /** It has nodes to replace, and its zone has no slot for a new one until an old one has gone. */
  isZoneFull?: boolean;
}

/** The whole group at one moment, with the one budget that all its disruptions share. */
export interface Budget {
  goal: Goal;
  ledger: Ledger;
  now: number;
  units: BudgetedUnit[];
  wanted: number;
  /** How far a roll may go below the wanted size. */
  unavailable: number;
  /** There is room for a new node before an old one has gone. */
  launchesFirst: boolean;
  /** Leaving units hold reservation slots that their successors need. */
  lacksSlots: boolean;
}

/** Others ask for these disruptions. The rest follow from the plan, and lapse with it. */
export const isRequested = (disruption?: Disruption): disruption is Disruption =>
  ['unusable', 'rebalance', 'operator', 'retirement'].includes(disruption?.reason ?? '');

export const isOld = ({ goal, ledger }: Pick<Budget, 'goal' | 'ledger'>, node: ObservedNode): boolean =>
  goal.mode === 'converge' && (node.outdated || isRequested(ledger.disruptions[node.instanceId]));

export function countByZone(nodes: { zone: string }[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { zone } of nodes) counts[zone] = (counts[zone] ?? 0) + 1;
  return counts;
}

/** Sets a unit beside the ledger. A read that is older than the ledger leaves it `unsettled`, and moves no target. */
function track(goal: Goal, unit: ObservedUnit, ledger: Ledger, now: number): BudgetedUnit {
  const bounds = goal.planned[unit.name];
  const isLeaving = goal.leaving.includes(unit.name);
  const { desired, max } = unit.size;
  const nodes = unit.nodes.filter(({ instanceId }) => !isEnding(ledger, instanceId, now));
  const stored = ledger.sizes[unit.name];
  const known = stored ?? { wanted: isLeaving ? 0 : desired, standing: desired, seen: desired };
  const isFresh = unit.state === 'steady' && nodes.length === unit.nodes.length;
  const followed = isFresh ? followAutoscaler(known, desired, now) : undefined;
  const most = Math.max(known.wanted, bounds?.max ?? Infinity);
  // While a reservation ends, EKS and the pipeline lower the size, and neither speaks for the user.
  const wanted = followed && goal.mode !== 'vacate' ? Math.min(followed.wanted, most) : known.wanted;
  const target = { ...(followed ?? known), wanted };

  const hasOld = nodes.some((node) => isOld({ goal, ledger }, node));
  const rolls = bounds && (hasOld || (goal.mode === 'converge' && unit.needsUpdate));
  if (rolls && followed && !bounds.hasMixedWeights) target.zones ??= countByZone(nodes);
  const lowersMax = bounds && max > Math.max(bounds.max, desired);
  const hasWork = Boolean(stored || rolls || lowersMax || isLeaving || goal.mode === 'vacate');
  const state = unit.state === 'steady' && !followed ? 'unsettled' : unit.state;
  const hasDoubt = unit.nodes.some(
    ({ instanceId }) =>
      ledger.disruptions[instanceId]?.phase === 'terminating' && isTerminated(ledger, instanceId, now),
  );
  return {
    ...unit,
    nodes,
    state,
    hasDoubt,
    bounds,
    isLeaving,
    target,
    hasWork,
    base: desired,
    surge: 0,
    unavailable: 0,
  };
}

/** What the autoscaler adds to a unit that is being replaced, its successor must hold. */
function passOnGrowth(units: BudgetedUnit[]): void {
  for (const { key, target } of units.filter((unit) => unit.isLeaving && unit.target.wanted > 0)) {
    const planned = units.filter(({ bounds }) => bounds);
    const heirs = planned.some((unit) => unit.key === key) ? planned.filter((unit) => unit.key === key) : planned;
    const bounds = heirs.map((heir) => ({ min: 0, max: Math.max(heir.target.wanted, heir.bounds?.max ?? 0) }));
    const held = heirs.map((heir) => heir.target.wanted);
    const total = Math.min(sum(held) + target.wanted, sum(bounds.map(({ max }) => max)));
    for (const [index, wanted] of spread(total, bounds, held).entries()) {
      const heir = heirs[index] as BudgetedUnit;
      Object.assign(heir.target, { wanted });
      heir.hasWork = true;
    }
    target.wanted = 0;
  }
}

/** In zones of this many nodes, one more or less is not worth a further round of launches. */
const LARGE_ZONE = 10;

/** The nodes that a roll is to leave in each zone. An ASG gives the odd nodes of a large group to the zones that it likes. */
export function zonesToKeep({ target }: BudgetedUnit): Record<string, number> | undefined {
  const zones = target.zones && zonesAtSize(target.zones, target.wanted);
  const counts = Object.values(zones ?? {});
  return new Set(counts).size > 1 && Math.min(...counts) >= LARGE_ZONE ? undefined : zones;
}

/** The nodes beyond what their zones keep, less those of the wanted size that may be in any zone. */
function countMisplaced(nodes: ObservedNode[], zones: Record<string, number>, wanted: number): number {
  const beyond = Object.entries(countByZone(nodes)).map(([zone, count]) => Math.max(0, count - (zones[zone] ?? 0)));
  return Math.max(0, sum(beyond) - (wanted - sum(Object.values(zones))));
}

/**
 * The desired size that a unit with these nodes should have. A new node that the ASG has put into another zone than the
 * old one's keeps the surge up while a launch is to come, since that goes into the emptiest zone. It then goes as surplus.
 */
export function sizeFor(
  budget: Budget,
  unit: BudgetedUnit,
  nodes: ObservedNode[],
  willLaunch = nodes.length < unit.size.desired,
): number {
  const zones = zonesToKeep(unit);
  const current = nodes.filter((node) => !isOld(budget, node));
  const old = weightOf(nodes) - weightOf(current);
  const keepsZones = zones && (old > 0 || (willLaunch && !unit.cannotLaunch));
  return unit.base + Math.min(unit.surge, old + (keepsZones ? countMisplaced(current, zones, unit.target.wanted) : 0));
}

/** A halt gives the surge back, and neither shrinks nor grows any further. */
function haltedSize({ keepsSurplus }: Goal, { size, nodes, target }: BudgetedUnit): number {
  const present = Math.max(size.desired, weightOf(nodes));
  if (keepsSurplus) return exceeds(nodes, size.desired) ? present : size.desired;
  return Math.min(present, Math.max(target.wanted, target.standing));
}

/** A drain that ends sooner is not worth a change of size. */
const SLOW_DRAIN_MS = 10_000;

/**
 * One node until the change has made one that works. Then a tenth, and as many more once old ones are slow to drain. A
 * surge that is held stays, since only the launch that follows a termination is sure to go into that node's zone.
 */
function defaultSurge(budget: Pick<Budget, 'goal' | 'ledger' | 'now'>, units: BudgetedUnit[], wanted: number): number {
  const { goal, ledger, now } = budget;
  const nodes = nodesOf(units);
  if (!nodes.some((node) => isUsable(node) && !isOld(budget, node))) return 1;
  const slow = nodes.filter(({ instanceId, drain }) => {
    const { phase, since = now } = ledger.disruptions[instanceId] ?? {};
    return phase === 'draining' && now - since >= SLOW_DRAIN_MS && drain?.remaining !== 0;
  });
  const tenth = tenthOf(wanted);
  const held = sum(units.map(({ size }) => size.desired)) - wanted;
  // Under when-empty no node drains, and what is held is the other zones' surge.
  const most = goal.policy.waitsForEmpty ? tenth : 2 * tenth;
  return Math.min(Math.max(tenth + weightOf(slow), held), most, goal.room ?? Infinity);
}

/** How far the successors of a stepwise replacement run ahead. At the default pace, one node proves the change first. */
function stepOf({ policy, batch, room = Infinity }: Goal, units: BudgetedUnit[]): number {
  if (policy.maxSurge === 0) return 0;
  const isProven = units.some(({ bounds, nodes }) => bounds && nodes.some(isUsable));
  return policy.hasDefaultPace && !isProven ? 1 : Math.min(batch, room);
}

/** The slots of a unit's zone that no leaving unit holds. With too few for its size, only a launch can tell. */
function roomInZone({ bounds, key, target }: BudgetedUnit, leaving: ObservedUnit[]): number {
  if (!bounds?.zone) return Infinity;
  const { name, slots } = bounds.zone;
  const ending = leaving.flatMap((unit) => (unit.key === key ? unit.shuttingDown : []));
  return Math.max(slots, target.wanted) - (countByZone(nodesOf(leaving))[name] ?? 0) - ending.length;
}

/** Shares out the slots that the group can fill and its surge. Units that hold some of the surge keep it first. */
export function budgetFor(goal: Goal, observed: Observed, ledger: Ledger, now: number): Budget {
  const { mode, policy } = goal;
  const units = observed.units.flatMap((unit) => (unit.state === 'deleting' ? [] : track(goal, unit, ledger, now)));
  passOnGrowth(units);
  const wanted = mode === 'vacate' ? 0 : sum(units.map(({ bounds, target }) => (bounds ? target.wanted : 0)));
  const leaving = observed.units.filter(({ name }) => goal.leaving.includes(name));
  const heldByLeaving = sum(leaving.map(({ nodes, shuttingDown }) => nodes.length + shuttingDown.length));
  // A stepwise replacement has no surge but its step. So a successor's node that is to go counts as a leaving one does.
  const isInSteps = mode === 'converge' && goal.isStepwise && heldByLeaving > 0;
  const outgoing = ({ bounds, nodes }: BudgetedUnit) =>
    isInSteps && bounds ? weightOf(nodes.filter(({ instanceId }) => isRequested(ledger.disruptions[instanceId]))) : 0;
  const staying = (unit: BudgetedUnit) => Math.min(unit.target.wanted, weightOf(unit.nodes) - outgoing(unit));
  const slotsHeld = heldByLeaving + sum(units.map(outgoing));
  // A held upgrade leaves only what the nodes that others have asked for need, and those in hand.
  const weightWhere = (test: (known?: Disruption) => boolean) =>
    weightOf(nodesOf(units).filter(({ instanceId }) => test(ledger.disruptions[instanceId])));
  const mostAdded = goal.hold ? weightWhere(isRequested) : Infinity;
  const mostMissing = goal.hold ? weightWhere((known) => known?.phase === 'draining' || isRequested(known)) : Infinity;
  const step = Math.min(stepOf(goal, units), goal.isPaused ? weightWhere(isRequested) : mostAdded);
  const slots = Math.min(goal.slots ?? Infinity, goal.isStepwise && slotsHeld > 0 ? wanted + step : Infinity);
  // The slots were counted once, when nodes that were ending may have held some. With too few, only a launch can tell.
  const slotsLeft = slotsHeld > 0 ? Math.max(0, Math.max(slots, wanted) - slotsHeld) : Infinity;
  let slotsFree = slotsLeft - sum(units.map((unit) => (unit.bounds ? staying(unit) : 0)));

  // Percentages round as a Deployment's do. An allowance smaller than a node would never let that node go.
  const heaviest = Math.max(1, ...nodesOf(units).map(({ weight }) => weight));
  const asked = policy.hasDefaultPace
    ? defaultSurge(
        { goal, ledger, now },
        units.filter(({ bounds }) => bounds),
        wanted,
      )
    : resolveCount(policy.maxSurge ?? 1, wanted, Math.ceil);
  const room = Math.min(asked, slots - slotsHeld - wanted);
  let surge = room > 0 ? Math.max(room, heaviest) : 0;
  const mayStep = goal.isStepwise && policy.maxSurge !== 0 && (goal.slots ?? Infinity) > wanted;
  const launchesFirst = surge > 0 || (slotsHeld > 0 && (slots > wanted || Boolean(mayStep)));
  surge = Math.min(surge, mostAdded);
  const lacksZoneSlots = (unit: BudgetedUnit) => roomInZone(unit, leaving) < unit.target.wanted;
  for (const unit of units)
    unit.isZoneFull =
      (unit.bounds?.zone?.slots ?? Infinity) <= unit.target.wanted &&
      (lacksZoneSlots(unit) || unit.nodes.some((node) => isOld({ goal, ledger }, node)));
  const allowed = resolveCount(policy.maxUnavailable ?? 0, wanted, Math.floor);
  const unavailableWhere = (isFull = false) =>
    Math.min(Math.max(allowed, launchesFirst && !isFull ? 0 : heaviest), mostMissing);
  const budget = {
    goal,
    ledger,
    now,
    units,
    wanted,
    unavailable: unavailableWhere(units.some(({ isZoneFull }) => isZoneFull)),
    launchesFirst,
    lacksSlots: slotsLeft < wanted || units.some(lacksZoneSlots),
  };

  const holdsSurge = ({ size, target }: BudgetedUnit) =>
    Number(size.desired > Math.max(target.wanted, target.standing));
  for (const unit of units.toSorted((a, b) => outgoing(b) - outgoing(a) || holdsSurge(b) - holdsSurge(a))) {
    unit.unavailable = unavailableWhere(unit.isZoneFull);
    if (unit.isLeaving || mode === 'vacate') unit.base = 0;
    else if (mode === 'halt') unit.base = unit.bounds && unit.hasWork ? haltedSize(goal, unit) : unit.base;
    else {
      const running = staying(unit);
      const inZone = roomInZone(unit, leaving);
      unit.base = Math.min(unit.target.wanted, running + Math.max(0, Math.min(slotsFree, inZone - running)));
      const isNamed = ({ instanceId }: ObservedNode) => ledger.disruptions[instanceId]?.reason === 'operator';
      const isHeld = goal.hold && !unit.nodes.some(({ instanceId }) => isRequested(ledger.disruptions[instanceId]));
      // After the last old node, a surge is only up for the launch that gives its zone a node again.
      const isPaused = goal.isPaused && !unit.nodes.some(isNamed) && unit.nodes.some((node) => isOld(budget, node));
      unit.surge = isHeld || isPaused ? 0 : Math.min(surge, Math.max(0, inZone - unit.base));
      if (unit.bounds) slotsFree -= unit.base - running;
      // A zone whose jobs run for days must not keep the others waiting, unless slots are short.
      if (!policy.waitsForEmpty || goal.slots !== undefined) surge -= sizeFor(budget, unit, unit.nodes) - unit.base;
      unit.surge = Math.max(unit.surge, outgoing(unit));
    }
  }
  return budget;
}
