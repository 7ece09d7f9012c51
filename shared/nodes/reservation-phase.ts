import type { Aws } from '../aws/clients.ts';
import { reservationWindow } from '../aws/reservations/window.ts';
import type { Plan } from '../plan/types.ts';

/** Twice the sweeper's period: a run that is woken this close to a drain stays for it. */
const WAKE_AHEAD_MS = 10 * 60_000;

/** Where a plan's nodes stand in the life of the reservation that they follow. Without one, always `active`. */
export interface ReservationPhase {
  id?: string;
  /** `closing` is the last minutes before the drain, in which no change is begun. */
  phase: 'before' | 'active' | 'closing' | 'ending';
  startsAt?: number;
  drainAt?: number;
  wakeAt?: number;
}

export async function reservationPhase(aws: Aws, plan: Plan | undefined): Promise<ReservationPhase> {
  const id = plan?.capacity.followedReservation;
  if (!id) return { phase: 'active' };
  const window = await reservationWindow(aws, id);
  const wakeAt = window.drainAt && window.drainAt - WAKE_AHEAD_MS;
  const isClosing = window.phase === 'active' && wakeAt !== undefined && wakeAt <= Date.now();
  return { ...window, id, wakeAt, phase: isClosing ? 'closing' : window.phase };
}
