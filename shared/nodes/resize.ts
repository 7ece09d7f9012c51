import type { Ledger } from '../store/ledger.ts';
import type { Budget, BudgetedUnit } from './budget.ts';
import { countByZone, isOld, sizeFor, zonesToKeep } from './budget.ts';
import { isResizeUnsure, resized } from './ledger.ts';
import type { ObservedNode, UnitAction } from './model.ts';
import { exceeds, idsOf, weightOf } from './model.ts';

/** What `decide` has found for one unit. */
export interface UnitWork {
  /** Drained, and within the floor. */
  emptied: ObservedNode[];
  /** More nodes are to go than those. */
  hasMore: boolean;
}

export const isProtected = ({ protections }: Ledger, unit: string): boolean =>
  unit in protections && !protections[unit]?.liftedAt;

/** Terminations, then a new desired size. That never falls past a node that is there, so the ASG has no victim to choose. */
function sizeActions(budget: Budget, unit: BudgetedUnit, emptied: ObservedNode[]) {
  const { name, isLeaving } = unit;
  const actions: UnitAction[] = [];
  let { desired } = unit.size;
  let staying = unit.nodes;
  // A launch that the read does not show yet may have gone into another zone, and then the surge is still needed.
  const zones = Object.entries(zonesToKeep(unit) ?? {});
  const awaitsZone = zones.length > 1 && weightOf(unit.nodes) < desired && !unit.cannotLaunch;
  for (const node of emptied) {
    const rest = staying.filter((other) => other !== node);
    const decrement = desired - node.weight >= sizeFor(budget, unit, rest, isOld(budget, node)) ? node.weight : 0;
    if (decrement && awaitsZone && isOld(budget, node)) continue;
    // With weights, the last nodes of a leaving unit may weigh more than its size. They go with the unit.
    if (isLeaving && !decrement && weightOf(rest) < desired) continue;
    actions.push({ type: 'terminate', unit: name, instanceId: node.instanceId, decrement });
    desired -= decrement;
    staying = rest;
  }

  const due = sizeFor(budget, unit, staying, staying.length < desired);
  const holdsNodes = staying.some((node) => isOld(budget, node)) || exceeds(staying, due);
  // After a cut, the ASG might end the launch that gives a zone its node back: only those in service can be protected.
  const inZone = countByZone(staying.filter(({ inService }) => inService));
  const lacksZone = awaitsZone && zones.some(([zone, count]) => (inZone[zone] ?? 0) < count);
  const least = Math.max(due, holdsNodes ? weightOf(staying) : 0, lacksZone ? unit.base + unit.surge : 0);
  // A unit with no node gets its new version first, and launches nothing that would only be replaced.
  const mayGrow = actions.length === 0 && !(unit.needsUpdate && staying.length === 0);
  const to = !isLeaving && desired > least ? least : mayGrow ? Math.max(desired, due) : desired;
  if (to !== desired) actions.push({ type: to > desired ? 'grow' : 'cut', unit: name, desired: to });
  return { actions, to, holdsNodes };
}

/** Bounds widen before a change of size needs them, and come to the plan's once the last node has gone. */
function withBounds(budget: Budget, unit: BudgetedUnit, { emptied, hasMore }: UnitWork) {
  const { name, size, bounds, isManaged, isLeaving } = unit;
  const { actions, to, holdsNodes } = sizeActions(budget, unit, emptied);
  const planned = bounds && budget.goal.mode !== 'vacate' ? bounds : size;
  const final = { min: Math.min(planned.min, to), max: Math.max(planned.max, to) };
  const meanwhile = { min: Math.min(size.min, to < size.desired ? unit.base : to), max: Math.max(size.max, final.max) };
  const { min, max } = actions.length === 0 && !hasMore ? final : meanwhile;
  const before: UnitAction[] = min === size.min && max === size.max ? [] : [{ type: 'bound', unit: name, min, max }];
  // EKS takes some seconds to apply new bounds.
  if (isManaged && !isLeaving && before.length > 0)
    return { actions: before, to: size.desired, lowers: max < size.max };

  const isLast = !isManaged && !holdsNodes && to < size.desired && final.max < max;
  const after: UnitAction[] = isLast ? [{ type: 'bound', unit: name, min, max: final.max }] : [];
  return { actions: [...before, ...actions, ...after], to, lowers: to < size.desired || max < size.max };
}

/** Turns the pipeline's scale-in protection on or off, and notes that in `ledger`. What others have protected stays so. */
export function setProtection({ name, nodes }: BudgetedUnit, isOn: boolean, ledger: Ledger, now: number): UnitAction[] {
  const known = ledger.protections[name];
  const wasOn = isProtected(ledger, name);
  const others = known?.others ?? idsOf(nodes.filter((node) => node.isProtected));
  const own = nodes.filter(({ inService, instanceId }) => inService && !others.includes(instanceId));
  // A read may still show the protection that was lifted a moment ago.
  const instanceIds = idsOf(isOn && wasOn ? own.filter((node) => !node.isProtected) : own);
  if (isOn ? instanceIds.length === 0 : !wasOn) return [];
  ledger.protections[name] = { others, liftedAt: isOn ? undefined : now };
  return [{ type: isOn ? 'protect' : 'unprotect', unit: name, instanceIds }];
}

/**
 * A unit's next change of size, which it enters in `ledger`. Reads may be stale, and with mixed weights any launch may
 * overshoot. So from the first step that could leave the ASG above its desired size, its instances are protected.
 */
export function resize(
  budget: Budget,
  unit: BudgetedUnit,
  work: UnitWork,
  ledger: Ledger,
): { actions: UnitAction[]; isSized: boolean } {
  const { name, nodes, size, target } = unit;
  const { now } = budget;
  const { actions, to, lowers } = withBounds(budget, unit, work);
  // A read from before the fall need not hold a surplus node that had only just launched.
  const isMark = (node: ObservedNode) => node.health !== 'unregistered' || isOld(budget, node) || unit.isLeaving;
  const isUnmarked =
    to < size.desired
      ? actions.some(({ type }) => type === 'cut') || !work.emptied.some(isMark)
      : weightOf(nodes) >= to;
  if (to !== size.desired)
    ledger.sizes[name] = {
      ...target,
      resize: { ...resized(target, size.desired, to, now), isUnanswered: true, isUnmarked: isUnmarked || undefined },
    };
  // Where no node can launch first, growth may fill the place of one that a replacement has ended.
  const refills =
    (to > size.desired && !budget.launchesFirst) || actions.some((one) => one.type === 'terminate' && !one.decrement);
  if (unit.isManaged && refills) ledger.sizes[name] = { ...target, ...ledger.sizes[name], refilledAt: now };
  for (const action of actions.filter((one) => one.type === 'terminate')) {
    ledger.disruptions[action.instanceId] = {
      reason: 'roll',
      ...ledger.disruptions[action.instanceId],
      phase: 'terminating',
      since: now,
    };
  }

  // A read that shows an instance as launching may be older than its protection, which could then not be lifted.
  const mayHideProtection = isProtected(ledger, name) && nodes.some(({ inService }) => !inService);
  const isBusy = actions.length > 0 || work.hasMore || mayHideProtection;
  const mayOvershoot =
    Boolean(unit.bounds?.hasMixedWeights) && unit.hasWork && (isBusy || weightOf(nodes) < size.desired);
  const needsProtection =
    lowers ||
    mayOvershoot ||
    (isProtected(ledger, name) && (isBusy || isResizeUnsure(target, now) || exceeds(nodes, size.desired)));
  const staying = { ...unit, nodes: needsProtection ? nodes.filter((node) => !work.emptied.includes(node)) : nodes };
  return {
    actions: [...setProtection(staying, needsProtection, ledger, now), ...actions],
    isSized: !isBusy && !isResizeUnsure(target, now) && (!mayOvershoot || Boolean(unit.cannotLaunch)),
  };
}
