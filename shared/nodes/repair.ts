import type { Disruption, Ledger } from '../store/ledger.ts';
import type { HealingStep, Patient } from './heal.ts';
import { cordoning, givingBack } from './interruption.ts';
import type { RepairOrder } from './model.ts';
import { ASK_AGAIN_MS } from './reboot.ts';

const DAY_MS = 24 * 3_600_000;
/** A node's conditions are those from before its reboot until the agent runs again, and a fault may take a while to return. */
const PROBATION_MS = 3 * 60_000;
/** A drain that takes longer waits for a job, and keeps no other repair waiting. */
export const SLOW_DRAIN_MS = 5 * 60_000;

export const recentRepairs = ({ repairs = [] }: Pick<Ledger, 'repairs'>, now: number): NonNullable<Ledger['repairs']> =>
  repairs.filter(({ at }) => now < at + DAY_MS);

/** It counts against `maxParallel`. */
export function isBeingRepaired(known: Disruption | undefined, now: number): boolean {
  if (known?.reason !== 'repair' || known.phase === 'cordoned') return false;
  return known.phase === 'rebooting' ? known.backAt === undefined : now < known.since + SLOW_DRAIN_MS;
}

/** Waits for the node to start and to stay well. Nothing, once it has had its chance. */
function awaitReboot({ goal, node, now }: Patient, known: Disruption): HealingStep | undefined {
  const { since, askedAt = since, bootId } = known;
  const hasStarted = node.isReady && node.bootId !== bootId;
  const backAt = known.backAt ?? (hasStarted ? now : undefined);
  if (backAt !== undefined)
    return now < backAt + PROBATION_MS ? { disruption: { ...known, backAt }, actions: [] } : undefined;
  if (now > since + goal.policy.joinSeconds * 1000) return undefined;
  return node.isReady && bootId && now > askedAt + ASK_AGAIN_MS
    ? { disruption: { ...known, askedAt: now }, actions: [{ type: 'reboot', instanceId: node.instanceId }] }
    : { disruption: known, actions: [] };
}

/** The next step of a repair: cordon, drain, then reboot or terminate. Without an order, the node is well or not to be touched. */
export function stepRepair(
  patient: Patient,
  known: Disruption | undefined,
  order: RepairOrder | undefined,
  hasTurn: boolean,
): HealingStep {
  const { goal, unit, node, isUnreachable, now } = patient;
  const { instanceId, bootId } = node;
  const standStill = { disruption: known, actions: [], isIdle: true };
  if (isUnreachable) return standStill;
  const waiting = known?.phase === 'rebooting' && awaitReboot(patient, known);
  if (waiting) return waiting;
  if (!order) return givingBack(node);

  const entering = (phase: Disruption['phase']): Disruption =>
    known?.phase === phase ? known : { reason: 'repair', phase, since: now };
  const hasBegun = known?.phase === 'draining';
  if (order.may !== 'repair' || !(hasBegun || hasTurn)) {
    const cordons = order.may !== 'nothing' && order.isFatal;
    if (!known && !cordons) return standStill;
    return {
      disruption: entering('cordoned'),
      actions: cordons ? cordoning(node) : [],
      isIdle: order.may !== 'repair',
    };
  }

  if (!node.drain) {
    // Pods on a dead node never end by themselves.
    const evicts = !goal.policy.waitsForEmpty || !node.isReady;
    return {
      disruption: entering('draining'),
      actions: [
        { type: 'cordon', instanceId, evicts: true },
        { type: 'drain', instanceId, evicts },
      ],
    };
  }
  if (node.drain.remaining > 0 || !(hasTurn || isBeingRepaired(known, now)))
    return { disruption: { ...entering('draining'), blockedBy: node.drain.blocked[0]?.slice(0, 200) }, actions: [] };
  return order.action === 'Reboot'
    ? {
        disruption: { reason: 'repair', phase: 'rebooting', since: now, bootId },
        actions: [{ type: 'reboot', instanceId }],
      }
    : {
        disruption: { reason: 'repair', phase: 'terminating', since: now },
        actions: [{ type: 'terminate', unit: unit.name, instanceId, decrement: 0 }],
      };
}
