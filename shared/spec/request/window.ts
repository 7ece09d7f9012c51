import * as z from 'zod';
import { formatted, reporting, seconds } from './values.ts';

/** In the order of `Date.getDay`. */
export const DAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'] as const;

const SHORTEST_SECONDS = 30 * 60;
const LONGEST_SECONDS = 7 * 86_400;

/** Newer runtimes also take offsets such as `+01:00`, which the one that acts on the request may not. */
function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return /^[A-Za-z]/.test(timeZone);
  } catch {
    return false;
  }
}

export const updateWindow = z.strictObject({
  days: z.array(z.enum(DAYS)).min(1).optional().describe('The days on which it opens. Default: every day.'),
  start: formatted('InvalidTime', /^([01]\d|2[0-3]):[0-5]\d$/, 'a time of day, such as "02:00"').describe(
    'When it opens, by the clocks of its time zone.',
  ),
  duration: seconds
    .refine(
      (length) => length >= SHORTEST_SECONDS && length <= LONGEST_SECONDS,
      reporting('OutOfRange', 'is not from 30m to 7d.'),
    )
    .describe('How long it stays open, from `30m` to `7d`.'),
  timeZone: z
    .string()
    .refine(isTimeZone, reporting('InvalidTimeZone', 'is not the name of a time zone, such as Europe/Berlin.'))
    .optional()
    .describe('A name such as `Europe/Berlin`. Default: `UTC`.'),
});
export type UpdateWindow = z.output<typeof updateWindow>;
