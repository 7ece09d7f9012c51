import type { Disruption } from '../store/ledger.ts';
import type { HealingStep, Patient } from './heal.ts';
import type { Action, NodeAction, ObservedNode } from './model.ts';
import { weightOf } from './model.ts';

/** A quarter of the hook's time-out. */
const HEARTBEAT_MS = 30_000;
/** How long a held instance waits for its successor to join, or for the cluster to answer. */
const PATIENCE_MS = 5 * 60_000;
/** By then a warning or a recommendation has come to nothing. */
const LAPSE_MS = 15 * 60_000;

export const cordoning = ({ instanceId, isCordoned }: ObservedNode, evicts = true): NodeAction[] =>
  isCordoned ? [] : [{ type: 'cordon', instanceId, evicts }];

export const givingBack = ({ instanceId }: ObservedNode): HealingStep => ({
  actions: [{ type: 'uncordon', instanceId }],
});

/** The entry of an instance that the hook holds. Its drain's time-out begins with the hook, also after a warning. */
export function heldByDrainHook(known: Disruption | undefined, beatAt: number, now: number): Disruption {
  if (known?.reason !== 'interruption') return { reason: 'interruption', phase: 'cordoned', since: now, beatAt };
  return known.beatAt === undefined ? { ...known, since: now, beatAt } : known;
}

/** An ASG ends an instance as soon as EC2 calls the next one healthy, which is well before that can take pods. */
const awaitsSuccessor = ({ unit: { nodes, size } }: Patient): boolean =>
  weightOf(nodes) < size.desired || nodes.some(({ health }) => health === 'unregistered' || health === 'unusable');

/**
 * The next step for a node that AWS is taking. A warning enters it as `draining`. The hook enters it as `cordoned` with
 * `beatAt`, and is answered once the pods are gone, or at the drain's time-out.
 */
export function stepInterruption(patient: Patient, known: Disruption): HealingStep {
  const { goal, node, isUnreachable, now } = patient;
  const { instanceId } = node;
  const waited = now - known.since;
  const { beatAt } = known;
  if (beatAt === undefined && waited > LAPSE_MS)
    return isUnreachable ? { disruption: known, actions: [], isIdle: true } : givingBack(node);

  const isEmpty = !isUnreachable && (node.health === 'unregistered' || node.drain?.remaining === 0);
  const limit = Math.min(goal.policy.drainSeconds * 1000, isUnreachable ? PATIENCE_MS : Infinity);
  // The pods get a last eviction, unless the cluster keeps refusing that.
  const isOverdue = waited > limit + (isUnreachable || node.drain ? 0 : 2 * HEARTBEAT_MS);
  if (beatAt !== undefined && (isEmpty || isOverdue))
    return { disruption: { ...known, phase: 'terminated', since: now }, actions: [{ type: 'release', instanceId }] };

  const beats = beatAt !== undefined && now >= beatAt + HEARTBEAT_MS;
  const disruption = beats ? { ...known, beatAt: now } : known;
  const actions: Action[] = beats ? [{ type: 'heartbeat', instanceId }] : [];
  if (isUnreachable || isEmpty || node.drain) return { disruption, actions };

  const cordon: Action = { type: 'cordon', instanceId, evicts: true };
  const mayWait =
    known.phase === 'cordoned' && node.isReady && waited < Math.min(PATIENCE_MS, limit / 2) && awaitsSuccessor(patient);
  if (mayWait && node.pods?.remaining !== 0) {
    const look: Action[] = node.pods ? [] : [{ type: 'inspect', instanceId }];
    return { disruption, actions: [...actions, ...cordoning(node), ...look] };
  }
  // A node that has only been tainted is still in its load balancers, so the cordon is always asked for.
  return {
    disruption: { ...disruption, phase: 'draining' },
    actions: [...actions, cordon, { type: 'drain', instanceId, evicts: true }],
  };
}

/** The ASG launches a successor by itself, and then ends this node through the hook. Until then it takes no new pods. */
export function stepAtRisk({ node, isUnreachable, now }: Patient, known: Disruption): HealingStep {
  if (isUnreachable) return { disruption: known, actions: [], isIdle: true };
  return now - known.since > LAPSE_MS ? givingBack(node) : { disruption: known, actions: cordoning(node, false) };
}
