import type { Run } from './run.ts';

const secondsSince = (time: number): number => (Date.now() - time) / 1000;

/** Since the nodes last changed, or else since the request. */
export const secondsStill = ({ record: { progress, request } }: Run): number =>
  secondsSince(progress.movedAt ?? progress.plannedAt ?? request.at);

/** For work in hand, such as a roll or a delete: quick at first, then a twentieth of the time already waited. */
export function briskly(run: Run): number {
  const still = secondsStill(run);
  return still < 2 ? 1 : Math.min(60, Math.max(3, (still - 120) / 20));
}

/** An instance younger than this is seldom Ready. */
const BOOT_SECONDS = 35;

/**
 * Sparse until the youngest instance could be Ready, though often enough to report a failed launch within ten seconds,
 * and close from then on. That keeps a create of two minutes under 100 transitions.
 */
export function whileBooting({ record: { progress, request } }: Run): number {
  const age = secondsSince(progress.plannedAt ?? request.at);
  if (age < 3) return age + 1;
  const sightings = Object.values(progress.unreadySince ?? {});
  const youngest = sightings.length > 0 ? secondsSince(Math.max(...sightings)) : 0;
  return Math.min(30, Math.max(youngest < BOOT_SECONDS ? 8 : 3, age / 60));
}

/** For what may take days. */
export const patiently = (since: number): number => Math.min(300, Math.max(10, secondsSince(since) / 10));
