import pMap from 'p-map';
import { unlessFailed } from '../aws/errors.ts';
import { openCluster } from '../kube/cluster.ts';
import { doNotDisrupt, podsHolding } from '../kube/drain.ts';
import { findNodes } from '../nodes/find-nodes.ts';
import { keepsItsSource } from '../plan/adoption.ts';
import { type UnitNames, unitNames } from '../plan/names.ts';
import { withIds } from '../plan/pending-id.ts';
import { ULTRASERVER } from '../plan/reservations/window.ts';
import type { ManagedUnit, Plan } from '../plan/types.ts';
import { launchTemplate } from '../resources/launch-template.ts';
import { observeOwned } from '../resources/lifecycle.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { describeNodegroup, runningIn } from '../resources/live-unit.ts';
import type { Scope } from '../resources/scope.ts';
import { chooseVersion } from '../resources/template-versions.ts';
import { addressOf } from '../spec/group-id.ts';
import { GROUP_TAG } from '../spec/ownership.ts';
import type { Problem } from '../spec/problem.ts';
import { warning } from '../spec/problem.ts';
import { tagList } from '../spec/tags.ts';
import type { RunRecord } from '../store/group-record.ts';
import { idsIn } from './kinds/security.ts';
import { isSameUnit, refOf } from './units.ts';

export const REPLACED_INSTEAD = 'ReplacedInsteadOfRolled';

export const UNSTOPPABLE = 'which cannot be stopped once it has begun';

const isEarlier = (a = '', b = ''): boolean => a !== '' && a.localeCompare(b, 'en', { numeric: true }) < 0;

/** A pod on the unit's nodes that asks not to be disrupted. */
async function heldPodOn(scope: Scope, live: LiveUnit): Promise<string | undefined> {
  const cluster = openCluster(scope.aws, scope.cluster);
  const instanceIds = runningIn(live).map(({ InstanceId = '' }) => InstanceId);
  const nodes = await findNodes(scope, instanceIds, { nodegroups: [live.name] });
  const names = instanceIds.flatMap((id) => nodes.get(id)?.name ?? []);
  const pods = await pMap(names, (name) => podsHolding(cluster, name), { concurrency: 16 });
  const held = pods.flat().find(doNotDisrupt);
  return held && `${held.metadata.namespace}/${held.metadata.name}`;
}

/** Why EKS would refuse to roll a unit that has nodes, or would break a promise in doing so. */
function whyNeverRolled(
  { desired, patching }: RunRecord,
  { policy }: Plan,
  unit: ManagedUnit,
  live: LiveUnit,
): string | undefined {
  if (unit.instanceTypes.some((type) => ULTRASERVER.test(type)))
    return 'EKS rolls a group of UltraServers only at size 0';
  if (live.nodegroup?.capacityType === 'CAPACITY_BLOCK') return 'EKS rolls a group in a Capacity Block only at size 0';
  if (policy.waitsForEmpty) return 'EKS does not wait for a node to empty';
  const isAutomatic = desired.request.automatic || (patching?.isUnderWay && !desired.replan);
  return isAutomatic && policy.window ? "EKS does not stop a roll at a window's end" : undefined;
}

/** Why `UpdateNodegroupVersion` is not to take the group to this unit. */
async function whyRefused(
  scope: Scope,
  record: RunRecord,
  plan: Plan,
  unit: ManagedUnit,
  live: LiveUnit,
): Promise<string | undefined> {
  const { nodegroup = {}, size, templateVersion } = live;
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
  if (size.desired === 0) return undefined;
  const why = whyNeverRolled(record, plan, unit, live);
  const template = await observeOwned(scope, launchTemplate, launchTemplate.nameOf(unit.launchTemplate));
  const isOnTemplate =
    keepsItsSource(unit) || (template && chooseVersion(template, unit, templateVersion).version === templateVersion);
  if (isOnTemplate && (!releaseVersion || releaseVersion === nodegroup.releaseVersion)) return undefined;
  const pod = why ? undefined : await unlessFailed(heldPodOn(scope, live));
  return why ?? (pod && `EKS would evict ${pod}, which asks not to be disrupted`);
}

/** One of this very group, left by a crash or held by another installation, is nothing to go around. */
async function isAnothersName({ aws, cluster, owner }: Scope, name: string): Promise<boolean> {
  const found = await describeNodegroup(aws, cluster.name, name);
  return found !== undefined && found.tags?.[GROUP_TAG] !== owner.groupId;
}

async function freeNames(scope: Scope, unit: ManagedUnit, { id, inventory }: RunRecord): Promise<UnitNames> {
  const { name, cluster, ...place } = addressOf(id);
  const group = { name, type: unit.type, cluster: { ...place, name: cluster } };
  for (let generation = 2; ; generation++) {
    const names = unitNames(group, unit.key === 'all' ? undefined : unit.zones[0], generation);
    const isHeld = inventory.units.some((ref) => ref.name === names.unit);
    if (!isHeld && !(await isAnothersName(scope, names.unit))) return names;
  }
}

async function successorOf(scope: Scope, unit: ManagedUnit, record: RunRecord): Promise<ManagedUnit> {
  const names = await freeNames(scope, unit, record);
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

/** The plan, with a new managed group in place of each that EKS could not roll to it, under a name that is free. */
export async function replaceWhatEksCannotRoll<P extends Plan>(
  scope: Scope,
  record: RunRecord,
  plan: P,
  lives: LiveUnit[],
): Promise<{ plan: P; problems: Problem[] }> {
  const problems: Problem[] = [];
  const units = await pMap(plan.units, async (unit) => {
    const live = lives.find((one) => isSameUnit(one, unit));
    const isSuccessor = unit.type === 'managed' && lives.length > 0 && !refOf(record, unit);
    if (isSuccessor && (await isAnothersName(scope, unit.name))) return successorOf(scope, unit, record);
    const why =
      live &&
      unit.type === 'managed' &&
      (await whyRefused(scope, record, plan, withIds(unit, idsIn(record.inventory.resources)), live));
    if (!why) return unit;
    problems.push(warning(REPLACED_INSTEAD, '', `${why}, so a new group takes over from ${unit.name}, node by node.`));
    return successorOf(scope, unit, record);
  });
  return { plan: units.some((unit, index) => unit !== plan.units[index]) ? { ...plan, units } : plan, problems };
}
