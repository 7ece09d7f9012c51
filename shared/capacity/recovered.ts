import type { Holding } from '../plan/allocation/estate.ts';
import type { RebalanceAction } from '../spec/rebalance.ts';

/** What each kind of action does to the use of its reservation. */
const FILLS: Partial<Record<RebalanceAction['kind'], number>> = {
  assign: 1,
  grow: 1,
  'replace-on-demand': 1,
  'leave-ending': 1,
  preempt: -1,
};

/**
 * By reservation, how many idle slots a run has put to use, as it saw them before and after. A run that only reports
 * has no after, and gives what its planned actions would fill.
 */
export function slotsRecovered(
  holdings: Holding[],
  actions: RebalanceAction[],
  idleAtStart: Record<string, number> | undefined,
): [id: string, slots: number][] {
  if (idleAtStart) return holdings.map(({ id, free }) => [id, (idleAtStart[id] ?? free) - free]);
  const planned = actions.filter(({ outcome }) => outcome === 'planned');
  return planned.map(({ kind, reservations: [id = ''], slots }) => [id, slots * (FILLS[kind] ?? 0)]);
}
