import { weightOf } from '../plan/roll/roll-step.ts';
import { healthIssue, launchFailure } from '../resources/launch-failures.ts';
import { secondsStill } from '../runs/pace.ts';
import { type Run, saveProgress } from '../runs/run.ts';
import type { PlannedRun } from '../runs/scope.ts';
import type { Cause } from '../spec/status.ts';
import type { PlannedUnit } from './courses.ts';
import { diagnoseJoin } from './diagnose/diagnose.ts';
import { lacksDevices, type Member, membersOf } from './survey.ts';

export interface Trouble {
  cause: Cause;
  /** One instance is at fault, and another might do better. */
  straggler?: Member;
  /** EKS has given the group up, and it holds no instance. */
  isStillborn?: boolean;
}

/** Before this, an instance has said nothing that would tell. */
const DIAGNOSE_AFTER_SECONDS = 45;
const DIAGNOSE_EVERY_SECONDS = 15;
/** For a device plugin's image to be pulled. */
const DEVICE_SECONDS = 10 * 60;
/** More than the replacement of stragglers accounts for. */
const MAX_LOSSES = 5;

export const joinSeconds = ({ record: { spec, pins } }: Run): number =>
  spec.update.joinTimeout ?? (pins.image?.family === 'windows' ? 25 : 15) * 60;

export const isShort = ({ live, members }: PlannedUnit): boolean => weightOf(members) < live.size.desired;

async function launchTrouble(run: PlannedRun, unit: PlannedUnit): Promise<Trouble | undefined> {
  const { plannedAt = 0, verifiedByEks = [] } = run.record.progress;
  const { nodegroup, name } = unit.live;
  const failure = isShort(unit) ? await launchFailure(run.scope, unit.live, plannedAt) : undefined;
  // The issues of a group that failed for an earlier request stay listed after their cause is gone.
  const hasFailed = nodegroup?.status === 'CREATE_FAILED' && verifiedByEks.includes(name);
  const isWanting = isShort(unit) || !unit.members.some(({ node }) => node);
  const cause = failure ?? (hasFailed && isWanting ? healthIssue(nodegroup.health?.issues) : undefined);
  const isStillborn = hasFailed && unit.members.length === 0;
  // The ASG tries again by itself.
  return cause && (cause.class !== 'Transient' || isStillborn) ? { cause, isStillborn } : undefined;
}

async function joinTrouble(run: PlannedRun, member: Member, seconds: number): Promise<Trouble | undefined> {
  const isOverdue = seconds > joinSeconds(run);
  const sinceLast = (Date.now() - (run.record.progress.diagnosedAt ?? 0)) / 1000;
  if (!isOverdue && (seconds < DIAGNOSE_AFTER_SECONDS || sinceLast < DIAGNOSE_EVERY_SECONDS)) return undefined;
  const { certain, ...cause } = await diagnoseJoin(run.scope.aws, run.plan, member.instanceId);
  if (certain) return { cause };
  if (isOverdue) return { cause, straggler: member };
  await saveProgress(run, { diagnosedAt: Date.now() });
  return undefined;
}

function deviceTrouble(member: Member, all: Member[]): Trouble {
  const short = Object.entries(member.devices ?? {}).filter(([, { advertised, expected }]) => advertised < expected);
  const counts = short.map(([name, { advertised, expected }]) => `${advertised} of ${expected} ${name}`);
  const message = `${member.node?.name} (${member.instanceId}) advertises ${counts.join(' and ')}.`;
  const hasPlugin = short.every(([name]) => all.some(({ devices }) => (devices?.[name]?.advertised ?? 0) > 0));
  if (hasPlugin) {
    const nextAction = 'Report the instance to AWS, and apply again to replace it.';
    return { cause: { class: 'Invalid', code: 'DevicesMissing', message, nextAction }, straggler: member };
  }
  const nextAction = 'No node has any: install the device plugin, or name it under addons.';
  return { cause: { class: 'Invalid', code: 'DevicePluginMissing', message, nextAction } };
}

const notReady = ({ node, instanceId }: Member, seconds: number): Cause => ({
  class: 'Invalid',
  code: 'NodeNotReady',
  message: `${node?.name} (${instanceId}) has not been Ready for ${Math.round(seconds / 60)} minutes: ${node?.notReadyReason}`,
  nextAction: "Read the node's conditions with `kubectl describe node`, and check the cluster's network plugin.",
});

async function nodeTrouble(run: PlannedRun, members: Member[]): Promise<Trouble | undefined> {
  const unready = members
    .filter(({ usable, outdated, retiring }) => !usable && !outdated && !retiring)
    .map((member) => ({
      member,
      seconds: (Date.now() - (run.record.progress.unreadySince?.[member.instanceId] ?? Date.now())) / 1000,
    }))
    .sort((a, b) => b.seconds - a.seconds);

  const short = unready.find(
    ({ member, seconds }) => member.node?.ready && lacksDevices(member) && seconds > DEVICE_SECONDS,
  );
  if (short) return deviceTrouble(short.member, members);
  const stuck = unready.find(({ member: { node }, seconds }) => node && !node.ready && seconds > joinSeconds(run));
  if (stuck) return { cause: notReady(stuck.member, stuck.seconds) };
  const absent = unready.find(({ member }) => !member.node);
  return absent && joinTrouble(run, absent.member, absent.seconds);
}

/** What keeps the nodes from being Ready, as soon as that can be told. Launch errors come first: they cause the rest. */
export async function findTrouble(
  run: PlannedRun,
  units: PlannedUnit[],
  isBlind: boolean,
): Promise<Trouble | undefined> {
  const ofLaunch = (await Promise.all(units.map((unit) => launchTrouble(run, unit)))).filter(
    (one) => one !== undefined,
  );
  const lasting = ofLaunch.find(({ cause }) => cause.class !== 'Capacity' && cause.code !== 'NodeCreationFailure');
  if (lasting) return lasting;
  return (isBlind ? undefined : await nodeTrouble(run, membersOf(units))) ?? ofLaunch[0];
}

const KEEP_ENDING: Cause = {
  class: 'Invalid',
  code: 'InstancesKeepEnding',
  message: 'Instance after instance has ended before it was a usable node.',
  nextAction: "Read the Auto Scaling group's activity. Health checks, Spot interruptions or user data may end them.",
};

/** For a group that has come no further for as long as a node may take, with no cause on show. */
export async function stall(run: PlannedRun, units: PlannedUnit[], waitingFor: string): Promise<Trouble | undefined> {
  const { since = 0, polls = 0 } = run.record.progress.losses ?? {};
  if (polls > MAX_LOSSES && Date.now() - since > joinSeconds(run) * 1000) return { cause: KEEP_ENDING };
  if (secondsStill(run) <= joinSeconds(run)) return undefined;
  for (const { live } of units) {
    const cause = healthIssue(live.nodegroup?.health?.issues) ?? (await launchFailure(run.scope, live, 0));
    if (cause) return { cause };
  }
  const message = `Nothing has changed in ${Math.round(secondsStill(run) / 60)} minutes of waiting for ${waitingFor}.`;
  return {
    cause: {
      class: 'Invalid',
      code: 'NoProgress',
      message,
      nextAction: "Read the Auto Scaling group's activity, then apply again.",
    },
  };
}
