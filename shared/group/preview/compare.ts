import type { Instance } from '@aws-sdk/client-ec2';
import pMap from 'p-map';
import { cached } from '../../aws/cache.ts';
import type { Aws } from '../../aws/clients.ts';
import { slotsOf } from '../../nodes/goal.ts';
import { keepsItsSource } from '../../plan/adoption.ts';
import { withIds } from '../../plan/pending-id.ts';
import type { Plan, Unit } from '../../plan/types.ts';
import { withAliasResolved } from '../../resources/auto-scaling-group.ts';
import { diffAll } from '../../resources/diff.ts';
import { compareInstanceTags, ownedInstances } from '../../resources/instances.ts';
import { launchTemplate } from '../../resources/launch-template.ts';
import { observeOwned } from '../../resources/lifecycle.ts';
import type { LiveUnit } from '../../resources/live-unit.ts';
import { observeUnit, runningIn, unitKind } from '../../resources/live-unit.ts';
import type { Scope } from '../../resources/scope.ts';
import { securityGroup } from '../../resources/security-group.ts';
import type { Change } from '../../spec/change.ts';
import { tenthOf } from '../../spec/policy.ts';
import { sum } from '../../spec/sum.ts';
import type { GroupRecord, RunRecord } from '../../store/group-record.ts';
import { slotsUnder } from '../eks-strategy.ts';
import { scopeFor, without } from '../inventory.ts';
import { KINDS, resourcesOf } from '../kinds/all-kinds.ts';
import { idsIn, securityGroups } from '../kinds/security.ts';
import { sizesUnder } from '../sizing.ts';
import { holdingsOf, isSameUnit, refOf, unplanned } from '../units.ts';
import { going, unitChanges } from './unit-changes.ts';

/** The planned units that exist without being on record. One that is another's is a conflict. */
async function unrecordedUnits(scope: Scope, record: GroupRecord, plan: Plan): Promise<LiveUnit[]> {
  const unheld = plan.units.filter((unit) => !refOf(record, unit));
  return (await Promise.all(unheld.map((unit) => observeUnit(scope, unit)))).filter((live) => live !== undefined);
}

/** The plan with the ids of the security groups that exist. */
async function withLiveIds(scope: Scope, plan: Plan): Promise<Plan> {
  const refs = await pMap(securityGroups.refsIn(plan), async (ref) => ({
    ...ref,
    id: (await observeOwned(scope, securityGroup, ref.name))?.GroupId,
  }));
  return refs.length > 0 ? withIds(plan, idsIn(refs)) : plan;
}

/** How a plan at these sizes shrinks or replaces the group. What has been agreed to, and is only unfinished, is left out. */
export function lossesOf(
  record: RunRecord,
  plan: Plan,
  sizes: number[],
  lives: LiveUnit[],
): { replaced: LiveUnit[]; shrunk: { name: string; from: number; to: number }[] } {
  const matters = (old: LiveUnit) =>
    !refOf(record, old)?.leaving && (runningIn(old).length > 0 || refOf(record, old)?.served);
  const holdings = holdingsOf(record, lives);
  const held = sum(holdings.map(({ wanted }) => wanted));
  let ordered = Math.max(0, held - (record.desired.orderedSize ?? held));
  const shrunk = plan.units.flatMap(({ name }, index) => {
    const wanted = holdings.find((holding) => holding.name === name)?.wanted ?? 0;
    const to = sizes[index] ?? 0;
    const byOrder = Math.max(0, Math.min(ordered, wanted - to));
    ordered -= byOrder;
    const from = Math.min(wanted - byOrder, lives.find((live) => live.name === name)?.size.desired ?? 0);
    return to < from ? { name, from, to } : [];
  });
  return { replaced: unplanned(lives, plan).filter(matters), shrunk };
}

/** EKS puts a taint on the nodes that run, and Kubernetes then deletes their pods without asking any budget. */
function evictionsBy({ kind, name, action, fields = [] }: Change, lives: LiveUnit[]): string[] {
  const hasNodes = lives.some((live) => live.name === name && runningIn(live).length > 0);
  if (kind !== 'managed-node-group' || action !== 'update' || !hasNodes) return [];
  return fields
    .filter(({ path, wanted }) => path === 'taints' && `${wanted}`.endsWith(':NO_EXECUTE'))
    .map(
      ({ wanted }) =>
        `The taint ${`${wanted}`.replace('NO_EXECUTE', 'NoExecute')} ends every pod on ${name} that does not tolerate it, at once and past disruption budgets.`,
    );
}

export const deletion = ({ kind, name }: Pick<Change, 'kind' | 'name'>): Change => ({ kind, name, action: 'delete' });

export const unitDeletion = (old: LiveUnit): Change => ({
  ...deletion({ kind: unitKind(old), name: old.name }),
  nodesRemoved: runningIn(old).length,
  nodes: going(runningIn(old)),
});

export interface Comparison {
  changes: Change[];
  needsConsent: string[];
  /** Of each of the plan's units. */
  sizes: number[];
  instances: Instance[];
}

/** Sets a plan beside what is live. It only reads. */
export async function compare(
  aws: Aws,
  record: GroupRecord,
  planned: Plan,
  recorded: LiveUnit[],
  { showUserData = false, unwanted = [] }: { showUserData?: boolean; unwanted?: string[] } = {},
): Promise<Comparison> {
  const scope = scopeFor(aws, record, planned);
  const live = [...recorded, ...(await unrecordedUnits(scope, record, planned))];
  // The other names hold a hash of the group's id, so a new group need not ask for each. The run still checks them.
  const isNew = live.length === 0 && record.inventory.resources.length === 0;
  const plan = isNew ? planned : await withLiveIds(scope, planned);
  const sizes = await sizesUnder(aws, record, plan, live, !record.desired.replan);
  const leaving = unplanned(live, plan);
  const { freeSlots = Infinity } = plan.capacity;
  const spareInZone = (unit: Unit, index: number) => slotsOf(plan, unit) - (sizes[index] ?? 0);

  const ofUnit = async (unit: Unit, index: number): Promise<Change[]> => {
    const known = live.find((one) => isSameUnit(one, unit));
    const template =
      isNew || keepsItsSource(unit)
        ? undefined
        : await observeOwned(scope, launchTemplate, launchTemplate.nameOf(unit.launchTemplate));
    const desired = sizes[index] ?? 0;
    const predecessors = leaving.filter(
      ({ key }) => key === unit.key || plan.units.every((other) => other.key !== key),
    );
    const spare = Math.min(
      known ? (slotsUnder(plan, live) ?? Infinity) - sum(sizes) : freeSlots,
      spareInZone(unit, index),
    );
    const isFull = spare < 1 || (!known && freeSlots + predecessors.flatMap(runningIn).length <= desired);
    return unitChanges(
      scope,
      {
        unit,
        size: { ...unit.size, desired, max: Math.max(unit.size.max, desired) },
        live: known && (await withAliasResolved(scope, known, unit)),
        template,
        predecessors,
        isFull,
        policy: plan.policy,
        widestSurge: Math.min(spare, tenthOf(sum(sizes)) * (plan.policy.waitsForEmpty ? 1 : 2)),
        unwanted,
      },
      showUserData,
    );
  };
  const comparing = {
    scope,
    plan,
    isNew,
    unitChanges: () => cached(scope, 'units', Infinity, async () => (await pMap(plan.units, ofUnit)).flat()),
  };
  const [ofKinds, instances] = await Promise.all([
    pMap(KINDS, (kind) => kind.compare(comparing)),
    live.flatMap(runningIn).length > 0 ? ownedInstances(scope) : [],
  ]);
  const changes = ofKinds.flat();

  const retagged = changes.find(
    ({ name, kind, action }) =>
      live.some((unit) => unit.name === name && unitKind(unit) === kind) && (action === 'none' || action === 'update'),
  );
  const ofNodes = [
    ...compareInstanceTags(scope, instances, plan.instanceTags),
    ...diffAll(record.inventory.annotations, plan.annotations, 'annotations'),
  ];
  if (retagged && ofNodes.length > 0) {
    Object.assign(retagged, {
      action: 'update',
      impact: retagged.impact ?? 'in-place',
      fields: [...(retagged.fields ?? []), ...ofNodes],
    });
  }
  const isReplaced = (old: LiveUnit) =>
    plan.units.some((unit) => unit.key === old.key && !live.some((one) => isSameUnit(one, unit)));
  const staying = live.filter((one) => !leaving.includes(one)).flatMap(runningIn);
  const fullZones = plan.units.flatMap((unit, index) => (spareInZone(unit, index) < 1 ? unit.zones : []));
  const holdsSlot = ({ AvailabilityZone = '' }) => freeSlots < 1 || fullZones.includes(AvailabilityZone);
  const terminatesFirst = (old: LiveUnit) => staying.length < sum(sizes) && runningIn(old).some(holdsSlot);
  const deletions = [
    ...leaving
      .filter((old) => !isReplaced(old))
      .map((old) => ({
        ...unitDeletion(old),
        terminateFirst: terminatesFirst(old) || undefined,
      })),
    ...without(record.inventory.resources, resourcesOf(plan)).map(deletion),
  ];
  const { replaced, shrunk } = lossesOf(record, plan, sizes, live);
  return {
    changes: [...changes, ...deletions],
    needsConsent: [
      ...replaced.map((old) => `${old.name} is drained and deleted, with its ${runningIn(old).length} nodes.`),
      ...shrunk.map(({ name, from, to }) => `${name} shrinks from ${from} to ${to}.`),
      ...changes.flatMap((change) => evictionsBy(change, live)),
    ],
    sizes,
    instances,
  };
}
