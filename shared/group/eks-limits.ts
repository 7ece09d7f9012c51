import pMap from 'p-map';
import { keepsItsSource } from '../plan/adoption.ts';
import { unitNames } from '../plan/names.ts';
import { withIds } from '../plan/pending-id.ts';
import { ULTRASERVER } from '../plan/reservations/window.ts';
import type { ManagedUnit, Plan } from '../plan/types.ts';
import { launchTemplate } from '../resources/launch-template.ts';
import { observeOwned } from '../resources/lifecycle.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import type { Scope } from '../resources/scope.ts';
import { chooseVersion } from '../resources/template-versions.ts';
import { addressOf } from '../spec/group-id.ts';
import type { Problem } from '../spec/problem.ts';
import { warning } from '../spec/problem.ts';
import { tagList } from '../spec/tags.ts';
import type { RunRecord } from '../store/group-record.ts';
import { idsIn } from './kinds/security.ts';
import { isSameUnit } from './units.ts';

export const REPLACED_INSTEAD = 'ReplacedInsteadOfRolled';

export const UNSTOPPABLE = 'which cannot be stopped once it has begun';

const isEarlier = (a = '', b = ''): boolean => a !== '' && a.localeCompare(b, 'en', { numeric: true }) < 0;

/** Why `UpdateNodegroupVersion` would refuse to take the group to this unit. */
async function whyRefused(
  scope: Scope,
  unit: ManagedUnit,
  { nodegroup = {}, size, templateVersion }: LiveUnit,
): Promise<string | undefined> {
  if (unit.needsSuccessor)
    return nodegroup.launchTemplate
      ? 'Other groups use its launch template, and EKS gives a group no other'
      : 'EKS gives no launch template to a group that was made without one';
  const { version, releaseVersion } = unit.input;
  if (
    isEarlier(version, nodegroup.version) ||
    (version === nodegroup.version && isEarlier(releaseVersion, nodegroup.releaseVersion))
  ) {
    return 'EKS does not take a group back to an earlier release';
  }
  const isUltraServer = unit.instanceTypes.some((type) => ULTRASERVER.test(type));
  if (size.desired === 0 || (nodegroup.capacityType !== 'CAPACITY_BLOCK' && !isUltraServer)) return undefined;
  const template = await observeOwned(scope, launchTemplate, launchTemplate.nameOf(unit.launchTemplate));
  const isOnTemplate =
    keepsItsSource(unit) || (template && chooseVersion(template, unit, templateVersion).version === templateVersion);
  const isCurrent = isOnTemplate && (!releaseVersion || releaseVersion === nodegroup.releaseVersion);
  return isCurrent
    ? undefined
    : `EKS rolls a group ${isUltraServer ? 'of UltraServers' : 'in a Capacity Block'} only at size 0`;
}

function successorOf(unit: ManagedUnit, { id, inventory }: RunRecord): ManagedUnit {
  const { name, cluster, ...place } = addressOf(id);
  const group = { name, type: unit.type, cluster: { ...place, name: cluster } };
  const candidates = inventory.units.map((_, index) =>
    unitNames(group, unit.key === 'all' ? undefined : unit.zones[0], index + 2),
  );
  const names =
    candidates.find((one) => inventory.units.every((ref) => ref.name !== one.unit)) ?? unitNames(group, undefined, 1);
  return {
    ...unit,
    name: names.unit,
    asFound: undefined,
    needsSuccessor: undefined,
    launchTemplate: {
      ...unit.launchTemplate,
      LaunchTemplateName: names.template,
      TagSpecifications: [{ ResourceType: 'launch-template', Tags: tagList(unit.input.tags ?? {}) }],
    },
    input: {
      ...unit.input,
      diskSize: undefined,
      remoteAccess: undefined,
      nodegroupName: names.unit,
      launchTemplate: { ...unit.input.launchTemplate, name: names.template },
    },
  };
}

/** The plan, with a new managed group in place of each that EKS could not roll to it. */
export async function replaceWhatEksCannotRoll<P extends Plan>(
  scope: Scope,
  record: RunRecord,
  plan: P,
  lives: LiveUnit[],
): Promise<{ plan: P; problems: Problem[] }> {
  const problems: Problem[] = [];
  const units = await pMap(plan.units, async (unit) => {
    const live = lives.find((one) => isSameUnit(one, unit));
    const why =
      live &&
      unit.type === 'managed' &&
      (await whyRefused(scope, withIds(unit, idsIn(record.inventory.resources)), live));
    if (!why) return unit;
    problems.push(warning(REPLACED_INSTEAD, '', `${why}, so a new group takes over from ${unit.name}, node by node.`));
    return successorOf(unit, record);
  });
  return { plan: problems.length > 0 ? { ...plan, units } : plan, problems };
}
