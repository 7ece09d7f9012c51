import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { UNSTOPPABLE } from '../group/eks-limits.ts';
import { isSame } from '../group/intake/wishes.ts';
import { followsSpec } from '../group/operation.ts';
import { refOf } from '../group/units.ts';
import type { Decision } from '../nodes/model.ts';
import { isUsable, nodesOf, weightOf } from '../nodes/model.ts';
import type { LiveNodeUnit, Observation } from '../nodes/observe.ts';
import { readyIn, reportNodes } from '../nodes/report.ts';
import type { ReservationPhase } from '../nodes/reservation-phase.ts';
import type { Trouble } from '../nodes/trouble.ts';
import { awaitDrains, BLIP_SECONDS, findStall, findTrouble, secondsUnreachable } from '../nodes/trouble.ts';
import { resumeProcesses, suspendedIn } from '../resources/asg-attachments.ts';
import type { Scope } from '../resources/scope.ts';
import { bootPollInterval, longPollInterval, pollInterval, secondsSince } from '../runs/pace.ts';
import type { Outcome, PlannedRun } from '../runs/run.ts';
import { DONE, operationOf, pending, save, watchOf } from '../runs/run.ts';
import { counted } from '../spec/counted.ts';
import { causeOf, failureFrom } from '../spec/errors.ts';
import type { Problem } from '../spec/problem.ts';
import { warning } from '../spec/problem.ts';
import type { Cause } from '../spec/status.ts';
import { sum } from '../spec/sum.ts';
import type { StoredPlan } from '../store/group-items.ts';
import { loadPlan } from '../store/group-items.ts';

const HOUR = 3600;
const MAX_REPLACED_NODES = 3;
const MAX_RECREATIONS = 3;
/** Long enough for the ASG to have tried more than once. */
const FALL_BACK_AFTER_SECONDS = 45;

/** AWS suspends launches after about a day of failures. */
async function keepLaunching({ aws }: Scope, units: LiveNodeUnit[]): Promise<void> {
  for (const { live, planned } of units) {
    const isAsked = planned?.type === 'self-managed' && planned.suspendedProcesses.includes('Launch');
    if (!live.asg || isAsked || !suspendedIn(live.asg).includes('Launch')) continue;
    await resumeProcesses(aws.client(AutoScalingClient), live.asg.AutoScalingGroupName ?? '', ['Launch']);
  }
}

async function waitOutShortage(
  run: PlannedRun,
  units: LiveNodeUnit[],
  { cause, hasFailedEmpty }: Trouble,
): Promise<Outcome> {
  const { plan, record } = run;
  const { kind, plannedAt = 0, watch } = operationOf(run);
  const { shortageSince = Date.now() } = watch;
  const waited = secondsSince(shortageSince);
  const left = plan.policy.shortageSeconds - waited;
  if (left <= 0)
    throw failureFrom({
      ...cause,
      message: `No capacity came in ${Math.round(waited / 60)} minutes: ${cause.message}`,
    });

  await save(run, (newest) => {
    watchOf({ record: newest }).shortageSince = shortageSince;
    newest.status.cause = cause;
  });
  // A group that this very request has emptied, or whose predecessor still serves, has pods that are bound to its zone.
  const isEmpty = nodesOf(units).length === 0 && !(record.desired.request.updates && watch.mostNodes > 0);
  const mayFallBack = plan.capacity.canFallBack && kind !== 'rollback' && followsSpec(record) && isEmpty;
  if (mayFallBack && secondsSince(plannedAt) > FALL_BACK_AFTER_SECONDS) return { is: 'shortage' };
  if (hasFailedEmpty) return { is: 'recreate' };
  await keepLaunching(run.scope, units);
  // A pooled group waits for the rebalancer, unless it is rolling, and so waits for the slot of a node that is ending.
  const isRolling = record.desired.request.action !== 'assign' && units.some(({ name }) => record.sizes[name]?.zones);
  const isFarOff = left > HOUR && waited >= (plan.capacity.pool && !isRolling ? 0 : HOUR);
  return pending('capacity', Math.min(left, longPollInterval(shortageSince)), isFarOff);
}

/** Waits out, works around, or throws. RecordFailure then sees to the rollback. */
async function remedy(run: PlannedRun, units: LiveNodeUnit[], trouble: Trouble): Promise<Outcome> {
  const { cause, straggler, hasFailedEmpty } = trouble;
  const { replacedNodes, recreations } = watchOf(run);
  if (cause.class === 'Capacity') return waitOutShortage(run, units, trouble);
  if (hasFailedEmpty && cause.class === 'Transient' && recreations < MAX_RECREATIONS) return { is: 'recreate' };

  // The fault is the node's own if it lacks only a device, or if its peers work.
  const hasWorkingPeers = nodesOf(units.filter(({ needsUpdate }) => !needsUpdate)).some(
    (node) => isUsable(node) && !node.outdated && node.isUnproven === straggler?.isUnproven,
  );
  if (!straggler || !(straggler.kube?.ready || hasWorkingPeers) || replacedNodes >= MAX_REPLACED_NODES)
    throw failureFrom(cause);
  await save(run, (record) => {
    watchOf({ record }).replacedNodes++;
    record.disruptions[straggler.instanceId] = { reason: 'unusable', phase: 'pending', since: Date.now() };
  });
  return pending(`a replacement: ${cause.message}`, 1);
}

/** For a group that is not there yet: deals with what holds it up, or says what it waits for. */
export async function waitForNodes(
  run: PlannedRun,
  observed: Observation,
  launchTroubles: Trouble[],
  decision?: Decision,
): Promise<Outcome> {
  const units = observed.units.filter(({ planned }) => planned);
  const updating = observed.units.find(({ state }) => state === 'updating');
  if (updating) {
    const work = `EKS to ${updating.needsUpdate ? 'replace the nodes of' : 'update'} ${updating.name}`;
    return pending(run.record.desired.paused ? `${work}, ${UNSTOPPABLE}` : work, pollInterval(run));
  }

  const draining = decision && awaitDrains(run, decision, observed, run.plan.policy);
  const trouble = await findTrouble(run, observed, launchTroubles);
  const remedied = trouble && (await remedy(run, units, trouble));
  if (remedied && !(draining && remedied.is === 'pending')) return remedied;
  if (
    watchOf(run).shortageSince &&
    units.every(({ nodes, size, live }) => live.asg && weightOf(nodes) >= size.desired)
  ) {
    await save(run, (record) => {
      Object.assign(watchOf({ record }), { shortageSince: undefined, losses: undefined });
      record.status.cause = undefined;
    });
  }
  if (draining) return pending(draining, pollInterval(run));

  const old = nodesOf(units).filter(({ outdated }) => outdated).length;
  const rebooting = nodesOf(units).find(({ instanceId }) => run.record.disruptions[instanceId]?.phase === 'rebooting');
  const waitingFor = rebooting
    ? `${rebooting.instanceId} to start again`
    : old > 0
      ? `${counted(old, 'node')} to be replaced`
      : `${counted(run.record.status.nodes.desired, 'node')} to be Ready`;
  const stall = watchOf(run).shortageSince ? undefined : await findStall(run, observed, waitingFor);
  if (stall) return remedy(run, units, stall);
  const isCreating = !run.record.desired.request.updates && decision?.next !== 'replacing';
  return pending(waitingFor, isCreating ? bootPollInterval(run) : pollInterval(run));
}

const reservationEnded = ({ id }: ReservationPhase): Cause => ({
  class: 'Capacity',
  code: 'ReservationEnded',
  message: `The reservation ${id} is over, and its nodes are gone.`,
  nextAction: 'Apply the request with another reservation, or delete the group.',
});

const isOfZones = ({ code }: Problem): boolean => code === 'ZonesChanged';

/**
 * The nodes are as the plan has them, which makes it the last good one. Where the cluster cannot be asked, that is on the
 * word of EKS, which checks joins only when it makes or rolls a group, or else of EC2 alone.
 */
export async function settle(
  run: PlannedRun,
  observed: Observation,
  reservation: ReservationPhase,
  warnings: Problem[],
): Promise<Outcome> {
  const { plan } = run;
  const { unreachable } = observed;
  const units = observed.units.filter(({ planned }) => planned);
  const isRunning = units.every(
    ({ live, nodes }) => live.nodegroup?.status !== 'CREATING' && nodes.every(({ inService }) => inService),
  );
  // A run may come here several times, and the zones from before are known only the first time.
  const ofZones = warnings.filter(isOfZones);
  if (ofZones.length > 0)
    await save(run, ({ status }) =>
      Object.assign(status, { drift: [...status.drift.filter((one) => !isOfZones(one)), ...ofZones] }),
    );
  if (!isRunning && (unreachable || nodesOf(units).length === 0)) return pending('the instances to run', 5);
  if (unreachable && secondsUnreachable(run) < BLIP_SECONDS) return pending('the cluster to answer', 10);
  const isVerified = ({ live }: LiveNodeUnit) =>
    live.nodegroup?.status === 'ACTIVE' && refOf(run.record, live)?.verifiedFor === run.generation;
  // Only the cluster shows devices, and takes annotations or gives them up.
  const needsCluster = plan.requiresDevices || Object.keys(run.record.inventory.annotations).length > 0;
  const hasEksWord = !reservation.id && !needsCluster && units.every(isVerified);
  const isEnding = reservation.phase === 'ending';
  if (units.length < observed.units.length) await reportNodes(run, { ...observed, units });
  // A plan that only follows the rebalancer, or the same request once more, is nothing that anybody would roll back.
  const lastGood = await loadPlan(run.host, run.record, run.record.inventory.lastGoodPlanId);
  const madeFrom = ({ request, pins }: StoredPlan) => [request, pins.image?.id];
  const hasNewRequest = lastGood && !isSame(madeFrom(lastGood), madeFrom(plan));

  await save(run, (record) => {
    const { inventory, status, patching } = record;
    if (patching?.isUnderWay) Object.assign(patching, { isUnderWay: undefined, failures: undefined });
    for (const ref of inventory.units) if (!ref.leaving) Object.assign(ref, { served: true, formerZones: undefined });
    if (inventory.lastGoodPlanId !== inventory.planId && hasNewRequest)
      inventory.earlierPlanId = inventory.lastGoodPlanId;
    inventory.images = inventory.images.filter(({ id }) => id === plan.pins.image?.id);
    Object.assign(inventory, { footprints: undefined, shrink: undefined });
    Object.assign(inventory, { lastGoodPlanId: inventory.planId, wakeAt: isEnding ? undefined : reservation.wakeAt });
    if (!unreachable) inventory.annotations = plan.annotations;
    Object.assign(watchOf({ record }), { shortageSince: undefined, reservationStartsAt: undefined });

    const desired = sum(units.map(({ size }) => size.desired));
    status.nodes = { ready: unreachable && hasEksWord ? desired : Math.min(readyIn(units), desired), desired };
    // Others have given slots back since the plan was made.
    if (status.nodes.ready >= sum(plan.units.map(({ size }) => size.desired)))
      status.problems = status.problems.filter(({ code }) => code !== 'ReservationTooSmall');
    status.evidence = !unreachable ? 'kubernetes' : hasEksWord ? 'eks' : 'ec2-only';
    status.cause = isEnding
      ? reservationEnded(reservation)
      : unreachable && !hasEksWord
        ? causeOf(unreachable)
        : undefined;
    const word =
      unreachable && hasEksWord
        ? [warning(unreachable.code, '', `Ready on the word of EKS alone. ${unreachable.message}`)]
        : [];
    status.drift = [...status.drift.filter(isOfZones), ...warnings.filter((one) => !isOfZones(one)), ...word];
  });
  return DONE;
}
