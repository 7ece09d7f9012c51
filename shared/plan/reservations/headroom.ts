import { type Problem, problem, warning } from '../../spec/problem.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { sum } from '../../spec/sum.ts';
import { desiredOf } from '../draft.ts';
import type { CapacityPlan, PlanContext } from '../types.ts';
import { splitCount } from '../units/zone-split.ts';
import { freeSlotsOf, type Reservation, type ReservationFacts } from './reservation.ts';
import type { TargetInput } from './types.ts';

/** The slots that the group can count on: the free ones and its own. */
export const roomIn = (reservations: Reservation[], { occupied, ending }: ReservationFacts): number =>
  sum(reservations.map(({ id, free, total }) => Math.min(total, free + (occupied[id] ?? 0) + (ending[id] ?? 0))));

const sizeOf = (spec: Spec, { keptSize }: PlanContext): number =>
  keptSize === undefined ? desiredOf(spec) : Math.max(spec.size.min, Math.min(keptSize, spec.size.max));

const occupiedIn = (reservations: Reservation[], { occupied }: ReservationFacts): number =>
  sum(reservations.map(({ id }) => occupied[id] ?? 0));

const runningInZone = ({ running }: PlanContext, name: string): number =>
  running.filter(({ zone }) => zone === name).length;

/**
 * Free slots as a roll should see them. Terminating first frees a slot only for nodes that hold one, so a group whose
 * nodes all run outside these reservations gets no figure of zero: it launches first, and waits.
 */
export function freeSlotsForRoll(
  reservations: Reservation[],
  facts: ReservationFacts,
  context: PlanContext,
): number | undefined {
  const free = freeSlotsOf(reservations);
  const runsUnreserved = context.running.length > 0 && occupiedIn(reservations, facts) === 0;
  return free === 0 && runsUnreserved ? undefined : free;
}

/** One zone's free slots are of no use to another's unit. A zone whose nodes all run outside reservations gets no figure. */
export function slotsByZone(
  reservations: Reservation[],
  spec: Spec,
  facts: ReservationFacts,
  { zones, context }: TargetInput,
): CapacityPlan['zoneSlots'] {
  if (spec.layout !== 'per-zone') return undefined;
  const slots = zones.flatMap(({ name, id }) => {
    const own = reservations.filter(({ zoneId }) => zoneId === id);
    const running = runningInZone(context, name);
    const room = roomIn(own, facts);
    return room > 0 || running === 0 ? [[name, Math.max(freeSlotsOf(own) + running, room)] as const] : [];
  });
  return Object.fromEntries(slots);
}

/** For a group that may launch only into `reservations`, which `subject` names. */
export function headroomProblems(
  subject: string,
  reservations: Reservation[],
  spec: Spec,
  facts: ReservationFacts,
  context: PlanContext,
): Problem[] {
  const desired = sizeOf(spec, context);
  const total = reservations.reduce((sum, reservation) => sum + reservation.total, 0);
  const upcoming = reservations.some(({ state }) => state !== 'active');
  const room = upcoming ? total : roomIn(reservations, facts);
  if (desired <= room) return [];

  const free = upcoming ? total : freeSlotsOf(reservations);
  const own = room > free ? ` beside the ${room - free} that the group holds` : '';
  const advice = reservations.every(({ kind }) => kind === 'on-demand') ? ', or set capacity.mode: reserved-first' : '';
  const message = `${subject} has ${free} of ${total} slots free${own}, but the group wants ${desired} nodes.`;
  // The autoscaler may have shrunk a running group and others taken the slots: that must not block an upgrade.
  const runsThere = context.held.length > 0 && facts.instances === occupiedIn(reservations, facts);
  const asked = context.keptSize === undefined ? desired : spec.size.min;
  const report = runsThere && asked <= total ? warning : problem;
  return [report('ReservationTooSmall', 'size.desired', `${message} Ask for fewer${advice}.`)];
}

/** For a per-zone group: no node moves between zones, so each needs slots for its own nodes and its share of the minimum. */
export function zoneHeadroomProblems(
  subject: string,
  reservations: Reservation[],
  spec: Spec,
  facts: ReservationFacts,
  { zones, context }: TargetInput,
): Problem[] {
  return zones.flatMap(({ name, id }, index) => {
    const own = reservations.filter(({ zoneId }) => zoneId === id);
    const hasUnit = context.held.some(({ key }) => key === id);
    const running = hasUnit ? runningInZone(context, name) : 0;
    const share = (size: number) => splitCount(size, index, zones.length);
    const needed = Math.max(Math.min(running, share(sizeOf(spec, context))), share(spec.size.min));
    // Others may have taken what the autoscaler gave back, and that must not block an upgrade.
    const room = context.held.length > 0 ? sum(own.map(({ total }) => total)) : roomIn(own, facts);
    const message = `${subject} has ${room} slots for the group in ${name}, which needs ${needed} there. Add slots, or leave that zone out.`;
    return room < needed ? problem('ReservationTooSmall', 'zones', message) : [];
  });
}
