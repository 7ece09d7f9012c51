import { declaredBy } from '../group/inventory.ts';
import { pruneTemplates } from '../group/kinds/launch-templates.ts';
import { removeUnplanned } from '../group/remove.ts';
import { unplanned } from '../group/units.ts';
import { READ_LAG_MS } from '../nodes/ledger.ts';
import { retagInstances } from '../resources/instances.ts';
import type { Outcome, PlannedRun, Run } from '../runs/run.ts';
import { DONE, enterStep, save, withPlan } from '../runs/run.ts';
import type { RunRecord } from '../store/group-record.ts';

/** An instance that has just been launched with the old tags may not show yet, so the sweeper looks again. */
function nextRetag({ record: { inventory }, scope }: PlannedRun): RunRecord['inventory']['retag'] {
  const at = Math.max(0, ...inventory.units.map(({ configured }) => configured?.at ?? 0)) + READ_LAG_MS;
  const earlier = inventory.retag && inventory.retag.at > Date.now() ? inventory.retag.withdrawn : [];
  const withdrawn = [...new Set([...earlier, ...scope.withdrawn])].filter((declared) => declared.startsWith('tag '));
  return at > Date.now() ? { at, withdrawn } : undefined;
}

/** Once the new nodes work and the old ones are drained: removes all that only the old ones needed. */
export async function retireOld(bare: Run): Promise<Outcome> {
  const run = await withPlan(bare);
  const { plan, scope, record } = run;
  if (unplanned(record.inventory.units, plan).length > 0) await enterStep(run, 'RetireOld');
  // A deletion can outlast the new nodes' reservation.
  if ((record.inventory.wakeAt ?? Infinity) <= Date.now()) return { is: 'replacing' };
  const outcome = await removeUnplanned(run, scope, plan);
  if (outcome.is !== 'done') return outcome;

  // A group's first plan leaves nothing to tidy.
  const isChange = run.generation > 1;
  const retag = isChange ? nextRetag(run) : undefined;
  const withdrawn = new Set([...scope.withdrawn, ...(record.inventory.retag?.withdrawn ?? [])]);
  if (isChange) await Promise.all([retagInstances({ ...scope, withdrawn }, plan.instanceTags), pruneTemplates(run)]);
  await save(run, ({ inventory }) => {
    inventory.retag = retag;
    inventory.declared = declaredBy(plan);
    if (!inventory.planAdditions?.[inventory.planId ?? '']) inventory.planAdditions = undefined;
  });
  return DONE;
}
