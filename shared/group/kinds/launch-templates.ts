import pMap from 'p-map';
import { READ_LAG_MS } from '../../nodes/ledger.ts';
import { keepsItsSource } from '../../plan/adoption.ts';
import { isMadeFor } from '../../plan/names.ts';
import { withIds } from '../../plan/pending-id.ts';
import type { Unit } from '../../plan/types.ts';
import { isTemplateBorrowed } from '../../resources/cluster-asgs.ts';
import { addVersion, launchTemplate, pruneVersions } from '../../resources/launch-template.ts';
import { converge, observeOwned, removeOwned } from '../../resources/lifecycle.ts';
import { observeUnit } from '../../resources/live-unit.ts';
import { disown, findTagged } from '../../resources/ownership.ts';
import { chooseVersion } from '../../resources/template-versions.ts';
import type { PlannedRun } from '../../runs/run.ts';
import { operationOf, save } from '../../runs/run.ts';
import { Failure } from '../../spec/errors.ts';
import { isOwnedBy } from '../../spec/ownership.ts';
import type { RunRecord, UnitRef } from '../../store/group-record.ts';
import { asRecorded, hasLostTemplate, refOf } from '../units.ts';
import type { Kind } from './kind.ts';
import { kindOf } from './kind.ts';
import { idsIn } from './security.ts';

async function putTemplate({ scope, record }: PlannedRun, unit: Unit): Promise<UnitRef['template']> {
  // A unit whose name is another's stops the run here, before anything is made for it.
  const found = await observeUnit(scope, unit);
  const live = found && !asRecorded(record, found).deleting ? found : undefined;
  if (live && (await hasLostTemplate(scope, live))) {
    throw new Failure('Conflict', 'TemplateDeleted', `The launch template of ${unit.name} was deleted.`, {
      nextAction: 'Apply the request again: its plan will replace the group.',
    });
  }
  if (keepsItsSource(unit)) return { version: 0, current: [] };
  const template = await converge(scope, launchTemplate, unit.launchTemplate);
  const choice = chooseVersion(template, unit, live?.templateVersion);
  const version = choice.version ?? (await addVersion(scope, template, unit.launchTemplate));
  return { version, current: [...new Set([...choice.current, version])] };
}

/** A request that takes back an unfinished one may find nothing to do, in a read from before that one's launches. */
function noteTemplate(record: RunRecord, unit: Unit, template: UnitRef['template']): void {
  const ref = refOf(record, unit);
  if (!ref) return;
  if (ref.template && ref.template.version !== template?.version) {
    const at = Date.now();
    const { kind, startedAt } = operationOf({ record });
    const isTakenBack = kind !== 'rollback' && (ref.retemplated?.at ?? 0) >= Math.max(startedAt, at - READ_LAG_MS);
    ref.retemplated = { at, hidesUntil: isTakenBack ? at + READ_LAG_MS : undefined };
  }
  ref.template = template;
}

export const launchTemplates: Kind = {
  ...kindOf(launchTemplate, ({ units }) =>
    units.map((unit) => (keepsItsSource(unit) ? undefined : unit.launchTemplate)),
  ),
  // An adopted template is given back: others may still know it, and the request names it as its base.
  // So is one of nodeyard's without which another's ASG could launch nothing.
  async remove(scope, ref) {
    if (isMadeFor(scope.owner.groupId, ref.name) && !(await isTemplateBorrowed(scope, ref.name)))
      return removeOwned(scope, launchTemplate, ref.name);
    await disown(scope, await findTagged(scope, ref)).catch(async (error) => {
      // The SDK repeats a call whose answer was lost, and by then the template is no longer the member role's to touch.
      if (isOwnedBy((await findTagged(scope, ref))?.tags ?? {}, scope.owner)) throw error;
    });
    return 'kept';
  },
  compare: async ({ unitChanges }) => (await unitChanges()).filter(({ kind }) => kind === 'launch-template'),
  async converge(run) {
    const units = withIds(run.plan.units, idsIn(run.record.inventory.resources));
    const templates = await pMap(units, (unit) => putTemplate(run, unit), { concurrency: 1 });
    await save(run, (record) => {
      for (const [index, unit] of units.entries()) noteTemplate(record, unit, templates[index]);
      // Nothing is made after the templates but the units.
      const names = units.map((unit) => launchTemplate.nameOf(unit.launchTemplate));
      for (const ref of record.inventory.resources.filter(({ made }) => !made)) {
        if (ref.kind !== 'launch-template' || names.includes(ref.name))
          Object.assign(ref, { made: true, madeAt: Date.now() });
      }
    });
    return undefined;
  },
};

/** Versions with the same node hash stay: a node whose version had gone would count as outdated. */
export async function pruneTemplates({ record, scope, plan }: PlannedRun): Promise<void> {
  for (const unit of plan.units) {
    const template = await observeOwned(scope, launchTemplate, launchTemplate.nameOf(unit.launchTemplate));
    const current = refOf(record, unit)?.template?.current;
    const isBase = plan.retained?.some(({ name }) => name === template?.template.LaunchTemplateName);
    const kept = isBase ? [plan.pins.baseTemplate?.version ?? 0] : [];
    if (template && current) await pruneVersions(scope, template, [...current, ...kept]);
  }
}
