import type { Aws } from '../aws/clients.ts';
import { reservationWindow } from '../aws/reservations/window.ts';
import type { Plan } from '../plan/types.ts';
import { memberAws, type Outcome, pending, type Run, saveProgress } from '../runs/run.ts';
import type { Cause } from '../spec/status.ts';
import { loadPlan } from '../store/group-items.ts';

/** Twice the sweeper's period: a run that is woken this close to a drain stays for it. */
const WAKE_AHEAD_MS = 10 * 60_000;
const HOUR = 3600;

/** Where a plan's nodes stand in the life of the reservation that they follow. Without one, always `active`. */
export interface Term {
  id?: string;
  /** `closing` is the last minutes before the drain, in which no change is begun. */
  phase: 'before' | 'active' | 'closing' | 'ending';
  startsAt?: number;
  drainAt?: number;
  wakeAt?: number;
}

export async function termOf(aws: Aws, plan: Plan | undefined): Promise<Term> {
  const id = plan?.capacity.followedReservation;
  if (!id) return { phase: 'active' };
  const window = await reservationWindow(aws, id);
  const wakeAt = window.drainAt && window.drainAt - WAKE_AHEAD_MS;
  const isClosing = window.phase === 'active' && wakeAt !== undefined && wakeAt <= Date.now();
  return { ...window, id, wakeAt, phase: isClosing ? 'closing' : window.phase };
}

/** The term of the nodes that the group had before this change. */
export async function provenTerm({ host, record }: Run): Promise<Term> {
  return termOf(memberAws(host, record, 'write'), await loadPlan(host, record.id, record.provenPlanId));
}

export const reservationEnded = ({ id }: Term): Cause => ({
  class: 'Capacity',
  code: 'ReservationEnded',
  message: `The reservation ${id} is over, and its nodes were drained.`,
  nextAction: 'Apply the request with another reservation, or delete the group.',
});

const secondsUntil = (time: number): number => (time - Date.now()) / 1000;

export const waitForEnd = ({ id, drainAt = 0 }: Term): Outcome => pending(`the end of ${id}`, secondsUntil(drainAt));

/** `earlier` is the term of nodes that are still running, which may end first. */
export async function waitForStart(run: Run, { id, startsAt = 0 }: Term, earlier?: Term): Promise<Outcome> {
  // Waiting for the start is no stall: the clock for that begins with the reservation.
  await saveProgress(run, { movedAt: Math.max(startsAt, Date.now()) }, { state: 'WaitingForCapacity' });
  const left = secondsUntil(startsAt);
  if (left <= 0) return pending(`the reservation ${id} to start`, 15);
  const seconds = Math.min(left, HOUR, secondsUntil(earlier?.drainAt ?? Infinity));
  return pending(`the reservation ${id} to start at ${new Date(startsAt).toISOString()}`, seconds, left > HOUR);
}
