import type { Run } from './run.ts';
import { operationOf, watchOf } from './run.ts';

export const secondsSince = (time: number): number => (Date.now() - time) / 1000;

const plannedAt = (run: Run): number => operationOf(run).plannedAt ?? run.record.desired.request.at;

/** Since the nodes last changed or were told to end, or else since the request. */
export function secondsStill(run: Run): number {
  const { disruptions, inventory } = run.record;
  const terminations = Object.values(disruptions).flatMap(({ phase, since }) => (phase === 'terminated' ? since : []));
  const deletions = inventory.units.map(({ deletedAt = 0 }) => deletedAt);
  return secondsSince(Math.max(watchOf(run).movedAt ?? plannedAt(run), ...terminations, ...deletions));
}

/** For work in hand, such as a roll or a delete: quick at first, then a twentieth of the time already waited. */
export function pollInterval(run: Run): number {
  const still = secondsStill(run);
  return still < 2 ? 1 : Math.min(60, Math.max(3, (still - 120) / 20));
}

/** An instance younger than this is seldom Ready. */
const BOOT_SECONDS = 35;

/**
 * Sparse until the youngest instance could be Ready, though often enough to report a failed launch within ten seconds,
 * and close from then on. That keeps a create of two minutes under 100 transitions.
 */
export function bootPollInterval(run: Run): number {
  const age = secondsSince(plannedAt(run));
  if (age < 3) return age + 1;
  const sightings = Object.values(watchOf(run).unusableSince);
  const youngest = sightings.length > 0 ? secondsSince(Math.max(...sightings)) : 0;
  return Math.min(30, Math.max(youngest < BOOT_SECONDS ? 8 : 3, age / 60));
}

/** For what may take days. */
export const longPollInterval = (since: number): number => Math.min(300, Math.max(10, secondsSince(since) / 10));
