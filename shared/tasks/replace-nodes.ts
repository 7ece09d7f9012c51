import pMap from 'p-map';
import { outlastScaleToZero } from '../nodes/block-extension.ts';
import { followUpdate } from '../nodes/eks-updates.ts';
import { advanceNodes } from '../nodes/execute.ts';
import { goalFor, isStepwise } from '../nodes/goal.ts';
import { nodesOf } from '../nodes/model.ts';
import { observe } from '../nodes/observe.ts';
import { returnToSlots } from '../nodes/purchases.ts';
import { annotateNodes, nodeWarnings, reportNodes } from '../nodes/report.ts';
import type { ReservationPhase } from '../nodes/reservation-phase.ts';
import { reservationPhase } from '../nodes/reservation-phase.ts';
import { launchTrouble, narrowSurge } from '../nodes/trouble.ts';
import { defer, holdOf } from '../patching/deferral.ts';
import { tagAsOwned } from '../resources/asg-tags.ts';
import { inheritAsg, predecessorOf } from '../resources/inheritance.ts';
import { retagManagedGroup } from '../resources/managed-node-group.ts';
import { secondsSince } from '../runs/pace.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { enterStep, pending, save, saveWatch, watchOf, withPlan } from '../runs/run.ts';
import { sum } from '../spec/sum.ts';
import { loadPlan } from '../store/group-items.ts';
import { heldBackAddons } from './addons.ts';
import { settle, waitForNodes } from './wait-for-nodes.ts';

const HOUR = 3600;

const secondsUntil = (time: number): number => -secondsSince(time);

/** `earlier` is the reservation of nodes that are still running, which may end first. */
async function awaitReservation(
  run: Run,
  { id, startsAt = 0 }: ReservationPhase,
  earlier?: ReservationPhase,
): Promise<Outcome> {
  // Waiting for the start is no stall: the clock for that begins with the reservation.
  await saveWatch(run, { reservationStartsAt: startsAt || Date.now(), movedAt: Math.max(startsAt, Date.now()) });
  const left = secondsUntil(startsAt);
  if (left <= 0) return pending(`the reservation ${id} to start`, 15);
  const seconds = Math.min(left, HOUR, secondsUntil(earlier?.drainAt ?? Infinity));
  return pending(`the reservation ${id} to start at ${new Date(startsAt).toISOString()}`, seconds, left > HOUR);
}

/** `resume` takes over from a run that rests. So the rest begins with a write that still finds the group paused. */
async function awaitResume(run: Run, { drainAt = Infinity }: ReservationPhase): Promise<Outcome> {
  const seconds = Math.min(HOUR, secondsUntil(drainAt));
  const restsUntil = Date.now() + seconds * 1000;
  await save(run, ({ desired, owner }) => desired.paused && Object.assign(owner ?? {}, { restsUntil }));
  return run.record.desired.paused ? pending('the group to be resumed', seconds, true) : pending('the next nodes', 1);
}

/**
 * One poll of the nodes, for the states ReplaceNodes and WaitForNodes: observe, decide, execute, and then deal with
 * whatever keeps the new nodes from working.
 */
export async function replaceNodes(bare: Run): Promise<Outcome> {
  const run = await withPlan(bare);
  const { host, plan, scope } = run;
  const heldBack = await heldBackAddons(run);
  const [observed, reservation] = await Promise.all([
    observe(scope, run.record, { plan }),
    reservationPhase(scope.aws, plan),
  ]);
  const planned = observed.units.filter((unit) => unit.planned);
  const wanted = sum(planned.map(({ name, size }) => run.record.sizes[name]?.wanted ?? size.desired));
  // A stale read may show the unit that a delete took, in place of the new one of its name.
  const isComplete = planned.filter(({ state }) => state !== 'deleting').length === plan.units.length;
  await reportNodes(run, observed, reservation.phase === 'ending' ? 0 : isComplete ? wanted : undefined);

  const leaving = observed.units.flatMap((unit) => (unit.planned ? [] : unit.live));
  for (const { live, planned: unit, hasServed } of observed.units) {
    if (unit?.type === 'managed') {
      await retagManagedGroup(scope, live, unit);
      const old = hasServed ? undefined : predecessorOf(unit, leaving);
      if (old) await inheritAsg(scope, old, live, unit);
    } else if (!unit && live.nodegroup && live.asg && !live.deleting) await tagAsOwned(scope, live.asg);
    await followUpdate(run, scope, live);
  }
  await annotateNodes(observed, run.record, plan);

  // A group that moves from one block to the next has to leave the first before the second starts.
  const hasNodes = reservation.phase === 'before' && nodesOf(observed.units).length > 0;
  const earlier = hasNodes
    ? await reservationPhase(scope.aws, await loadPlan(host, run.record, run.record.inventory.lastGoodPlanId))
    : undefined;
  for (const unit of observed.units) await outlastScaleToZero(run, unit, (!unit.planned && earlier) || reservation);
  const isVacating = reservation.phase === 'ending' || earlier?.phase === 'ending';
  if (reservation.phase === 'closing')
    return pending(`the end of ${reservation.id}`, secondsUntil(reservation.drainAt ?? 0));
  if (reservation.phase === 'before' && !isVacating) return awaitReservation(run, reservation, earlier);
  if (watchOf(run).reservationStartsAt && !isVacating) await saveWatch(run, { reservationStartsAt: undefined });

  const launchTroubles = await pMap(planned, async (unit) => {
    const trouble = unit.needsUpdate || unit.state === 'updating' ? undefined : await launchTrouble(run, unit);
    unit.cannotLaunch = trouble !== undefined;
    return trouble ?? [];
  });
  const surging = isStepwise(run.record, plan.policy, plan.units) ? observed.units : planned;
  const troubles = await narrowSurge(run, surging, wanted, launchTroubles.flat());
  const targets = run.record.sizes;
  const goal = goalFor(run, isVacating ? 'vacate' : 'converge', plan.policy, plan.units, observed);
  if (!isVacating) goal.hold = await holdOf(run);
  // Without one of its units, the group's size is not known.
  const decision = isComplete ? await advanceNodes(run, scope, goal, observed) : undefined;
  const isReplacing = decision !== undefined && decision.next !== 'waiting' && decision.next !== 'done';
  await enterStep(run, isReplacing ? 'ReplaceNodes' : 'WaitForNodes');

  if (heldBack.length > 0 && (decision?.next === 'done' || watchOf(run).firstJoinAt)) {
    await saveWatch(run, { firstJoinAt: Date.now() });
    return { is: 'add-ons' };
  }
  if (decision?.next === 'deferred') {
    await save(run, ({ inventory }) => Object.assign(inventory, { wakeAt: reservation.wakeAt }));
    return defer(run, observed);
  }
  if (decision?.next === 'paused') return awaitResume(run, reservation);
  const returning = decision?.next === 'done' && (await returnToSlots(run, goal, observed));
  if (returning) return returning;
  if (decision?.next === 'done' && !earlier)
    return settle(
      run,
      observed,
      reservation,
      nodeWarnings(observed, { ...run.record, sizes: targets }, run.record.inventory.units),
    );
  const outcome = await waitForNodes(run, observed, troubles, decision);
  return isReplacing && outcome.is === 'pending' ? { ...outcome, is: 'replacing' } : outcome;
}
