import type { Context } from './context.ts';
import { conditionOf, digest } from './context.ts';

/** A number below `bound` that looks random, and is the same whenever this moment is played again. */
export const chance = ({ cloud }: Context, subject: string, bound: number): number =>
  Number.parseInt(digest(`${cloud.serial} ${subject}`, 8), 16) % bound;

export const lagOf = (context: Context): number => (conditionOf(context, 'staleReadSeconds') ?? 0) * 1000;

/** The moment that a stale read shows. */
export function shownMoment(context: Context): number {
  const lag = lagOf(context);
  const isUneven = lag > 0 && conditionOf(context, 'unevenLag');
  return context.now - (isUneven ? chance(context, `${context.now % 60_000}`, lag + 1) : lag);
}
