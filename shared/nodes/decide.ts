import { resolveCount } from '../plan/policy.ts';
import { sum } from '../spec/sum.ts';
import type { Disruption, Ledger, SizeTarget } from '../store/group-record.ts';
import { followAutoscaler, isTerminated, READ_LAG_MS } from './ledger.ts';
import type { Action, Decision, Goal, Observed, ObservedNode, ObservedUnit } from './model.ts';
import { isUsable, nodesOf, weightOf } from './model.ts';

/** These keep a task within its time-out, and the ledger within its item. */
const MOST_DRAINED_PER_POLL = 200;
const MOST_CORDONED = 1000;
/** A request that is given up does not wait another whole time-out on a budget. */
const HALT_DRAIN_MS = 120_000;

/** Others ask for these disruptions. The rest follow from the plan, and lapse with it. */
const ASKED_FOR: Disruption['reason'][] = ['unusable', 'rebalance'];

/** A unit beside the ledger. Its `nodes` are without those that have been terminated. */
interface Tracked extends ObservedUnit {
  bounds?: Goal['planned'][string];
  isLeaving: boolean;
  target: SizeTarget;
  /** Without work, an ASG may run above its desired size, for a Spot rebalance or a protected instance. That is its affair. */
  hasWork: boolean;
  /** The size that it can reach now, and what it may add to that for a roll. */
  reach: number;
  surge: number;
}

/** One moment of the whole group. */
interface Group {
  goal: Goal;
  ledger: Ledger;
  now: number;
  units: Tracked[];
  wanted: number;
  /** How far a roll may go below the wanted size, and how far anything else may. */
  unavailable: number;
  /** Leaving units hold slots that their successors need. */
  isCramped: boolean;
  isFull: boolean;
}

interface Candidate {
  node: ObservedNode;
  unit: Tracked;
  reason: Disruption['reason'];
  /** It is to be replaced within its unit. */
  rolls: boolean;
}

const isInterrupted = ({ disruptions }: Ledger, { instanceId }: ObservedNode): boolean =>
  disruptions[instanceId]?.reason === 'interruption';

function isOld({ goal, ledger }: Pick<Group, 'goal' | 'ledger'>, node: ObservedNode): boolean {
  const reason = ledger.disruptions[node.instanceId]?.reason;
  return goal.mode === 'converge' && (node.outdated || ASKED_FOR.some((asked) => asked === reason));
}

function countByZone(nodes: ObservedNode[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { zone } of nodes) counts[zone] = (counts[zone] ?? 0) + 1;
  return counts;
}

// What is live, and what is wanted

function track(goal: Goal, unit: ObservedUnit, ledger: Ledger, now: number): Tracked {
  const bounds = goal.planned[unit.name];
  const isLeaving = goal.leaving.includes(unit.name);
  const { desired } = unit.size;
  const nodes = unit.nodes.filter(({ instanceId }) => !isTerminated(ledger, instanceId, now));
  const stored = ledger.sizes[unit.name];
  const known = stored ?? { wanted: isLeaving ? 0 : desired, standing: desired, seen: desired };
  const followed =
    unit.state === 'steady' && nodes.length === unit.nodes.length && followAutoscaler(known, desired, now);
  const most = Math.max(known.wanted, bounds?.max ?? Infinity);
  // While a reservation ends, EKS and the pipeline lower the size, and neither speaks for the user.
  const wanted = followed && goal.mode !== 'vacate' ? Math.min(followed.wanted, most) : known.wanted;
  const target = { ...(followed || known), wanted };

  const rolls =
    goal.mode === 'converge' && bounds && (unit.needsUpdate || nodes.some((node) => isOld({ goal, ledger }, node)));
  if (rolls && followed && !bounds.hasMixedWeights) target.zones ??= countByZone(nodes);
  const hasWork = Boolean(
    stored || rolls || isLeaving || goal.mode === 'vacate' || (bounds && unit.size.max > Math.max(bounds.max, desired)),
  );
  const state = unit.state === 'steady' && !followed ? 'unsettled' : unit.state;
  return { ...unit, nodes, state, bounds, isLeaving, target, hasWork, reach: desired, surge: 0 };
}

/** What the autoscaler adds to a unit that is being replaced, its successor must hold. */
function passOnGrowth(units: Tracked[]): void {
  const planned = units.filter(({ bounds }) => bounds);
  for (const { key, target } of units.filter(({ isLeaving, target }) => isLeaving && target.wanted > 0)) {
    const heir =
      planned.find((unit) => unit.key === key) ?? planned.toSorted((a, b) => a.target.wanted - b.target.wanted)[0];
    if (heir?.bounds) {
      heir.target.wanted = Math.max(heir.target.wanted, Math.min(heir.bounds.max, heir.target.wanted + target.wanted));
      heir.hasWork = true;
    }
    target.wanted = 0;
  }
}

/** A roll's nodes that the ASG has put into other zones than those that they replace. */
function misplaced(
  group: Group,
  { target, cannotLaunch }: Tracked,
  nodes: ObservedNode[],
  willLaunch: boolean,
): number {
  const { zones = {}, wanted } = target;
  const current = nodes.filter((node) => !isOld(group, node));
  const mayEvenOut = current.length < nodes.length || (willLaunch && !cannotLaunch);
  if (!mayEvenOut || sum(Object.values(zones)) !== wanted) return 0;
  return sum(Object.entries(countByZone(current)).map(([zone, count]) => Math.max(0, count - (zones[zone] ?? 0))));
}

/**
 * The desired size that a unit with these nodes should have. A misplaced node keeps the surge up, so that the ASG,
 * which launches into its emptiest zone, fills the zone of the old node. The misplaced one then goes as surplus.
 */
function sizeFor(
  group: Group,
  unit: Tracked,
  nodes: ObservedNode[],
  willLaunch = nodes.length < unit.size.desired,
): number {
  const old = weightOf(nodes.filter((node) => isOld(group, node)));
  return unit.reach + Math.min(unit.surge, old + misplaced(group, unit, nodes, willLaunch));
}

/** Shares out the group's one budget: the slots that it can fill, its surge, and what may be unavailable. */
function survey(goal: Goal, observed: Observed, ledger: Ledger, now: number): Group {
  const { mode, policy, slots = Infinity } = goal;
  const units = observed.units
    .filter(({ state }) => state !== 'deleting')
    .map((unit) => track(goal, unit, ledger, now));
  passOnGrowth(units);
  const planned = units.filter(({ bounds }) => bounds);
  const wanted = mode === 'vacate' ? 0 : sum(planned.map(({ target }) => target.wanted));
  const leaving = observed.units.filter(({ name }) => goal.leaving.includes(name));
  const slotsHeld = sum(leaving.map(({ nodes, shuttingDown }) => nodes.length + shuttingDown.length));
  let slotsLeft = slotsHeld > 0 ? Math.max(0, slots - slotsHeld) : Infinity;
  const isCramped = slotsLeft < wanted;

  // Percentages round as a Deployment's do. An allowance smaller than a node would never let that node go.
  const heaviest = Math.max(1, ...nodesOf(units).map(({ weight }) => weight));
  const asked = Math.min(resolveCount(policy.maxSurge ?? 1, wanted, Math.ceil), slots - slotsHeld - wanted);
  let surge = asked > 0 ? Math.max(asked, heaviest) : 0;
  const stated = resolveCount(policy.maxUnavailable ?? 0, wanted, Math.floor);
  const group = {
    goal,
    ledger,
    now,
    units,
    wanted,
    isCramped,
    isFull: slots <= wanted,
    unavailable: surge ? stated : Math.max(stated, heaviest),
  };

  const holdsSurge = ({ size, target }: Tracked) => Number(size.desired > Math.max(target.wanted, target.standing));
  for (const unit of units.toSorted((a, b) => holdsSurge(b) - holdsSurge(a))) {
    const { wanted: own, standing } = unit.target;
    if (unit.isLeaving || mode === 'vacate') unit.reach = 0;
    else if (mode === 'halt' && unit.bounds && unit.hasWork)
      unit.reach = Math.min(
        Math.max(unit.size.desired, weightOf(unit.nodes)),
        goal.keepsSurplus ? Infinity : Math.max(own, standing),
      );
    else if (mode === 'converge' && unit.bounds) {
      unit.reach = Math.min(own, Math.max(slotsLeft, weightOf(unit.nodes)));
      slotsLeft -= unit.reach;
      unit.surge = surge;
      surge -= sizeFor(group, unit, unit.nodes) - unit.reach;
    }
  }
  return group;
}

// Which nodes go

const serves = ({ ledger }: Group, node: ObservedNode): boolean => isUsable(node) && !isInterrupted(ledger, node);

/** How far along a node is. Those in hand go first, so that a choice is made once. */
function progressOf({ ledger, goal }: Group, { instanceId }: ObservedNode): number {
  const { phase = 'pending', reason } = ledger.disruptions[instanceId] ?? {};
  if (goal.mode === 'halt' && reason !== 'shrink') return 0;
  return phase === 'pending' ? 0 : phase === 'cordoned' ? 1 : 2;
}

/** First those of a zone that has more than before its roll, then those that serve least, then from the fullest zone. */
function inOrderOfLeaving(group: Group, { target, nodes: all }: Tracked, nodes: ObservedNode[]): ObservedNode[] {
  const before = group.goal.mode === 'converge' ? target.zones : undefined;
  const costOf = (node: ObservedNode) => [
    Number(serves(group, node)),
    -progressOf(group, node),
    Number(before !== undefined && !node.isRecent),
    node.pods?.blocked.length ?? 0,
    node.pods?.remaining ?? 0,
    Number(!node.outdated),
  ];
  const lowestFirst = (a: { cost: number[] }, b: { cost: number[] }) =>
    a.cost.map((value, index) => value - (b.cost[index] ?? 0)).find((difference) => difference !== 0) ?? 0;
  const left = countByZone(all);
  return nodes
    .map((node) => ({ node, cost: costOf(node) }))
    .sort(lowestFirst)
    .map(({ node, cost }) => {
      const inZone = left[node.zone] ?? 0;
      left[node.zone] = inZone - 1;
      const isSpare = !before || inZone > (before[node.zone] ?? 0);
      return { node, cost: [Number(!isSpare), ...cost, -inZone] };
    })
    .sort(lowestFirst)
    .map(({ node }) => node);
}

/** Old nodes go first. Surplus ones go once no old one is left, or it would be the surge that went. */
function candidatesIn(group: Group, unit: Tracked): Candidate[] {
  const { goal, ledger } = group;
  const as =
    (reason: Disruption['reason'], rolls = false) =>
    (node: ObservedNode): Candidate => {
      const known = ledger.disruptions[node.instanceId]?.reason;
      const stays = known === 'interruption' || (rolls && known !== undefined && ASKED_FOR.includes(known));
      return { node, unit, reason: stays ? known : reason, rolls };
    };
  if (!unit.hasWork) return [];
  if (goal.mode === 'vacate') return unit.nodes.map(as('reservation-end'));
  if (unit.isLeaving) return inOrderOfLeaving(group, unit, unit.nodes).map(as('replace'));
  if (!unit.bounds) return [];
  const old = unit.nodes.filter((node) => isOld(group, node));
  if (old.length > 0) return inOrderOfLeaving(group, unit, old).map(as('roll', true));

  let excess = weightOf(unit.nodes) - sizeFor(group, unit, unit.nodes);
  if (excess <= 0) return [];
  const surplus = inOrderOfLeaving(group, unit, unit.nodes).filter(({ weight }) => {
    if (weight > excess) return false;
    excess -= weight;
    return true;
  });
  return surplus.map(as('shrink'));
}

/** Counts what is left as nodes are taken. An unusable node goes no faster than if it were serving. */
function capacityOf(group: Group, nodes: ObservedNode[]) {
  const maybeServes = (node: ObservedNode) => serves(group, node) || node.health === 'unusable';
  let [serving, maybeServing] = [
    weightOf(nodes.filter((node) => serves(group, node))),
    weightOf(nodes.filter(maybeServes)),
  ];
  return {
    broken: weightOf(nodes.filter(({ health }) => health === 'broken')),
    keeps: (floor: number, node: ObservedNode): boolean =>
      !maybeServes(node) || (serves(group, node) ? serving : maybeServing) - node.weight >= floor,
    take(node: ObservedNode): void {
      if (serves(group, node)) serving -= node.weight;
      if (maybeServes(node)) maybeServing -= node.weight;
    },
  };
}

/** A leaving unit is not touched until its successors work, unless they need its slots. */
function haveSuccessors(group: Group, slack: number): boolean {
  const planned = nodesOf(group.units.filter(({ bounds }) => bounds));
  return weightOf(planned.filter((node) => isUsable(node) || node.health === 'broken')) >= group.wanted - slack;
}

/** The candidates that can go together without taking the group, or a unit that rolls, below its floor. */
function withinFloor(group: Group, candidates: Candidate[]): Candidate[] {
  const { units, wanted, unavailable, isCramped, isFull } = group;
  const ofGroup = capacityOf(group, nodesOf(units));
  const ofUnits = new Map(units.map((unit) => [unit, capacityOf(group, unit.nodes)]));
  const mayReplace = isCramped || haveSuccessors(group, unavailable);
  // Nodes that the rebalancer takes back must go even though none can launch in their place.
  const isTakenBack = isFull && candidates.some(({ reason }) => reason === 'rebalance');
  const sizeOf = (size: number, nodes: ObservedNode[]) => (isTakenBack ? Math.min(size, weightOf(nodes)) : size);
  const rollFloor = sizeOf(wanted, nodesOf(units)) - ofGroup.broken - unavailable;

  const inHandFirst = candidates.toSorted((a, b) => progressOf(group, b.node) - progressOf(group, a.node));
  return inHandFirst.filter(({ node, unit, rolls }) => {
    const ofUnit = ofUnits.get(unit) ?? ofGroup;
    const mayGo = rolls
      ? ofGroup.keeps(rollFloor, node) &&
        ofUnit.keeps(sizeOf(unit.reach, unit.nodes) - ofUnit.broken - unavailable, node)
      : ofGroup.keeps(wanted - (isCramped ? unavailable : 0), node) &&
        (!unit.isLeaving || mayReplace || node.health === 'unregistered');
    if (mayGo) for (const capacity of [ofGroup, ofUnit]) capacity.take(node);
    return mayGo;
  });
}

function isOverdue({ ledger, goal, now }: Group, { instanceId, drain }: ObservedNode): boolean {
  const { phase, since = now } = ledger.disruptions[instanceId] ?? {};
  const isGivenUp = goal.mode === 'halt' && Boolean(drain?.blocked.length) && now - since > HALT_DRAIN_MS;
  return phase === 'draining' && (isGivenUp || now - since > goal.policy.drainSeconds * 1000);
}

/** Force passes a pod that may not be evicted at once, and one that is slow to end at the drain's time-out. */
function isEmpty(group: Group, node: ObservedNode): boolean {
  const { remaining, blocked } = node.drain ?? { remaining: Infinity, blocked: [] };
  const isForced = Boolean(group.goal.force && node.drain) && (remaining === blocked.length || isOverdue(group, node));
  return remaining === 0 || isForced;
}

// What that takes

/** The cordons and evictions that are due, and the ledger's entries for them. */
function disrupt(group: Group, marked: Candidate[], evicts: boolean, isBlind: boolean) {
  const { ledger, goal, now, units } = group;
  const nodes = nodesOf(units);
  const looked = marked.filter(({ node }) => node.drain);
  const busy = looked.filter(({ node }) => !isEmpty(group, node));
  const batch =
    goal.mode === 'vacate'
      ? Infinity
      : Math.max(
          goal.batch,
          marked.filter(({ rolls }) => rolls).length && sum(units.map(({ surge }) => surge)) + group.unavailable,
        );
  const room = evicts ? Math.min(batch - busy.length, MOST_DRAINED_PER_POLL - looked.length) : Infinity;
  const next = new Set(marked.filter(({ node }) => !node.drain).slice(0, Math.max(0, room)));
  const reasons = new Map(marked.map((candidate) => [candidate.node, candidate]));

  const actions: Action[] = [];
  const disruptions: Ledger['disruptions'] = {};
  for (const node of nodes) {
    const { instanceId } = node;
    const known = ledger.disruptions[instanceId];
    const wasCordoned = known !== undefined && known.phase !== 'pending';
    const candidate = reasons.get(node);
    const reason = candidate?.reason ?? (isInterrupted(ledger, node) ? 'interruption' : undefined);
    if (!reason) {
      if (isBlind && known) disruptions[instanceId] = known;
      else if (known && isOld(group, node) && ASKED_FOR.includes(known.reason))
        disruptions[instanceId] = { ...known, phase: 'pending' };
      if (!isBlind && (wasCordoned || node.isCordoned)) actions.push({ type: 'uncordon', instanceId });
      continue;
    }
    const how = { instanceId, evicts: evicts || !candidate };
    const isDue = !node.drain && (!candidate || next.has(candidate));
    const phase = how.evicts && (isDue || node.drain) ? 'draining' : 'cordoned';
    const isSame = known?.reason === reason && (known.phase === phase || known.phase === 'draining');
    disruptions[instanceId] = isSame ? known : { reason, phase, since: now };
    if (!wasCordoned || !node.isCordoned) actions.push({ type: 'cordon', ...how });
    if (isDue) actions.push({ type: 'drain', ...how });
  }
  return { actions, disruptions, draining: busy.map(({ node }) => node) };
}

/**
 * A unit's next change of size. The pipeline names every instance that ends. Its reads may be stale, so before anything
 * that could leave the ASG with more than its desired size, it protects the instances from the ASG's own choice.
 */
function resize(group: Group, unit: Tracked, emptied: ObservedNode[], hasCandidates: boolean) {
  const { name, size, bounds, isLeaving, nodes } = unit;
  const actions: Action[] = [];
  let { desired } = size;
  let staying = nodes;
  for (const node of emptied) {
    const rest = staying.filter((other) => other !== node);
    const decrement = desired - node.weight >= sizeFor(group, unit, rest, isOld(group, node)) ? node.weight : 0;
    // With weights, the last nodes of a leaving unit may weigh more than its size. They go with the unit.
    if (isLeaving && !decrement) continue;
    actions.push({ type: 'terminate', unit: name, instanceId: node.instanceId, decrement });
    desired -= decrement;
    staying = rest;
  }
  const due = sizeFor(group, unit, staying, staying.length < desired);
  const held =
    hasCandidates &&
    staying.length > 0 &&
    (staying.some((node) => isOld(group, node)) || staying.some(({ weight }) => weightOf(staying) - weight >= due));
  const cut = held ? Math.max(due, weightOf(staying)) : due;
  // A unit with no node gets its new version first, and launches nothing that would only be replaced.
  const mayGrow = actions.length === 0 && !(unit.needsUpdate && nodes.length === 0);
  if (!isLeaving && desired > cut) actions.push({ type: 'cut', unit: name, desired: cut });
  else if (mayGrow && desired < due) actions.push({ type: 'grow', unit: name, desired: due });
  const to = actions.flatMap((action) => ('desired' in action ? action.desired : [])).at(-1) ?? desired;

  const limits = bounds && group.goal.mode !== 'vacate' ? bounds : size;
  const isFinal = actions.length === 0 && (!hasCandidates || group.goal.mode === 'halt');
  const min = isFinal ? Math.min(limits.min, to) : Math.min(size.min, to < size.desired ? unit.reach : to);
  const max = Math.max(limits.max, to, isFinal ? 0 : size.max);
  const isBounded = min === size.min && max === size.max;
  const bound: Action[] = isBounded ? [] : [{ type: 'bound', unit: name, min, max }];
  // EKS takes some seconds to apply new bounds.
  if (!isBounded && unit.isManaged && !isLeaving) return { actions: bound, to: size.desired, isRisky: max < size.max };
  // The maximum that a surge has raised comes down with its last node.
  if (!held && !unit.isManaged && to < size.desired && max > Math.max(limits.max, to))
    actions.push({ type: 'bound', unit: name, min, max: Math.max(limits.max, to) });
  return { actions: [...bound, ...actions], to, isRisky: to < size.desired || max < size.max };
}

/** The unit's actions, which it enters in `ledger`. Gives whether its size is as it should be. */
function steer(
  group: Group,
  unit: Tracked,
  candidates: Candidate[],
  going: Candidate[],
  ledger: Ledger,
  actions: Action[],
): boolean {
  const { name, nodes, size, isLeaving, target } = unit;
  const { now } = group;
  const isOwn = (candidate: Candidate) => candidate.unit === unit;
  const emptied = going.filter(isOwn).flatMap(({ node }) => (isEmpty(group, node) ? node : []));
  const protection = ledger.protections[name];
  const isProtected = protection !== undefined && protection.liftedAt === undefined;
  const protectable = nodes.filter(
    ({ inService, instanceId }) => inService && !protection?.others.includes(instanceId),
  );
  const idsOf = (some: ObservedNode[]) => some.map(({ instanceId }) => instanceId);
  const unprotect = () => {
    if (!isProtected) return;
    actions.push({ type: 'unprotect', unit: name, instanceIds: idsOf(protectable) });
    ledger.protections[name] = { ...protection, liftedAt: now };
  };

  if (isLeaving && emptied.length === nodes.length && (!unit.hasServed || haveSuccessors(group, 0))) {
    unprotect();
    actions.push({ type: 'delete', unit: name });
    return true;
  }
  if (unit.state !== 'steady') return group.goal.mode === 'halt' && !unit.hasWork;
  if (isLeaving && going.some(isOwn)) actions.push({ type: 'hide', unit: name });

  const hasCandidates = candidates.some(isOwn);
  const change = resize(group, unit, emptied, hasCandidates);
  const isBusy = change.actions.length > 0 || (group.goal.mode === 'halt' ? going.some(isOwn) : hasCandidates);
  // With mixed weights any launch may overshoot the desired size, and the ASG would then end a lighter node.
  const isShort = weightOf(nodes) < size.desired;
  const mayOvershoot = Boolean(unit.bounds?.hasMixedWeights) && unit.hasWork && (isBusy || isShort);
  const hasExcess = nodes.some(({ weight }) => weightOf(nodes) - weight >= size.desired);
  if (change.isRisky || mayOvershoot || (isProtected && (isBusy || hasExcess))) {
    const others = protection?.others ?? idsOf(nodes.filter((node) => node.isProtected));
    // A read may still show the protection that was lifted a moment ago.
    const open = protectable.filter((node) => (!node.isProtected || protection?.liftedAt) && !emptied.includes(node));
    if (open.length > 0) actions.push({ type: 'protect', unit: name, instanceIds: idsOf(open) });
    if (open.length > 0 || isProtected) ledger.protections[name] = { others };
  } else unprotect();

  actions.push(...change.actions);
  if (change.to !== size.desired)
    ledger.sizes[name] = { ...target, resize: { from: size.desired, to: change.to, at: now } };
  for (const action of change.actions) {
    const known = action.type === 'terminate' && ledger.disruptions[action.instanceId];
    if (known) ledger.disruptions[action.instanceId] = { ...known, phase: 'terminating', since: now };
  }
  return !isBusy && !isLeaving && !(mayOvershoot && !unit.cannotLaunch);
}

/** EKS rolls one unit at a time, once the others are whole. The one that lacks most nodes goes first. */
function nextUpdate(group: Group, isBlind: boolean): Tracked | undefined {
  const lacking = ({ nodes, size }: Tracked) =>
    size.desired - weightOf(nodes.filter((node) => isUsable(node) || node.health === 'broken'));
  const planned = group.units.filter(({ bounds }) => bounds);
  const areOthersWhole = isBlind || planned.every((unit) => unit.needsUpdate || lacking(unit) <= 0);
  const [first] = planned.filter(({ needsUpdate }) => needsUpdate).toSorted((a, b) => lacking(b) - lacking(a));
  return group.goal.mode === 'converge' && (areOthersWhole || first?.nodes.length === 0) ? first : undefined;
}

/** What the ledger keeps whatever is decided now. */
function carriedOver({ units, ledger, now }: Group, observed: Observed): Ledger {
  const running = new Set(nodesOf(units).map(({ instanceId }) => instanceId));
  const listed = new Set(
    observed.units.flatMap(({ nodes, shuttingDown }) => [
      ...nodes.map(({ instanceId }) => instanceId),
      ...shuttingDown,
    ]),
  );
  const ended = Object.entries(ledger.disruptions).filter(
    ([id, { phase, since }]) =>
      !running.has(id) && (now < since + READ_LAG_MS || (listed.has(id) && phase.startsWith('terminat'))),
  );
  const protections = Object.entries(ledger.protections).filter(
    ([, { liftedAt = Infinity }]) => now < liftedAt + READ_LAG_MS,
  );
  const targets = units.filter(({ hasWork }) => hasWork).map(({ name, target }) => [name, target]);
  return {
    disruptions: Object.fromEntries(ended),
    sizes: { ...ledger.sizes, ...Object.fromEntries(targets) },
    protections: Object.fromEntries(protections),
  };
}

/**
 * Decides all that is done to a group's nodes: rolls, shrinks, replacements, deletes and the rebalancer's orders. They
 * share one floor, so none can undo another. It is pure, and each call starts from what is live.
 */
export function decide(goal: Goal, observed: Observed, earlier: Ledger, now: number): Decision {
  const group = survey(goal, observed, earlier, now);
  const { units } = group;
  const ledger = carriedOver(group, observed);
  const isBlind = Boolean(observed.isClusterUnreachable);
  const only = (next: Decision['next'], actions: Action[] = []): Decision => ({
    actions,
    ledger: { ...ledger, disruptions: earlier.disruptions },
    next,
    draining: [],
  });
  if (units.some(({ state }) => state === 'updating'))
    return only(units.some(({ needsUpdate }) => needsUpdate) ? 'replacing' : 'waiting');

  const found = units.flatMap((unit) => candidatesIn(group, unit));
  // Unknown counts as serving. Only a forced shrink or delete takes nodes unseen.
  const mayActBlind = goal.force && found.every(({ rolls, unit }) => !rolls && (!unit.isLeaving || group.wanted === 0));
  const isStuck = isBlind && found.length > 0 && !mayActBlind;
  if (isStuck && goal.mode !== 'halt') return only('cluster-unreachable');
  const candidates = isStuck ? [] : found;

  // Pods are counted once, when there is a choice among serving nodes. After that the ledger remembers it.
  const isOpen = ({ node, reason, unit }: Candidate) =>
    reason === 'shrink' && unit.reach > 0 && isUsable(node) && !progressOf(group, node);
  const unknown = nodesOf([...new Set(candidates.filter(isOpen).map(({ unit }) => unit))]).filter(({ pods }) => !pods);
  if (unknown.length > 0)
    return only(
      'again',
      unknown.map(({ instanceId }) => ({ type: 'inspect', instanceId })),
    );

  const evicts = !goal.policy.waitsForEmpty || goal.mode === 'vacate' || Boolean(goal.force);
  const isAvailable = ({ node, rolls }: Candidate) =>
    evicts || (goal.mode === 'halt' ? !(node.drain ?? node.pods)?.remaining : !rolls || isEmpty(group, node));
  const going = withinFloor(group, candidates.filter(isAvailable));
  // Old nodes stop taking pods only when a new one has shown that there is somewhere else to go.
  const hasProof =
    units.every(({ surge }) => surge === 0) || nodesOf(units).some((node) => isUsable(node) && !isOld(group, node));
  const tainted = evicts ? [] : candidates.filter(({ node, rolls }) => rolls && (hasProof || !isUsable(node)));
  const marked = [...new Set([...going, ...tainted])].slice(0, MOST_CORDONED);
  const { actions, disruptions, draining } = disrupt(group, marked, evicts, isBlind);
  Object.assign(ledger.disruptions, disruptions);
  if (actions.some(({ type }) => type === 'drain')) return { actions, ledger, next: 'again', draining };

  const areSized = units.map((unit) => steer(group, unit, candidates, going, ledger, actions)).every(Boolean);
  const isQuiet =
    going.length === 0 &&
    units.every((unit) => unit.state === 'steady') &&
    actions.every((action) => !('unit' in action) || action.type === 'unprotect');
  const update = isQuiet && nextUpdate(group, isBlind);
  if (update) {
    const protection = ledger.protections[update.name];
    if (protection?.liftedAt !== undefined || !protection) actions.push({ type: 'update', unit: update.name });
  }

  const overdue = draining.filter((node) => isOverdue(group, node));
  if (overdue.length > 0) return { actions, ledger, next: 'drain-blocked', draining: overdue };
  const isWhole = (unit: Tracked) =>
    !unit.bounds ||
    (!unit.needsUpdate &&
      unit.size.desired === unit.target.wanted &&
      weightOf(unit.nodes) >= unit.size.desired &&
      (isBlind ||
        unit.nodes.every((node) => isUsable(node) || node.health === 'broken' || isInterrupted(earlier, node))));
  const isDone = areSized && (goal.mode !== 'converge' || units.every(isWhole));
  const isReplacing = candidates.length > 0 || units.some(({ needsUpdate }) => needsUpdate);
  if (!isDone) return { actions, ledger, next: isReplacing ? 'replacing' : 'waiting', draining };

  // A size that has not been reached is taken up by the next request.
  for (const { name, size, target, bounds } of units)
    if (bounds && size.desired === target.wanted) delete ledger.sizes[name];
  return { actions, ledger, next: 'done', draining };
}
