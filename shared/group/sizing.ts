import type { Aws } from '../aws/clients.ts';
import { slotsOf } from '../nodes/goal.ts';
import { isUsable, weightOf } from '../nodes/model.ts';
import { observe } from '../nodes/observe.ts';
import { wantedSizes } from '../nodes/sizes.ts';
import type { Plan } from '../plan/types.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { sum } from '../spec/sum.ts';
import type { RunRecord } from '../store/group-record.ts';
import { scopeFor } from './inventory.ts';
import { holdingsOf } from './units.ts';

/** A pool's slots follow the group's zones, so only others decide where it grows. */
export const sizingOf = (
  { desired }: RunRecord,
  plan: Plan,
  keepsExcess: boolean,
): Parameters<typeof wantedSizes>[2] => ({
  resize: desired.resize,
  keepsExcess,
  slots: plan.capacity.pool ? [] : plan.units.map((unit) => slotsOf(plan, unit)),
});

/** The size that each of the plan's units is to have. The cluster is asked only where a shrink has a choice of zones. */
export async function sizesUnder(
  aws: Aws,
  record: RunRecord,
  plan: Plan,
  lives: LiveUnit[],
  keepsExcess: boolean,
): Promise<number[]> {
  const holdings = holdingsOf(record, lives);
  const options = sizingOf(record, plan, keepsExcess);
  const sizes = wantedSizes(plan.units, holdings, options);
  const hasChoice = plan.units.length > 1 && sum(sizes) > 0 && sum(sizes) < sum(holdings.map(({ wanted }) => wanted));
  if (!hasChoice) return sizes;
  const { units, unreachable } = await observe(scopeFor(aws, record, plan), record, { bearsBusy: true });
  if (unreachable) return sizes;
  const readyIn = (name: string) => weightOf(units.find((unit) => unit.name === name)?.nodes.filter(isUsable) ?? []);
  return wantedSizes(
    plan.units,
    holdings.map((holding) => ({ ...holding, ready: readyIn(holding.name) })),
    options,
  );
}
