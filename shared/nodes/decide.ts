import { tenthOf } from '../spec/policy.ts';
import type { Disruption, Ledger } from '../store/ledger.ts';
import { isHealers } from '../store/ledger.ts';
import type { Budget, BudgetedUnit } from './budget.ts';
import { budgetFor, isOld, isRequested } from './budget.ts';
import type { Candidate } from './candidates.ts';
import { accountedFor, candidatesIn, isInterrupted, progressOf, successorsLack, withinFloor } from './candidates.ts';
import { decideHealing, releases } from './heal.ts';
import { isShrinking, isUpgraded, restSizes, takesSurplus } from './hold.ts';
import { isTerminated, READ_LAG_MS, staleReadGuard } from './ledger.ts';
import type { Action, Decision, Goal, Observed, ObservedNode } from './model.ts';
import { idsOf, isUsable, listedIn, nodesOf, weightOf } from './model.ts';
import { stepReboot } from './reboot.ts';
import { isProtected, resize, setProtection } from './resize.ts';

/** These keep a task within its time-out, and the ledger within its item. */
const MOST_DRAINED_PER_POLL = 200;
const MOST_CORDONED = 1000;
/** A request that is given up or paused does not wait another whole time-out on a budget. */
const HALT_DRAIN_MS = 120_000;

const evictsPods = ({ policy, mode, force }: Goal): boolean =>
  !policy.waitsForEmpty || mode === 'vacate' || Boolean(force);

const isStuck = ({ ledger, now }: Budget, { instanceId, drain }: ObservedNode): boolean =>
  Boolean(drain?.blocked.length) && now - (ledger.disruptions[instanceId]?.since ?? now) > HALT_DRAIN_MS;

/** What goes on in a paused group. A node that a budget holds is given back. */
function isInHand(budget: Budget, { node }: Candidate): boolean {
  const { reason, phase } = budget.ledger.disruptions[node.instanceId] ?? {};
  return reason === 'operator' || (phase === 'draining' && reason !== 'reboot' && !isStuck(budget, node));
}

/** What goes on while an automatic upgrade is held: what others have asked for, the nodes in hand, and any surplus. */
function unheld(budget: Budget, candidates: Candidate[]): Candidate[] {
  if (isShrinking(budget)) return candidates;
  const surplus = takesSurplus(budget) && evictsPods(budget.goal) ? withinFloor(budget, candidates) : [];
  return candidates.filter((one) => !isUpgraded(budget, one) || isInHand(budget, one) || surplus.includes(one));
}

function isOverdue(budget: Budget, node: ObservedNode): boolean {
  const { ledger, goal, now } = budget;
  const { phase, since = now } = ledger.disruptions[node.instanceId] ?? {};
  const isGivenUp = goal.mode === 'halt' && isStuck(budget, node);
  return phase === 'draining' && (isGivenUp || now - since > goal.policy.drainSeconds * 1000);
}

export const isForced = ({ force, forcesNamed }: Goal, reason?: Disruption['reason']): boolean =>
  Boolean(force || (forcesNamed && (reason === 'operator' || reason === 'reboot')));

/** Force passes a pod that may not be evicted at once, and one that is slow to end at the drain's time-out. */
function isEmpty(budget: Budget, node: ObservedNode): boolean {
  if (!node.drain) return false;
  const { remaining, blocked } = node.drain;
  const { reason } = budget.ledger.disruptions[node.instanceId] ?? {};
  return (
    remaining === 0 || (isForced(budget.goal, reason) && (remaining === blocked.length || isOverdue(budget, node)))
  );
}

/** Pods are counted once, when there is a choice among serving nodes. After that the ledger remembers it. */
function uncounted(budget: Budget, candidates: Candidate[]): ObservedNode[] {
  const open = candidates.filter(
    ({ node, reason, unit }) => reason === 'shrink' && unit.base > 0 && isUsable(node) && !progressOf(budget, node),
  );
  return nodesOf([...new Set(open.map(({ unit }) => unit))]).filter(({ pods }) => !pods);
}

/** The candidates that may go now, and those that take no new pods. Under when-empty these differ. */
function choose(budget: Budget, candidates: Candidate[]): { going: Candidate[]; cordoned: Candidate[] } {
  const { goal, units } = budget;
  const takesTurns = ({ rolls, unit }: Candidate) => rolls || Boolean(goal.isStepwise && unit.isLeaving);
  const isAvailable = (one: Candidate) =>
    goal.mode === 'halt'
      ? !(one.node.drain ?? one.node.pods)?.remaining
      : !takesTurns(one) || one.reason === 'operator' || isEmpty(budget, one.node);
  const going = withinFloor(budget, evictsPods(goal) ? candidates : candidates.filter(isAvailable));
  // Old nodes stop taking pods only when a new one has shown that there is somewhere else to go, or none can launch first.
  const isSurgeOld = ({ nodes, base, surge }: BudgetedUnit) =>
    surge > 0 && weightOf(nodes) >= base + surge && nodes.every((node) => isOld(budget, node));
  const hasNoSurge = units.every(({ surge }) => surge === 0);
  const hasNewNode = ({ nodes, isLeaving }: BudgetedUnit) =>
    !isLeaving && nodes.some((node) => isUsable(node) && !isOld(budget, node));
  const proven = units.filter((unit) =>
    unit.isLeaving
      ? !budget.launchesFirst || units.some(hasNewNode) || budget.wanted === 0
      : hasNoSurge || unit.isZoneFull || isSurgeOld(unit) || hasNewNode(unit),
  );
  const tainted = evictsPods(goal)
    ? []
    : candidates.filter((one) => takesTurns(one) && (proven.includes(one.unit) || !isUsable(one.node)));
  return { going, cordoned: [...new Set([...going, ...tainted])].slice(0, MOST_CORDONED) };
}

/** All that are going are cordoned, so that no pod moves twice. They drain in batches, where empty ones take no place. */
function nextToDrain(budget: Budget, cordoned: Candidate[], busy: number): Set<ObservedNode> {
  const { goal, units, wanted, unavailable } = budget;
  const waiting = cordoned.flatMap(({ node }) => (node.drain ? [] : node));
  if (!evictsPods(goal)) return new Set(waiting);
  const pace = goal.policy.hasDefaultPace
    ? tenthOf(wanted)
    : Math.max(goal.batch, Math.max(...units.map(({ surge }) => surge)) + unavailable);
  const batch = goal.mode === 'vacate' ? Infinity : cordoned.some(({ rolls }) => rolls) ? pace : goal.batch;
  const idle = waiting.filter(({ pods }) => pods?.remaining === 0);
  const next = [...idle, ...waiting.filter(({ pods }) => pods?.remaining !== 0).slice(0, Math.max(0, batch - busy))];
  return new Set(next.slice(0, Math.max(0, MOST_DRAINED_PER_POLL - cordoned.length + waiting.length)));
}

/** Cordons and drains what is going, gives back all else but the healer's, and enters that in `ledger`. */
function disrupt(
  budget: Budget,
  cordoned: Candidate[],
  toDrain: Set<ObservedNode>,
  ledger: Ledger,
  isUnreachable: boolean,
): Action[] {
  const reasons = new Map(cordoned.map(({ node, reason }) => [node, reason]));
  return nodesOf(budget.units).flatMap((node): Action[] => {
    const { instanceId } = node;
    const known = budget.ledger.disruptions[instanceId];
    const wasCordoned = known !== undefined && known.phase !== 'pending';
    const reason = reasons.get(node);
    if (!reason && isHealers(known)) {
      ledger.disruptions[instanceId] = known;
      return [];
    }
    const isRebooting = !reason && known?.reason === 'reboot' && budget.goal.mode === 'converge' && !isUnreachable;
    const reboot = isRebooting && stepReboot(node, known, isEmpty(budget, node), budget.now);
    if (reboot) {
      ledger.disruptions[instanceId] = reboot.disruption;
      return reboot.actions;
    }
    if (!reason) {
      if (known && isUnreachable) ledger.disruptions[instanceId] = known;
      else if (isRequested(known) && isOld(budget, node))
        ledger.disruptions[instanceId] = { ...known, phase: 'pending' };
      return !isUnreachable && (wasCordoned || node.isCordoned) ? [{ type: 'uncordon', instanceId }] : [];
    }
    const evicts = evictsPods(budget.goal) || reason === 'interruption' || reason === 'operator';
    const drains = toDrain.has(node);
    const phase = evicts && (drains || node.drain) ? 'draining' : 'cordoned';
    const goesOn = known?.reason === reason && (known.phase === phase || known.phase === 'draining');
    ledger.disruptions[instanceId] = goesOn ? known : { reason, phase, since: budget.now };
    const cordon: Action[] = wasCordoned && node.isCordoned ? [] : [{ type: 'cordon', instanceId, evicts }];
    return drains ? [...cordon, { type: 'drain', instanceId, evicts }] : cordon;
  });
}

/** What is done to a unit once its nodes have been looked at, and whether that leaves it as it should be. */
function stepUnit(
  budget: Budget,
  unit: BudgetedUnit,
  candidates: Candidate[],
  going: Candidate[],
  ledger: Ledger,
): ReturnType<typeof resize> {
  const { name, nodes, isLeaving } = unit;
  const isHalt = budget.goal.mode === 'halt';
  const own = going.flatMap((candidate) => (candidate.unit === unit ? candidate.node : []));
  const emptied = own.filter((node) => isEmpty(budget, node));
  // To delete an ASG cuts short the drains that its hook waits for.
  const awaitsHook = unit.held?.some(
    ({ instanceId }) =>
      isHealers(budget.ledger.disruptions[instanceId]) && !isTerminated(budget.ledger, instanceId, budget.now),
  );
  // A unit that has served stays, even empty, for as long as a rollback may need it.
  if (
    isLeaving &&
    (!awaitsHook || budget.goal.force) &&
    !unit.hasDoubt &&
    emptied.length === nodes.length &&
    (!unit.hasServed || successorsLack(budget) <= 0)
  ) {
    return {
      actions: [...setProtection(unit, false, ledger, budget.now), { type: 'delete', unit: name }],
      isSized: true,
    };
  }
  if (unit.state !== 'steady') return { actions: [], isSized: isHalt && !unit.hasWork };

  // A halt leaves a surplus that the floor holds, unless a node is on its way that would free it.
  const awaitsNode = (one: BudgetedUnit) =>
    one.nodes.some(({ health }) => health === 'unregistered') ||
    (weightOf(one.nodes) < one.size.desired && !one.cannotLaunch);
  const mayGoLater = !isHalt || (unit.size.desired > unit.base && budget.units.some(awaitsNode));
  const hasMore = own.length > 0 || (mayGoLater && candidates.some((candidate) => candidate.unit === unit));
  const { actions, isSized } = resize(budget, unit, { emptied, hasMore }, ledger);
  if (isLeaving && own.length > 0) actions.unshift({ type: 'hide', unit: name });
  return { actions, isSized: isSized && !isLeaving };
}

const lacking = ({ nodes, size }: BudgetedUnit): number => size.desired - accountedFor(nodes);

/** EKS does not count a node that the pipeline has taken as unavailable. The wait ends, since the update may be the cure. */
function awaitsOwnNode({ goal, now }: Budget, unit: BudgetedUnit, { disruptions }: Ledger): boolean {
  const isDue = (since = 0) => now < since + goal.policy.joinSeconds * 1000;
  // EKS's surge may need its slot.
  const isSurplusOfShrink = (id: string) => disruptions[id]?.reason === 'shrink' && isDue(disruptions[id].since);
  return (
    (goal.slots !== undefined && unit.shuttingDown.some(isSurplusOfShrink)) ||
    (lacking(unit) > 0 && unit.nodes.some(isUsable) && isDue(unit.target.refilledAt)) ||
    unit.nodes.some(({ instanceId }) => {
      const { reason, phase, since } = disruptions[instanceId] ?? {};
      return reason === 'reboot' && (phase !== 'rebooting' || isDue(since));
    })
  );
}

/** EKS rolls one unit at a time, once the others are whole. The one that lacks most nodes goes first. */
function nextUpdate(budget: Budget, ledger: Ledger, observed: Observed): Action[] {
  const { units, goal } = budget;
  const isUnreachable = Boolean(observed.isClusterUnreachable);
  const areOthersWhole = isUnreachable || units.every((unit) => !unit.bounds || unit.needsUpdate || lacking(unit) <= 0);
  const [first] = units.filter(({ needsUpdate }) => needsUpdate).sort((a, b) => lacking(b) - lacking(a));
  if (!first || goal.mode !== 'converge' || goal.isPaused || isProtected(ledger, first.name)) return [];
  // A unit that is being deleted still holds slots, and without them EKS would roll from below the floor.
  const awaitsSlots = first.base < first.target.wanted && observed.units.some(({ state }) => state === 'deleting');
  if (awaitsSlots || units.some((unit) => awaitsOwnNode(budget, unit, ledger))) return [];
  return (areOthersWhole && !goal.hold) || first.nodes.length === 0 ? [{ type: 'update', unit: first.name }] : [];
}

function isWhole(
  budget: Budget,
  { bounds, needsUpdate, mayHideNodes, size, target, nodes }: BudgetedUnit,
  isUnreachable: boolean,
): boolean {
  const awaited = nodes.filter((node) => !isUnreachable && !isInterrupted(budget, node));
  const hasSize = size.desired === target.wanted && weightOf(nodes) >= size.desired;
  return !bounds || (!needsUpdate && !mayHideNodes && hasSize && accountedFor(awaited) === weightOf(awaited));
}

const hasItsNodes = (budget: Budget, { bounds, nodes, size, state, needsUpdate }: BudgetedUnit): boolean =>
  !bounds ||
  (state === 'steady' &&
    weightOf(nodes) >= size.desired &&
    nodes.every((node) => isOld(budget, node) || (needsUpdate && !node.isRecent) || accountedFor([node]) > 0));

/** What the ledger keeps whatever is decided: the targets, and all that a stale read could still contradict. */
function carriedOver({ units, ledger, now }: Budget, observed: Observed): Ledger {
  const running = new Set(idsOf(nodesOf(units)));
  const listed = listedIn(observed);
  const isRecent = (time = now) => now < time + READ_LAG_MS;
  const isKept = ([id, known]: [string, Disruption]) =>
    !running.has(id) &&
    (isRecent(known.since) || (listed.has(id) && (known.phase === 'terminated' || isHealers(known))));
  return {
    disruptions: Object.fromEntries(Object.entries(ledger.disruptions).filter(isKept)),
    sizes: {
      ...ledger.sizes,
      ...Object.fromEntries(units.flatMap(({ name, target, hasWork }) => (hasWork ? [[name, target]] : []))),
    },
    protections: Object.fromEntries(
      Object.entries(ledger.protections).filter(([, { liftedAt }]) => isRecent(liftedAt)),
    ),
  };
}

/** A read may be older than a node that was cordoned a moment ago. To end now would leave it so. */
function missesCordonedNode({ disruptions }: Ledger, observed: Observed): boolean {
  const listed = listedIn(observed);
  return Object.entries(disruptions).some(
    ([id, known]) =>
      (known.phase === 'cordoned' || known.phase === 'draining') &&
      known.reason !== 'replace' &&
      !isHealers(known) &&
      !listed.has(id),
  );
}

/**
 * Decides all that is done to a group's nodes: rolls, shrinks, replacements, deletes, repairs and the rebalancer's orders.
 * They share one budget, so none can undo another. It is pure, and each call starts from what is live.
 */
export function decide(goal: Goal, observed: Observed, earlier: Ledger, now: number): Decision {
  if (goal.mode === 'heal') return decideHealing(goal, observed, earlier, now);
  const budget = budgetFor(goal, observed, earlier, now);
  const { units } = budget;
  const ledger = carriedOver(budget, observed);
  const isUnreachable = Boolean(observed.isClusterUnreachable);
  const needsUpdate = units.some((unit) => unit.needsUpdate);
  const standStill = { actions: [], ledger: { ...ledger, disruptions: earlier.disruptions }, draining: [] };
  if (units.some(({ state }) => state === 'updating'))
    return { ...standStill, next: needsUpdate ? 'replacing' : 'waiting' };

  // Which nodes should go? Unknown counts as serving, so only a forced shrink or delete takes them unseen.
  const all = units.flatMap((unit) => candidatesIn(budget, unit));
  const due = goal.hold ? unheld(budget, all) : all;
  const found = goal.isPaused ? due.filter((candidate) => isInHand(budget, candidate)) : due;
  const rebooting = nodesOf(units).filter(({ instanceId }) => earlier.disruptions[instanceId]?.reason === 'reboot');
  const goesUnseen = goal.force && found.every(({ rolls, unit }) => !rolls && (!unit.isLeaving || budget.wanted === 0));
  const candidates = isUnreachable && !goesUnseen ? [] : found;
  const needsCluster = candidates.length < found.length || (isUnreachable && rebooting.length > 0);
  if (needsCluster && goal.mode !== 'halt') return { ...standStill, next: 'cluster-unreachable' };
  const inspections = uncounted(budget, candidates).map(({ instanceId }): Action => ({ type: 'inspect', instanceId }));
  if (inspections.length > 0) return { ...standStill, actions: inspections, next: 'again' };

  // Which may go now? Those are cordoned and drained.
  const { going, cordoned } = choose(budget, candidates);
  const draining = [...cordoned.map(({ node }) => node), ...rebooting].filter(
    (node) => node.drain && !isEmpty(budget, node),
  );
  // A shrink does not wait behind a node that a roll or a replacement cannot empty.
  const isPassed = (node: ObservedNode) => budget.wanted > 0 && isStuck(budget, node) && isShrinking(budget);
  const busy = draining.filter((node) => !isPassed(node)).length;
  const actions = disrupt(budget, cordoned, nextToDrain(budget, cordoned, busy), ledger, isUnreachable);
  if (actions.some(({ type }) => type === 'drain')) return { actions, ledger, draining, next: 'again' };

  // The empty ones end, and sizes follow. With nothing in hand, EKS may roll a unit.
  const steps = units.map((unit) => stepUnit(budget, unit, goal.isPaused ? due : candidates, going, ledger));
  const ofUnits = steps.flatMap((step) => step.actions);
  const isQuiet =
    going.length === 0 &&
    units.every(({ state }) => state === 'steady') &&
    ofUnits.every(({ type }) => type === 'unprotect');
  actions.push(
    ...releases(observed, earlier, now),
    ...ofUnits,
    ...(isQuiet ? nextUpdate(budget, ledger, observed) : []),
  );

  const overdue = draining.filter((node) => isOverdue(budget, node));
  if (overdue.length > 0) return { actions, ledger, draining: overdue, next: 'drain-blocked' };
  if (nodesOf(units).some(({ instanceId }) => ledger.disruptions[instanceId]?.reason === 'reboot'))
    return { actions, ledger, draining, next: 'waiting' };
  if (goal.isPaused && (due.length > 0 || needsUpdate)) {
    // A named node may need the slots of nodes that the pause holds.
    const isHeldUp =
      cordoned.length === 0 &&
      [...units, ...observed.units].every(({ state, shuttingDown }) => state === 'steady' && shuttingDown.length === 0);
    const isStill =
      (found.length === 0 || isHeldUp) &&
      ofUnits.length === 0 &&
      (isUnreachable || units.every((unit) => hasItsNodes(budget, unit)));
    return { actions, ledger, draining, next: isStill ? 'paused' : 'replacing' };
  }
  if (goal.hold && (all.some((candidate) => isUpgraded(budget, candidate)) || needsUpdate)) {
    const isStill =
      due.length + ofUnits.length === 0 &&
      units.every(
        (unit, index) =>
          hasItsNodes(budget, unit) && (unit.isLeaving ? unit.state === 'steady' : steps[index]?.isSized),
      ) &&
      weightOf(nodesOf(units)) >= budget.wanted &&
      !missesCordonedNode(ledger, observed);
    if (isStill) restSizes(budget, ledger);
    return { actions, ledger, draining, next: isStill ? 'deferred' : 'replacing' };
  }
  const areWhole = goal.mode !== 'converge' || units.every((unit) => isWhole(budget, unit, isUnreachable));
  if (!areWhole || !steps.every(({ isSized }) => isSized) || missesCordonedNode(ledger, observed)) {
    return { actions, ledger, draining, next: candidates.length > 0 || needsUpdate ? 'replacing' : 'waiting' };
  }
  // A size that has not been reached is taken up by the next request.
  for (const { name, size, target, bounds, nodes } of units) {
    if (!bounds || size.desired !== target.wanted) continue;
    // A halt waits for no node, so the next request may yet read the size from before a growth.
    const guard = goal.mode === 'halt' && accountedFor(nodes) < size.desired && staleReadGuard(target, now);
    if (guard) ledger.sizes[name] = guard;
    else delete ledger.sizes[name];
  }
  return { actions, ledger, draining, next: 'done' };
}
