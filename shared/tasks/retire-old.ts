import { declaredBy } from '../group/inventory.ts';
import { pruneTemplates } from '../group/kinds/launch-templates.ts';
import { removeUnplanned } from '../group/remove.ts';
import { unplanned } from '../group/units.ts';
import { retagInstances } from '../resources/instances.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { DONE, enterStep, save, withPlan } from '../runs/run.ts';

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
  if (run.generation > 1) await Promise.all([retagInstances(scope, plan.instanceTags), pruneTemplates(run)]);
  await save(run, ({ inventory }) => {
    inventory.declared = declaredBy(plan);
    if (!inventory.planAdditions?.[inventory.planId ?? '']) inventory.planAdditions = undefined;
  });
  return DONE;
}
