import { DescribeLaunchTemplatesCommand, EC2Client } from '@aws-sdk/client-ec2';
import type { Aws } from '../aws/clients.ts';
import { unlessMissing } from '../aws/errors.ts';
import { followAutoscaler, isEnding, isTerminated, READ_LAG_MS } from '../nodes/ledger.ts';
import type { Holding } from '../nodes/sizes.ts';
import { findAsgs } from '../resources/cluster-asgs.ts';
import type { LiveUnit, UnitName } from '../resources/live-unit.ts';
import {
  isInStandby,
  isStray,
  observeAnyUnit,
  runningIn,
  selfManagedUnitOf,
  templateOf,
  weightRunningIn,
} from '../resources/live-unit.ts';
import { getRole, roleNameIn } from '../resources/node-role.ts';
import type { Scope } from '../resources/scope.ts';
import { notVisibleYet } from '../resources/scope.ts';
import { Failure } from '../spec/errors.ts';
import { GROUP_TAG, INSTALLATION_TAG, isOwnedBy, ownershipTags } from '../spec/ownership.ts';
import type { Problem } from '../spec/problem.ts';
import { warning } from '../spec/problem.ts';
import { tagMap } from '../spec/tags.ts';
import type { RunRecord, UnitRef } from '../store/group-record.ts';
import type { SizeTarget } from '../store/ledger.ts';
import { scopeFor } from './inventory.ts';

/** EC2 may not show a younger unit's template yet. */
const TEMPLATE_SETTLED_MS = 5 * 60_000;

export const isSameUnit = (a: UnitName, b: UnitName): boolean => a.name === b.name && a.type === b.type;

export const refOf = ({ inventory }: RunRecord, unit: UnitName): UnitRef | undefined =>
  inventory.units.find((ref) => isSameUnit(ref, unit));

export const unplanned = <Unit extends UnitName>(units: Unit[], plan: { units: UnitName[] }): Unit[] =>
  units.filter((unit) => !plan.units.some((planned) => isSameUnit(planned, unit)));

/** A read of an ASG may not show yet that it is being deleted. */
export function asRecorded(record: RunRecord, live: LiveUnit): LiveUnit {
  const { deletedAt = 0 } = refOf(record, live) ?? {};
  return !live.nodegroup && Date.now() < deletedAt + READ_LAG_MS ? { ...live, deleting: true } : live;
}

export const TAKEN_OVER = 'AdoptedElsewhere';

/** An installation that has lost a group neither changes it nor makes it again. */
function assertNotTakenOver({ owner }: Scope, { name, tags }: LiveUnit): void {
  const installation = tags[INSTALLATION_TAG];
  if (!installation || installation === owner.installation || tags[GROUP_TAG] !== owner.groupId) return;
  throw new Failure(
    'Conflict',
    TAKEN_OVER,
    `The installation ${installation} has adopted ${name}, so this one leaves it alone.`,
    {
      nextAction: 'Forget it here with `nodeyard release`, or take it back with `nodeyard adopt`.',
    },
  );
}

/** The installation that took the group may have replaced its units since. Every unit's ASG has the group's tag. */
async function assertNoSuccessorElsewhere(scope: Scope): Promise<void> {
  const asgs = await findAsgs(scope.aws, [{ Name: `tag:${GROUP_TAG}`, Values: [scope.owner.groupId] }]);
  for (const unit of asgs.map((asg) => selfManagedUnitOf('all', asg)))
    assertNotTakenOver(scope, { ...unit, name: unit.tags['eks:nodegroup-name'] ?? unit.name });
}

/** A read from before an adoption would have the unit pass for gone, and its size be lost. */
export function assertTagsShown({ name, adoptedAt = 0 }: UnitRef, { tags, asg }: LiveUnit): void {
  const isUntagged = !tags[INSTALLATION_TAG] || (asg && !tagMap(asg.Tags)[INSTALLATION_TAG]);
  if (isUntagged && Date.now() < adoptedAt + READ_LAG_MS) throw notVisibleYet(`ownership tags of ${name}`);
}

/** Those of the recorded units that exist and are the group's own. */
export async function observeUnits(scope: Scope, record: RunRecord): Promise<LiveUnit[]> {
  const observed = await Promise.all(record.inventory.units.map((unit) => observeAnyUnit(scope, unit)));
  for (const [index, ref] of record.inventory.units.entries()) {
    const live = observed[index];
    if (!live || !ref.served) continue;
    assertNotTakenOver(scope, live);
    assertTagsShown(ref, live);
  }
  if (record.inventory.units.some(({ served, deletedAt }, index) => served && !deletedAt && !observed[index]))
    await assertNoSuccessorElsewhere(scope);
  return observed.flatMap((live) => (live && isOwnedBy(live.tags, scope.owner) ? asRecorded(record, live) : []));
}

export const observeLive = async (aws: Aws, record: RunRecord): Promise<LiveUnit[]> =>
  (await observeUnits(scopeFor(aws, record), record)).filter(({ deleting }) => !deleting);

/** The size goes on record with it, since reads may show EKS's surge for longer than the size target is kept. */
export function endedUpdate({ sizes }: RunRecord, { name }: UnitName): UnitRef['update'] {
  const target = sizes[name];
  return { endedAt: Date.now(), size: target && Math.max(target.wanted, target.seen ?? 0) };
}

/** Whether a read of the ASG is older than the last termination or bounds that are known, or may show the middle of EKS's last roll. */
export function isStale(record: RunRecord, live: LiveUnit): boolean {
  const running = runningIn(live);
  if (running.some(({ InstanceId = '' }) => isEnding(record, InstanceId, Date.now()))) return true;
  const aside = live.instances.filter(isInStandby);
  if (aside.some(({ InstanceId = '' }) => isTerminated(record, InstanceId, Date.now()))) return true;
  const { update, bounded } = refOf(record, live) ?? {};
  const showsOtherBounds = bounded && (live.size.min !== bounded.min || live.size.max !== bounded.max);
  if (showsOtherBounds && Date.now() < bounded.at + READ_LAG_MS) return true;
  if (!update || Date.now() >= (update.endedAt ?? Infinity) + READ_LAG_MS) return false;
  const { seen = update.size ?? live.size.desired, resize } = record.sizes[live.name] ?? {};
  return live.size.desired > Math.max(seen, resize?.to ?? 0) || running.some((instance) => isStray(live, instance));
}

/** A unit's size target as it stands now. While EKS rolls a group, its size holds EKS's own surge. */
export function targetOf(record: RunRecord, ref: UnitRef, live: LiveUnit | undefined): SizeTarget | undefined {
  const stored = record.sizes[ref.name];
  if (!live) return stored && { ...stored, seen: undefined, resize: undefined };
  const { desired } = live.size;
  if (!stored) return { wanted: ref.leaving ? 0 : desired, standing: desired, seen: desired };
  const isUnsure = live.nodegroup?.status === 'UPDATING' || isStale(record, live);
  return (!isUnsure && followAutoscaler(stored, desired, Date.now())) || stored;
}

export function holdingsOf(record: RunRecord, lives: LiveUnit[]): Holding[] {
  return record.inventory.units.flatMap((ref) => {
    const live = lives.find((one) => isSameUnit(one, ref));
    const target = targetOf(record, ref, live);
    const running = live ? weightRunningIn(live) : 0;
    return target
      ? { key: ref.key, name: ref.name, wanted: target.wanted, running, isLeaving: Boolean(ref.leaving) }
      : [];
  });
}

/** A unit is bound to its template's id, so one that is made again under the same name does not mend it. */
export async function hasLostTemplate({ aws }: Scope, { nodegroup, asg }: LiveUnit): Promise<boolean> {
  const id = nodegroup ? nodegroup.launchTemplate?.id : templateOf(asg)?.LaunchTemplateId;
  if (!id || !asg?.CreatedTime || Date.now() - asg.CreatedTime.getTime() < TEMPLATE_SETTLED_MS) return false;
  const describe = new DescribeLaunchTemplatesCommand({ LaunchTemplateIds: [id] });
  return !(await unlessMissing(aws.client(EC2Client).send(describe)));
}

/** Why no change can make the unit work again, if none can. EKS mends neither its ASG nor the profile of its role. */
export async function whyBeyondRepair(scope: Scope, live: LiveUnit): Promise<Problem | undefined> {
  const { name, nodegroup, asg } = live;
  if (await hasLostTemplate(scope, live))
    return warning('TemplateDeleted', '', `The launch template of ${name} was deleted.`);
  const { createdAt, status, nodeRole = '' } = nodegroup ?? {};
  if (!createdAt || !(status === 'ACTIVE' || status === 'DEGRADED') || Date.now() - createdAt.getTime() < READ_LAG_MS)
    return undefined;
  if (!asg) return warning('AsgDeleted', '', `The Auto Scaling group of ${name} was deleted.`);
  const role = await getRole(scope, roleNameIn(nodeRole));
  return role?.CreateDate && role.CreateDate <= createdAt
    ? undefined
    : warning('RoleDeleted', '', `The node role of ${name} was deleted.`);
}

/** A unit that still launches from the group's template is the group's, whatever has become of its tags. */
export async function assertStillOwned(
  scope: Scope,
  { inventory, desired }: RunRecord,
  owned: UnitName[],
): Promise<void> {
  const templates = [
    ...inventory.resources.flatMap(({ kind, name }) => (kind === 'launch-template' ? name : [])),
    ...(desired.pins.adoption?.units.map(({ source }) => source?.name ?? '') ?? []),
  ];
  for (const ref of unplanned(inventory.units, { units: owned }).filter(
    ({ served, deletedAt }) => served && !deletedAt,
  )) {
    const live = await observeAnyUnit(scope, ref);
    const template = live?.nodegroup?.launchTemplate?.name ?? templateOf(live?.asg)?.LaunchTemplateName;
    if (!live || live.deleting || isOwnedBy(live.tags, scope.owner) || !templates.includes(template ?? '')) continue;
    const tags = Object.entries(ownershipTags(scope.owner)).map(([key, value]) => `${key}=${value}`);
    throw new Failure(
      'Conflict',
      'OwnershipLost',
      `${ref.name} runs on, but has lost its ownership tags, so nothing was removed.`,
      {
        nextAction: `Tag it with ${tags.join(' and ')} again, or adopt it again, or delete it yourself. Then repeat the command.`,
      },
    );
  }
}

/** A shape that no plan has, so that the next plan replaces the unit. */
export const BEYOND_REPAIR = 'failed';
