import type { Reservation } from './reservation.ts';

export interface ReservationWindow {
  phase: 'before' | 'active' | 'ending';
  startsAt?: number;
  drainAt?: number;
}

const MINUTE = 60_000;
export const ULTRASERVER = /^(p\d+e-gb|trn\d+u\.)/;

/** EKS scales a managed group to zero 10 minutes before EC2 starts terminating, and honours no disruption budget. */
const DRAIN_LEAD = 15 * MINUTE;

export const UPCOMING_STATES = ['payment-pending', 'scheduled', 'pending', 'assessing', 'delayed'];

/** EC2 takes a block's instances back 30 minutes before its end, and an UltraServer's 60 minutes before. */
function drainTime({ kind, endsAt, instanceType }: Reservation): number | undefined {
  if (endsAt === undefined || kind === 'on-demand') return undefined;
  return endsAt - (ULTRASERVER.test(instanceType) ? 60 : 30) * MINUTE - DRAIN_LEAD;
}

/** Where a block or an interruptible reservation stands in its life. One that is gone has ended. */
export function windowOf(reservation: Reservation | undefined, now: number): ReservationWindow {
  if (!reservation) return { phase: 'ending' };
  const times = { startsAt: reservation.startsAt, drainAt: drainTime(reservation) };
  if (UPCOMING_STATES.includes(reservation.state)) return { phase: 'before', ...times };
  const ending = reservation.state !== 'active' || now >= (times.drainAt ?? Infinity);
  return { phase: ending ? 'ending' : 'active', ...times };
}
