import type { Host } from '../aws/host.ts';
import { type IdleHours, storedIdleHours } from './store.ts';

const HOUR = 3_600_000;

/** A reservation that was not seen for so long has ended, and is not just in an account that could not be reached. */
const FORGET_AFTER = 7 * 24 * HOUR;

/** Slots count as idle from one run to the next by the mean of what the first left and the second found. */
export async function accrueIdleHours(
  host: Host,
  run: string,
  idle: { found: Map<string, number>; left: Map<string, number> },
): Promise<IdleHours> {
  const earlier = await storedIdleHours.find(host);
  if (earlier?.run === run) return earlier;

  const now = Date.now();
  const recent = Object.entries(earlier?.byReservation ?? {}).filter(([, { at }]) => now < at + FORGET_AFTER);
  const accrued: IdleHours = { run, added: 0, byReservation: Object.fromEntries(recent) };
  for (const [id, left] of idle.left) {
    const before = accrued.byReservation[id] ?? { at: now, idle: 0, hours: 0 };
    const added = ((before.idle + (idle.found.get(id) ?? left)) / 2) * ((now - before.at) / HOUR);
    accrued.byReservation[id] = { at: now, idle: left, hours: before.hours + added, added };
    accrued.added += added;
  }
  return accrued;
}
