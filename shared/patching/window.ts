import { TZDateMini } from '@date-fns/tz/date/mini';
import type { Host } from '../aws/host.ts';
import { isFrozen } from '../group/freeze.ts';
import type { Goal } from '../nodes/model.ts';
import { DAYS, type UpdateWindow } from '../spec/request/window.ts';

const DAY_MS = 86_400_000;
/** A node that is launched any later would hardly be Ready in time for the drain that it makes room for. */
const CLOSING_MS = 5 * 60_000;
/** Time enough to plan, and to see a first node work. */
const LEAST_LEFT_MS = 15 * 60_000;

export interface Opening {
  opensAt: number;
  closesAt: number;
}

/** The window that is open at `now`, or else the next. Its length is elapsed time, whatever the clocks do meanwhile. */
export function windowAt({ days, start, duration, timeZone = 'UTC' }: UpdateWindow, now: number): Opening {
  const [hour = 0, minute = 0] = start.split(':').map(Number);
  // These dates stand for days of the zone's calendar, which is at most one day off UTC's.
  for (let time = now - duration * 1000 - 2 * DAY_MS; ; time += DAY_MS) {
    const day = new Date(time);
    if (days && !days.some((name) => DAYS.indexOf(name) === day.getUTCDay())) continue;
    const opensAt = +new TZDateMini(day.getUTCFullYear(), day.getUTCMonth(), day.getUTCDate(), hour, minute, timeZone);
    const closesAt = opensAt + duration * 1000;
    if (closesAt > now) return { opensAt, closesAt };
  }
}

const isOpen = (window: UpdateWindow, time: number): boolean => windowAt(window, time).opensAt <= time;

/** The first moment from `now` on at which an automatic upgrade may start. Without a window, that is any. */
export function nextStart(window: UpdateWindow | undefined, now: number): number {
  if (!window) return now;
  const { opensAt, closesAt } = windowAt(window, now);
  if (opensAt > now) return opensAt;
  return isOpen(window, now + LEAST_LEFT_MS) ? now : nextStart(window, closesAt);
}

/** What keeps an automatic upgrade from taking further nodes, if anything does. */
export async function holdOn(host: Host, window: UpdateWindow | undefined): Promise<Goal['hold']> {
  if (await isFrozen(host)) return 'closed';
  if (!window) return undefined;
  if (!isOpen(window, Date.now())) return 'closed';
  return isOpen(window, Date.now() + CLOSING_MS) ? undefined : 'closing';
}
