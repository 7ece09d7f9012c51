import type { Aws } from '../../aws/clients.ts';
import { wantedSizes } from '../../plan/roll/size-targets.ts';
import type { Plan } from '../../plan/types.ts';
import { diffAll } from '../../resources/diff.ts';
import { compareInstanceTags, ownedInstances } from '../../resources/instances.ts';
import { launchTemplate } from '../../resources/launch-template.ts';
import { observeOwned } from '../../resources/lifecycle.ts';
import { type LiveUnit, observeUnit, runningIn, unitKind } from '../../resources/live-unit.ts';
import type { Scope } from '../../resources/scope.ts';
import type { Change } from '../../spec/change.ts';
import type { GroupRecord } from '../../store/group-record.ts';
import { isLeaving, isSameUnit, sizingOf, unplanned } from '../held-units.ts';
import { inventoryOf, scopeFor, without } from '../inventory.ts';
import { supportChanges } from './support-changes.ts';
import { type UnitView, unitChanges } from './unit-changes.ts';

/** The planned units that exist without being on record. One that is another's is a conflict. */
async function unrecordedUnits(scope: Scope, { held }: GroupRecord, plan: Plan): Promise<LiveUnit[]> {
  const unheld = plan.units.filter((unit) => !held.some((ref) => isSameUnit(ref, unit)));
  return (await Promise.all(unheld.map((unit) => observeUnit(scope, unit)))).filter((live) => live !== undefined);
}

function viewUnits(
  scope: Scope,
  record: GroupRecord,
  plan: Plan,
  live: LiveUnit[],
  isNew: boolean,
): Promise<UnitView[]> {
  const sizes = wantedSizes(sizingOf(record, plan, live));
  const leaving = unplanned(live, plan);
  const isAbandoned = ({ key }: LiveUnit) => !plan.units.some((unit) => unit.key === key);
  const view = async (unit: Plan['units'][number], index: number): Promise<UnitView> => {
    const known = live.find((one) => isSameUnit(one, unit));
    const template = isNew
      ? undefined
      : await observeOwned(scope, launchTemplate, launchTemplate.nameOf(unit.launchTemplate));
    const desired = sizes[index] ?? 0;
    const predecessors = leaving.filter((old) => old.key === unit.key || isAbandoned(old));
    const isFull = (plan.capacity.freeSlots ?? Infinity) < (known ? 1 : desired);
    return { unit, size: { ...unit.size, desired }, live: known, template, predecessors, isFull };
  };
  return Promise.all(plan.units.map(view));
}

async function instanceTagChange(scope: Scope, plan: Plan, live: LiveUnit[]): Promise<Change['fields']> {
  if (live.flatMap(runningIn).length === 0) return [];
  return compareInstanceTags(scope, await ownedInstances(scope), plan.instanceTags);
}

/** What has been agreed to already, and is only unfinished, needs no consent again. */
function consentFor(record: GroupRecord, plan: Plan, views: UnitView[], live: LiveUnit[]): string[] {
  const matters = (old: LiveUnit) =>
    runningIn(old).length > 0 || record.held.some((held) => isSameUnit(held, old) && held.served);
  const replaced = unplanned(live, plan)
    .filter((old) => matters(old) && !isLeaving(record, old))
    .map((old) => `${old.name} is drained and deleted, with its ${runningIn(old).length} nodes.`);

  const untouched = wantedSizes({ ...sizingOf(record, plan, live), resize: undefined, keepsExcess: true });
  const shrunk = views.flatMap(({ unit, live: known, size }, index) => {
    const from = Math.min(untouched[index] ?? 0, known?.size.desired ?? 0);
    return size.desired < from ? [`${unit.name} shrinks from ${from} to ${size.desired}.`] : [];
  });
  return [...replaced, ...shrunk];
}

export interface Comparison {
  changes: Change[];
  needsConsent: string[];
  desired: number;
}

/** Sets a plan beside what is live. It only reads. */
export async function compare(
  aws: Aws,
  record: GroupRecord,
  planned: Plan,
  recorded: LiveUnit[],
  showUserData: boolean,
): Promise<Comparison> {
  const scope = scopeFor(aws, record, planned);
  const live = [...recorded, ...(await unrecordedUnits(scope, record, planned))];
  // The other names hold a hash of the group's id, so a new group need not ask for each. The run still checks them.
  const isNew = live.length === 0 && record.inventory.length === 0;
  const [support, views, instanceTags = []] = await Promise.all([
    supportChanges(scope, planned, isNew),
    viewUnits(scope, record, planned, live, isNew),
    instanceTagChange(scope, planned, live),
  ]);
  const ofUnits = views.flatMap((view, index) =>
    unitChanges(scope, { ...view, unit: support.plan.units[index] ?? view.unit }, showUserData),
  );
  const retagged = ofUnits.find(
    ({ kind, action }) => kind !== 'launch-template' && (action === 'none' || action === 'update'),
  );
  const ofNodes = [...instanceTags, ...diffAll(record.annotated ?? {}, record.spec.annotations, 'annotations')];
  if (retagged && ofNodes.length > 0) {
    const fields = [...(retagged.fields ?? []), ...ofNodes];
    Object.assign(retagged, { action: 'update', impact: retagged.impact ?? 'in-place', fields });
  }

  const leaving = unplanned(live, planned);
  const isReplaced = (old: LiveUnit) => views.some((view) => !view.live && view.unit.key === old.key);
  const deletions = [
    ...leaving
      .filter((old) => !isReplaced(old))
      .map((old) => ({ kind: unitKind(old), name: old.name, nodesRemoved: runningIn(old).length })),
    ...without(record.inventory, inventoryOf(planned)).map(({ kind, name }) => ({ kind, name })),
  ];
  return {
    changes: [
      ...support.changes,
      ...ofUnits,
      ...deletions.map((subject): Change => ({ ...subject, action: 'delete' })),
    ],
    needsConsent: consentFor(record, planned, views, live),
    desired: views.reduce((sum, { size }) => sum + size.desired, 0),
  };
}
