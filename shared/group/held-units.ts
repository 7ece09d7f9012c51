import { DescribeLaunchTemplatesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { unlessMissing } from '../aws/errors.ts';
import type { Sizing } from '../plan/roll/size-targets.ts';
import type { Plan } from '../plan/types.ts';
import { type LiveUnit, observeAnyUnit, type UnitName } from '../resources/live-unit.ts';
import type { Scope } from '../resources/scope.ts';
import { isOwnedBy } from '../spec/ownership.ts';
import type { GroupRecord } from '../store/group-record.ts';

/** EC2 may not show a younger unit's template yet. */
const TEMPLATE_SETTLED_MS = 5 * 60_000;

export const isSameUnit = (a: UnitName, b: UnitName): boolean => a.name === b.name && a.type === b.type;

export const unplanned = <Unit extends UnitName>(units: Unit[], plan: Plan): Unit[] =>
  units.filter((unit) => !plan.units.some((planned) => isSameUnit(planned, unit)));

/** Those of the named units that exist and are the group's own. */
export async function observeHeld(scope: Scope, held: UnitName[]): Promise<LiveUnit[]> {
  const observed = await Promise.all(held.map((unit) => observeAnyUnit(scope, unit)));
  return observed.flatMap((live) => (live && isOwnedBy(live.tags, scope.owner) ? [live] : []));
}

export const isLeaving = ({ held }: GroupRecord, unit: UnitName): boolean =>
  held.some((ref) => isSameUnit(ref, unit) && ref.leaving);

export const sizingOf = (record: GroupRecord, plan: Plan, live: LiveUnit[]): Sizing => ({
  planned: plan.units,
  live: live.map((unit) => ({ ...unit, leaving: isLeaving(record, unit) })),
  targets: record.targets,
  resize: record.resize,
});

/** A unit is bound to its template's id, so one that is made again under the same name does not mend it. */
export async function hasLostTemplate({ aws }: Scope, { nodegroup, asg }: LiveUnit): Promise<boolean> {
  const ofAsg = asg?.LaunchTemplate ?? asg?.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;
  const id = nodegroup ? nodegroup.launchTemplate?.id : ofAsg?.LaunchTemplateId;
  if (!id || !asg?.CreatedTime || Date.now() - asg.CreatedTime.getTime() < TEMPLATE_SETTLED_MS) return false;
  const describe = new DescribeLaunchTemplatesCommand({ LaunchTemplateIds: [id] });
  return !(await unlessMissing(aws.client(EC2Client).send(describe)));
}

/** With a shape that no plan has, so that the next plan replaces these units. */
export const beyondRepair = ({ held }: GroupRecord, broken: UnitName[]): GroupRecord['held'] =>
  held.map((ref) => (broken.some((unit) => isSameUnit(ref, unit)) ? { ...ref, shapeHash: 'failed' } : ref));
