import { sum } from '../spec/sum.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Budget } from './budget.ts';
import { isRequested } from './budget.ts';
import type { Candidate } from './candidates.ts';
import { nodesOf, weightOf } from './model.ts';

/** The candidate goes only because it has the old image. */
export const isUpgraded = ({ ledger }: Budget, { node, reason }: Candidate): boolean =>
  (reason === 'roll' || reason === 'replace') && !isRequested(ledger.disruptions[node.instanceId]);

/** Somebody has asked for fewer nodes than the group runs. The old ones go first, whatever the time. */
export const isShrinking = ({ units, wanted }: Budget): boolean =>
  sum(units.map(({ target }) => target.standing)) > wanted && weightOf(nodesOf(units)) > wanted;

/** Whether old nodes may still begin to drain for new ones that have launched, which are meant for no other node. */
export const takesSurplus = (budget: Budget): boolean =>
  budget.goal.hold === 'closing' &&
  !nodesOf(budget.units).some(({ instanceId }) => isRequested(budget.ledger.disruptions[instanceId]));

/**
 * Gives each unit its own part of the group's size again, as the autoscaler is to find it until the upgrade goes on. Only
 * a surge that is left keeps a target below a unit's size.
 */
export function restSizes({ units, wanted }: Budget, ledger: Ledger): void {
  let surge = sum(units.map(({ size }) => size.desired)) - wanted;
  for (const { name, size, target, isLeaving } of units.toSorted((a, b) => +b.isLeaving - +a.isLeaving)) {
    const extra = Math.max(0, Math.min(surge, size.desired - target.wanted));
    surge -= extra;
    const part = size.desired - extra;
    if (extra === 0 && !isLeaving) delete ledger.sizes[name];
    else ledger.sizes[name] = { ...target, wanted: part, standing: part };
  }
}
