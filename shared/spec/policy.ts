import type { NodePolicy } from '../plan/types.ts';
import type { Spec } from './request/node-group.ts';
import type { CountOrPercent } from './request/values.ts';

const HOUR = 3600;

export const policyOf = ({ update, capacity }: Spec, imageFamily?: string): NodePolicy => ({
  maxSurge: update.maxSurge,
  maxUnavailable: update.maxUnavailable,
  waitsForEmpty: update.strategy === 'when-empty',
  window: update.window,
  drainSeconds: update.drainTimeout ?? HOUR / 2,
  joinSeconds: update.joinTimeout ?? (imageFamily === 'windows' ? 25 : 15) * 60,
  // A pooled group is served by the rebalancer, whenever slots come free.
  shortageSeconds: capacity.waitTimeout ?? (capacity.pool ? 7 * 24 * HOUR : HOUR),
});

export const resolveCount = (value: CountOrPercent, total: number, round: (share: number) => number): number =>
  typeof value === 'number' ? value : round((Number.parseInt(value, 10) * total) / 100);

/** How many nodes a roll takes at once where the request does not say. */
export const tenthOf = (size: number): number => Math.max(1, Math.ceil(size / 10));
