import { hasLostTemplate } from '../group/held-units.ts';
import { inventoryOf, isSameResource } from '../group/inventory.ts';
import { withIds } from '../plan/pending-id.ts';
import type { Unit } from '../plan/types.ts';
import { addVersion, launchTemplate } from '../resources/launch-template.ts';
import { converge } from '../resources/lifecycle.ts';
import { observeUnit } from '../resources/live-unit.ts';
import type { Scope } from '../resources/scope.ts';
import { chooseVersion } from '../resources/template-versions.ts';
import { DONE, enterStep, type Outcome, type Run, saveProgress } from '../runs/run.ts';
import { withPlan } from '../runs/scope.ts';
import { Failure } from '../spec/errors.ts';
import type { TemplateVersions } from '../store/group-record.ts';

async function putTemplate(scope: Scope, unit: Unit): Promise<[string, TemplateVersions]> {
  // A unit whose name is another's stops the run here, before anything is made for it.
  const live = await observeUnit(scope, unit);
  if (live && !live.deleting && (await hasLostTemplate(scope, live))) {
    throw new Failure('Conflict', 'TemplateDeleted', `The launch template of ${unit.name} was deleted.`, {
      nextAction: 'Apply the request again: its plan will replace the group.',
    });
  }
  const template = await converge(scope, launchTemplate, unit.launchTemplate);
  const choice = chooseVersion(template, unit, live?.templateVersion);
  const version = choice.version ?? (await addVersion(scope, template, unit.launchTemplate));
  return [unit.name, { version, current: [...new Set([...choice.current, version])] }];
}

export async function putLaunchTemplates(run: Run): Promise<Outcome> {
  await enterStep(run, 'LaunchTemplate');
  const { plan, scope } = await withPlan(run);
  const { progress, inventory } = run.record;
  const templates = [];
  for (const unit of withIds(plan.units, progress.ids ?? {})) templates.push(await putTemplate(scope, unit));

  const planned = inventoryOf(plan);
  const made = inventory.map((ref) => (planned.some((one) => isSameResource(one, ref)) ? { ...ref, made: true } : ref));
  await saveProgress(run, { templates: Object.fromEntries(templates) }, { inventory: made });
  return DONE;
}
