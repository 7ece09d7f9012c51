import type { Disruption, Ledger } from '../store/ledger.ts';
import { isHealers } from '../store/ledger.ts';
import { heldByDrainHook, stepAtRisk, stepInterruption } from './interruption.ts';
import { isTerminated, READ_LAG_MS } from './ledger.ts';
import type { Action, Decision, Goal, Observed, ObservedNode, ObservedUnit } from './model.ts';
import { heldIn, listedIn } from './model.ts';
import { isBeingRepaired, recentRepairs, stepRepair } from './repair.ts';

/** One of the healer's nodes at one moment. */
export interface Patient {
  goal: Goal;
  unit: ObservedUnit;
  node: ObservedNode;
  isUnreachable: boolean;
  now: number;
}

/** Without a disruption, the node is no longer the healer's. One that is `isIdle` needs no poll before the next sweep. */
export interface HealingStep {
  disruption?: Disruption;
  actions: Action[];
  isIdle?: boolean;
}

/** What the pipeline has terminated was drained before, and holds its reservation slot for as long as the hook waits. */
export const releases = ({ units }: Observed, ledger: Ledger, now: number): Action[] =>
  heldIn(units)
    .filter(({ instanceId }) => isTerminated(ledger, instanceId, now))
    .map(({ instanceId }) => ({ type: 'release', instanceId }));

function stepOf(patient: Patient, known: Disruption | undefined, hasTurn: boolean): HealingStep | undefined {
  const { goal, unit, node, now } = patient;
  // The hook's event may be lost, or have yet to come.
  if (unit.held?.includes(node)) return stepInterruption(patient, heldByDrainHook(known, 0, now));
  if (known?.reason === 'interruption') return stepInterruption(patient, known);
  if (known?.reason === 'at-risk') return stepAtRisk(patient, known);
  const order = goal.repairs?.[node.instanceId];
  return known?.reason === 'repair' || (order && !known) ? stepRepair(patient, known, order, hasTurn) : undefined;
}

/**
 * The part of `decide` that runs beside any request. It takes only nodes that serve nobody or that AWS takes anyway, and
 * leaves every size to the ASG, so it needs none of the budget. A node that a request has in hand is that request's.
 */
export function decideHealing(goal: Goal, observed: Observed, earlier: Ledger, now: number): Decision {
  const listed = listedIn(observed);
  const isOver = ([id, known]: [string, Disruption]) =>
    isHealers(known) && !listed.has(id) && now >= known.since + READ_LAG_MS;
  const disruptions = Object.fromEntries(Object.entries(earlier.disruptions).filter((entry) => !isOver(entry)));
  const repairs = recentRepairs(earlier, now);
  const actions = releases(observed, earlier, now);
  const draining: ObservedNode[] = [];
  const idle = new Set<string>();
  const isUnreachable = Boolean(observed.isClusterUnreachable);
  let turns = goal.batch - Object.values(disruptions).filter((known) => isBeingRepaired(known, now)).length;

  for (const unit of observed.units) {
    for (const node of [...unit.nodes, ...(unit.held ?? [])]) {
      const { instanceId } = node;
      const known = disruptions[instanceId];
      const step =
        !isTerminated(earlier, instanceId, now) && stepOf({ goal, unit, node, isUnreachable, now }, known, turns > 0);
      if (!step) continue;
      turns += Number(isBeingRepaired(known, now)) - Number(isBeingRepaired(step.disruption, now));
      actions.push(...step.actions);
      if (step.disruption) disruptions[instanceId] = step.disruption;
      else delete disruptions[instanceId];
      if (step.isIdle) idle.add(instanceId);
      if (node.drain?.remaining) draining.push(node);

      const action = step.actions.some(({ type }) => type === 'terminate') ? 'Replace' : 'Reboot';
      const isCounted = repairs.some((repair) => repair.instanceId === instanceId && repair.action === action);
      if (!isCounted && step.actions.some(({ type }) => type === 'terminate' || type === 'reboot'))
        repairs.push({ instanceId, action, at: now });
    }
  }

  // The executor ends instances only once it has been told of all pods, so no other node's end is entered before that.
  const looks = actions.filter(({ type }) => type === 'drain' || type === 'inspect');
  const ledger = { ...earlier, disruptions, repairs };
  if (looks.length === 0) {
    const isBusy = Object.entries(disruptions).some(([id, known]) => isHealers(known) && !idle.has(id));
    return { actions, ledger, draining, next: isBusy || actions.length > 0 ? 'waiting' : 'done' };
  }
  const ids = new Set(looks.map((action) => ('instanceId' in action ? action.instanceId : '')));
  const entered = Object.entries(disruptions).filter(([id]) => ids.has(id));
  return {
    actions: actions.filter((action) => 'instanceId' in action && ids.has(action.instanceId)),
    ledger: { ...earlier, disruptions: { ...earlier.disruptions, ...Object.fromEntries(entered) } },
    draining,
    next: 'again',
  };
}
