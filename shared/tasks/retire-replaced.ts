import { unplanned } from '../group/held-units.ts';
import { inventoryOf, without } from '../group/inventory.ts';
import { removeResources } from '../group/remove-resources.ts';
import { restoreSharedAccess } from '../group/shared-identity.ts';
import { lineUp, type PlannedUnit } from '../nodes/courses.ts';
import { reportNodes } from '../nodes/report.ts';
import { retire } from '../nodes/retire.ts';
import { membersOf, type Survey, survey } from '../nodes/survey.ts';
import { paceFor, weightOf } from '../plan/roll/roll-step.ts';
import type { Plan } from '../plan/types.ts';
import { retagInstances } from '../resources/instances.ts';
import { launchTemplate, pruneVersions } from '../resources/launch-template.ts';
import { observeOwned } from '../resources/lifecycle.ts';
import type { Scope } from '../resources/scope.ts';
import { DONE, enterStep, HAND_OVER, type Outcome, type Run } from '../runs/run.ts';
import { withPlan } from '../runs/scope.ts';

async function pruneTemplates({ record }: Run, scope: Scope, plan: Plan): Promise<void> {
  for (const unit of plan.units) {
    const { version = 1, current = [] } = record.progress.templates?.[unit.name] ?? {};
    const template = await observeOwned(scope, launchTemplate, launchTemplate.nameOf(unit.launchTemplate));
    // Versions with the same node hash stay: a node whose version had gone would count as outdated.
    if (template) await pruneVersions(scope, template, [version, ...current]);
  }
}

/** The new nodes were Ready when the old ones began to go. A drain can outlast them, or their reservation. */
function mustWaitAgain({ record: { targets, wakeAt = Infinity } }: Run, plan: Plan, surveyed: Survey): boolean {
  const { planned, predecessors } = lineUp(plan, surveyed.units);
  if (surveyed.blind || membersOf(predecessors.filter(({ live }) => !live.deleting)).length === 0) return false;
  const isShort = ({ unit, live, members }: PlannedUnit) => {
    const wanted = Math.min(live.size.desired, targets[unit.key]?.desired ?? Infinity);
    return weightOf(members.filter(({ usable }) => usable)) < wanted - paceFor(unit, wanted, members).unavailable;
  };
  return planned.length < plan.units.length || planned.some(isShort) || wakeAt <= Date.now();
}

/** Once the new nodes are Ready: removes the units that they replace, then all that only those needed. */
export async function retireReplaced(run: Run): Promise<Outcome> {
  const { plan, scope } = await withPlan(run);
  const replaced = unplanned(run.record.held, plan);
  if (replaced.length > 0) {
    await enterStep(run, 'RetireReplaced');
    const surveyed = await survey(scope, run.record, { plan });
    await reportNodes(run, surveyed, run.record.nodes.desired);
    if (mustWaitAgain(run, plan, surveyed)) return HAND_OVER;
    if (replaced.some(({ type }) => type === 'managed')) await restoreSharedAccess(scope, run.record.inventory, true);
    const outcome = await retire(run, scope, replaced, surveyed);
    if (outcome.is !== 'done') return outcome;
  }

  const unused = without(run.record.inventory, inventoryOf(plan));
  const outcome = unused.length > 0 ? await removeResources(run, scope, unused) : DONE;
  // A group's first plan leaves nothing to tidy.
  if (outcome.is === 'done' && run.record.generation > 1) {
    await Promise.all([retagInstances(scope, plan.instanceTags), pruneTemplates(run, scope, plan)]);
  }
  return outcome;
}
