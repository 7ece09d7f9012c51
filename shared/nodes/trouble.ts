import { refOf } from '../group/units.ts';
import type { NodePolicy } from '../plan/types.ts';
import { healthIssue, launchFailure } from '../resources/launch-failures.ts';
import { secondsSince, secondsStill } from '../runs/pace.ts';
import type { PlannedRun, Run } from '../runs/run.ts';
import { saveWatch, watchOf } from '../runs/run.ts';
import { causeOf, Failure, failureFrom } from '../spec/errors.ts';
import type { Cause } from '../spec/status.ts';
import { sum } from '../spec/sum.ts';
import { diagnoseJoin } from './diagnose/diagnose.ts';
import { READ_LAG_MS } from './ledger.ts';
import type { Decision } from './model.ts';
import { nodesOf, weightOf } from './model.ts';
import type { LiveNode, LiveNodeUnit, Observation } from './observe.ts';

export interface Trouble {
  cause: Cause;
  /** One instance is at fault, and another might do better. */
  straggler?: LiveNode;
  /** EKS has given the group up, and it holds no instance. */
  hasFailedEmpty?: boolean;
}

/** Before this, an instance has said nothing that would tell. */
const DIAGNOSE_AFTER_SECONDS = 45;
const DIAGNOSE_EVERY_SECONDS = 15;
/** For a device plugin's image to be pulled. */
export const DEVICE_SECONDS = 10 * 60;
/** More than the replacement of stragglers accounts for. */
export const MAX_LOSSES = 5;
/** Long enough to ride out a blip before the cluster is taken to be out of reach. */
export const BLIP_SECONDS = 60;
const OUTAGE_SECONDS = 5 * 60;

const invalid = (code: string, message: string, nextAction: string): Cause => ({
  class: 'Invalid',
  code,
  message,
  nextAction,
});

/** Why a unit has fewer instances than its desired size, if AWS says. */
export async function launchTrouble(
  run: PlannedRun,
  { live, nodes, size }: LiveNodeUnit,
): Promise<Trouble | undefined> {
  const { record, scope, generation } = run;
  const isShort = weightOf(nodes) < size.desired;
  const askedAt = Math.max(record.operation?.plannedAt ?? 0, record.operation?.watch.room?.at ?? 0);
  const failure = isShort ? await launchFailure(scope, live, askedAt) : undefined;
  // The issues of a group that failed for an earlier request stay listed after their cause is gone.
  const hasFailed = live.nodegroup?.status === 'CREATE_FAILED' && refOf(record, live)?.verifiedFor === generation;
  const isWanting = isShort || !nodes.some(({ kube }) => kube);
  const cause = failure ?? (hasFailed && isWanting ? healthIssue(live.nodegroup?.health?.issues) : undefined);
  const hasFailedEmpty = hasFailed && nodes.length === 0;
  // An instance that was just terminated may still count against the quota.
  const isFreeing = Object.values(record.disruptions).some(
    ({ phase, since }) => phase === 'terminated' && Date.now() < since + READ_LAG_MS,
  );
  if (cause?.class === 'Quota' && isFreeing) return undefined;
  // The ASG tries again by itself.
  return cause && (cause.class !== 'Transient' || hasFailedEmpty) ? { cause, hasFailedEmpty } : undefined;
}

/**
 * Nobody has asked for a wide surge, so a quota or a shortage that stops part of it only slows the roll to the room that
 * there is. Gives the troubles that are left.
 */
export async function narrowSurge(
  run: PlannedRun,
  units: LiveNodeUnit[],
  wanted: number,
  troubles: Trouble[],
): Promise<Trouble[]> {
  const others = troubles.filter(({ cause }) => cause.class !== 'Quota' && cause.class !== 'Capacity');
  const surge = Math.min(sum(units.map(({ size }) => size.desired)) - wanted, watchOf(run).room?.nodes ?? Infinity);
  if (!run.plan.policy.hasDefaultPace || others.length === troubles.length || surge <= 1) return troubles;
  const launched = weightOf(nodesOf(units)) - wanted;
  // Activities carry whole seconds.
  await saveWatch(run, { room: { nodes: Math.max(1, Math.min(launched, surge - 1)), at: Date.now() + 1000 } });
  return others;
}

async function joinTrouble(run: PlannedRun, node: LiveNode, seconds: number): Promise<Trouble | undefined> {
  const isOverdue = seconds > run.plan.policy.joinSeconds;
  const isDue =
    seconds >= DIAGNOSE_AFTER_SECONDS && secondsSince(watchOf(run).diagnosedAt ?? 0) >= DIAGNOSE_EVERY_SECONDS;
  if (!isOverdue && !isDue) return undefined;

  const { certain, ...cause } = await diagnoseJoin(run.scope.aws, run.plan, node.instanceId);
  if (certain) return { cause };
  if (isOverdue) return { cause, straggler: node };
  await saveWatch(run, { diagnosedAt: Date.now() });
  return undefined;
}

function deviceTrouble(node: LiveNode, all: LiveNode[]): Trouble {
  const short = Object.entries(node.devices ?? {}).filter(([, { advertised, expected }]) => advertised < expected);
  const counts = short.map(([name, { advertised, expected }]) => `${advertised} of ${expected} ${name}`);
  const message = `${node.kube?.name} (${node.instanceId}) advertises ${counts.join(' and ')}.`;
  const hasPlugin = short.every(([name]) => all.some(({ devices }) => (devices?.[name]?.advertised ?? 0) > 0));
  return hasPlugin
    ? {
        cause: invalid('DevicesMissing', message, 'Report the instance to AWS, and apply again to replace it.'),
        straggler: node,
      }
    : {
        cause: invalid(
          'DevicePluginMissing',
          message,
          'No node has any: install the device plugin, or name it under addons.',
        ),
      };
}

const notReady = ({ kube, instanceId }: LiveNode, seconds: number): Cause =>
  invalid(
    'NodeNotReady',
    `${kube?.name} (${instanceId}) has not been Ready for ${Math.round(seconds / 60)} minutes: ${kube?.notReadyReason}`,
    "Read the node's conditions with `kubectl describe node`, and check the cluster's network plugin.",
  );

async function nodeTrouble(run: PlannedRun, nodes: LiveNode[]): Promise<Trouble | undefined> {
  const { unusableSince } = watchOf(run);
  const awaited = nodes
    .filter(
      ({ health, outdated, instanceId }) =>
        health !== 'usable' && health !== 'broken' && !outdated && !run.record.disruptions[instanceId],
    )
    .map((node) => ({ node, seconds: secondsSince(unusableSince[node.instanceId] ?? Date.now()) }))
    .sort((a, b) => b.seconds - a.seconds);

  const short = awaited.find(({ node, seconds }) => node.kube?.ready && seconds > DEVICE_SECONDS);
  if (short) return deviceTrouble(short.node, nodes);
  const stuck = awaited.find(
    ({ node, seconds }) => node.kube?.ready === false && seconds > run.plan.policy.joinSeconds,
  );
  if (stuck) return { cause: notReady(stuck.node, stuck.seconds), straggler: stuck.node };
  const absent = awaited.find(({ node }) => !node.kube);
  return absent && joinTrouble(run, absent.node, absent.seconds);
}

/** What keeps the nodes from being Ready, as soon as that can be told. Launch errors come first: they cause the rest. */
export async function findTrouble(
  run: PlannedRun,
  { units, unreachable }: Observation,
  ofLaunch: Trouble[],
): Promise<Trouble | undefined> {
  const lasting = ofLaunch.find(({ cause }) => cause.class !== 'Capacity' && cause.code !== 'NodeCreationFailure');
  const nodes = nodesOf(units.filter(({ planned, needsUpdate }) => planned && !needsUpdate));
  return lasting ?? (unreachable ? undefined : await nodeTrouble(run, nodes)) ?? ofLaunch[0];
}

/** For a group that has come no further for as long as a node may take, with no cause on show. */
export async function findStall(
  run: PlannedRun,
  { units }: Observation,
  waitingFor: string,
): Promise<Trouble | undefined> {
  const { since = 0, instanceIds = [] } = watchOf(run).losses ?? {};
  const { joinSeconds } = run.plan.policy;
  const seconds = secondsStill(run);
  if (instanceIds.length > MAX_LOSSES && secondsSince(since) > joinSeconds) {
    const nextAction =
      "Read the Auto Scaling group's activity. Health checks, Spot interruptions or user data may end them.";
    return {
      cause: invalid(
        'InstancesKeepEnding',
        'Instance after instance has ended before it was a usable node.',
        nextAction,
      ),
    };
  }
  if (seconds <= Math.max(joinSeconds, READ_LAG_MS / 500)) return undefined;

  const inRepair = nodesOf(units).find(({ instanceId }) => run.record.disruptions[instanceId]?.reason === 'repair');
  if (inRepair) {
    const message = `${inRepair.kube?.name} (${inRepair.instanceId}) has a fault, and its repair has not ended.`;
    const nextAction = '`nodeyard status` says what the repair waits for. Apply again once the node is sound.';
    return { cause: invalid('NodeNotReady', message, nextAction) };
  }
  const broken = nodesOf(units).find(({ health }) => health === 'broken');
  if (broken) return { cause: notReady(broken, seconds) };
  for (const { live } of units.filter(({ planned }) => planned)) {
    const cause = healthIssue(live.nodegroup?.health?.issues) ?? (await launchFailure(run.scope, live, 0));
    if (cause) return { cause };
  }
  const silent = nodesOf(units).find(({ kube }) => kube?.ready === false);
  if (silent) return { cause: notReady(silent, seconds) };
  const message = `Nothing has changed in ${Math.round(seconds / 60)} minutes of waiting for ${waitingFor}.`;
  return { cause: invalid('NoProgress', message, "Read the Auto Scaling group's activity, then apply again.") };
}

export const secondsUnreachable = (run: Run): number => secondsSince(watchOf(run).unreachableSince ?? Date.now());

/** What the drains wait for, if anything. One that has taken too long ends the request, and its node stays. */
export function awaitDrains(
  run: Run,
  { next, draining }: Decision,
  { unreachable }: Observation,
  policy: NodePolicy,
): string | undefined {
  const [first] = draining as LiveNode[];
  if (next === 'cluster-unreachable' && unreachable) {
    if (secondsUnreachable(run) < (unreachable.name === 'Transient' ? OUTAGE_SECONDS : BLIP_SECONDS))
      return 'the cluster to answer';
    throw failureFrom({
      ...causeOf(unreachable),
      message: `No node was removed, because none can be drained: ${unreachable.message}`,
    });
  }
  if (next === 'drain-blocked') {
    const reason = first?.drain?.blocked.slice(0, 3).join('; ') || `${first?.drain?.remaining} pods have not ended`;
    throw new Failure(
      'Conflict',
      'DrainBlocked',
      `${first?.kube?.name} did not drain in ${policy.drainSeconds} s: ${reason}`,
      {
        nextAction:
          'Relax the disruption budget or raise update.drainTimeout, and repeat. --force ends the pods anyway.',
      },
    );
  }
  if (!first) return undefined;
  if (run.record.disruptions[first.instanceId]?.phase === 'cordoned') return 'old nodes to empty';
  const [blocked] = draining.flatMap(({ drain }) => drain?.blocked ?? []);
  return `${draining.length === 1 ? first.kube?.name : `${draining.length} nodes`} to drain${blocked ? ` (${blocked})` : ''}`;
}
