import pMap from 'p-map';
import { READ_LAG_MS } from '../../nodes/ledger.ts';
import { withIds } from '../../plan/pending-id.ts';
import type { Unit } from '../../plan/types.ts';
import { addVersion, launchTemplate, pruneVersions } from '../../resources/launch-template.ts';
import { converge, observeOwned } from '../../resources/lifecycle.ts';
import { observeUnit } from '../../resources/live-unit.ts';
import { chooseVersion } from '../../resources/template-versions.ts';
import type { PlannedRun } from '../../runs/run.ts';
import { operationOf, save } from '../../runs/run.ts';
import { Failure } from '../../spec/errors.ts';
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
  ...kindOf(launchTemplate, ({ units }) => units.map((unit) => unit.launchTemplate)),
  compare: async ({ unitChanges }) => (await unitChanges()).filter(({ kind }) => kind === 'launch-template'),
  async converge(run) {
    const units = withIds(run.plan.units, idsIn(run.record.inventory.resources));
    const templates = await pMap(units, (unit) => putTemplate(run, unit), { concurrency: 1 });
    await save(run, (record) => {
      for (const [index, unit] of units.entries()) noteTemplate(record, unit, templates[index]);
      // Nothing is made after the templates but the units.
      const names = units.map((unit) => launchTemplate.nameOf(unit.launchTemplate));
      for (const ref of record.inventory.resources)
        ref.made ||= ref.kind !== 'launch-template' || names.includes(ref.name);
    });
    return undefined;
  },
};

/** Versions with the same node hash stay: a node whose version had gone would count as outdated. */
export async function pruneTemplates({ record, scope, plan }: PlannedRun): Promise<void> {
  for (const unit of plan.units) {
    const template = await observeOwned(scope, launchTemplate, launchTemplate.nameOf(unit.launchTemplate));
    const current = refOf(record, unit)?.template?.current;
    if (template && current) await pruneVersions(scope, template, current);
  }
}
