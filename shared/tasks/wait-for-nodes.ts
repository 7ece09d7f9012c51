import { isSameUnit } from '../group/held-units.ts';
import { annotateNodes } from '../nodes/annotations.ts';
import { type Lineup, lineUp, type Steering, steer, vacate } from '../nodes/courses.ts';
import { watchDrains } from '../nodes/drain.ts';
import { isWhole, keepWaiting } from '../nodes/keep-waiting.ts';
import { reportNodes } from '../nodes/report.ts';
import { retire } from '../nodes/retire.ts';
import { advance } from '../nodes/roll.ts';
import { membersOf, type Survey, survey } from '../nodes/survey.ts';
import { provenTerm, reservationEnded, type Term, termOf, waitForEnd, waitForStart } from '../nodes/term.ts';
import { needsSight, settleUnverified, waitForSight } from '../nodes/unverified.ts';
import { retagManagedGroup } from '../resources/managed-node-group.ts';
import { briskly } from '../runs/pace.ts';
import { DONE, enterStep, HAND_OVER, type Outcome, pending, type Run, save, saveProgress } from '../runs/run.ts';
import { type PlannedRun, withPlan } from '../runs/scope.ts';

async function follow(run: PlannedRun, surveyed: Survey, steering: Steering) {
  await save(run, { targets: steering.targets });
  const advances = [];
  for (const { of, course } of steering.courses) advances.push(await advance(run, surveyed.cluster, of, course));
  return {
    isDone: !steering.isQueued && advances.every(({ isDone }) => isDone),
    draining: await watchDrains(
      run,
      advances.flatMap(({ busy }) => busy),
    ),
  };
}

/** A unit that never served and has no instance would only compete with its successor for scarce capacity. */
async function dropStillborn(run: PlannedRun, surveyed: Survey, { predecessors }: Lineup): Promise<void> {
  const isEmpty = (ref: (typeof run.record.held)[number]) =>
    predecessors.some(({ live, members }) => isSameUnit(ref, live) && members.length === 0 && !live.deleting);
  const stillborn = run.record.held.filter((ref) => !ref.served && isEmpty(ref));
  if (stillborn.length > 0) await retire(run, run.scope, stillborn, surveyed);
}

/** A group that moves from one block to the next has to leave the first before the second starts. */
async function awaitReservation(run: PlannedRun, surveyed: Survey, term: Term): Promise<Outcome> {
  const earlier = membersOf(surveyed.units).length > 0 ? await provenTerm(run) : undefined;
  if (earlier?.phase !== 'ending') return waitForStart(run, term, earlier);
  if (surveyed.blind) return waitForSight(run, surveyed.blind);
  const { draining } = await follow(run, surveyed, vacate(run.record, surveyed.units));
  return pending(draining ?? `the nodes to leave ${earlier.id}`, briskly(run));
}

async function arrive(run: PlannedRun, lineup: Lineup, { blind }: Survey, term: Term): Promise<Outcome> {
  const isEnding = term.phase === 'ending';
  await save(run, { wakeAt: isEnding ? undefined : term.wakeAt });
  if (blind) return settleUnverified(run, lineup, blind);
  const verdict = isEnding ? ({ state: 'Degraded', cause: reservationEnded(term) } as const) : undefined;
  await saveProgress(run, { verdict }, { evidence: 'kubernetes', annotated: run.record.spec.annotations });
  return DONE;
}

/** Takes the nodes to the plan: sizes, rolls and readiness. Each poll starts from what is live. */
export async function waitForNodes(bare: Run): Promise<Outcome> {
  await enterStep(bare, 'WaitForNodes');
  const run = await withPlan(bare);
  // A list of nodes that others fetched a moment ago may be older than a new group.
  const fresh = !run.record.request.updates && !run.record.progress.nodesSeen;
  const [surveyed, term] = await Promise.all([
    survey(run.scope, run.record, { plan: run.plan, fresh }),
    termOf(run.scope.aws, run.plan),
  ]);
  const lineup = lineUp(run.plan, surveyed.units);
  const steering = term.phase === 'ending' ? vacate(run.record, lineup.planned) : steer(run.record, lineup);
  if (lineup.planned.length < run.plan.units.length) return keepWaiting(run, lineup, {});

  await reportNodes(run, surveyed, steering.desired);
  for (const { live, unit } of lineup.planned)
    if (unit.type === 'managed') await retagManagedGroup(run.scope, live, unit);
  if (term.phase === 'before') return awaitReservation(run, surveyed, term);
  if (term.phase === 'closing') return waitForEnd(term);
  if (term.phase === 'active' && run.record.progress.isRollDeferred) {
    await saveProgress(run, { isRollDeferred: undefined });
    return HAND_OVER;
  }
  await annotateNodes(surveyed, run.record);
  await dropStillborn(run, surveyed, lineup);

  const { blind } = surveyed;
  if (blind && needsSight(run, lineup, steering)) return waitForSight(run, blind);
  const { isDone, draining } = await follow(run, surveyed, steering);
  const hasSize =
    isDone &&
    steering.courses.every(({ of, course }) => of.live.size.desired === course.target) &&
    lineup.planned.every(isWhole);
  const isUsable = blind || membersOf(lineup.planned).every(({ usable }) => usable);
  if (hasSize && isUsable) return arrive(run, lineup, surveyed, term);
  return keepWaiting(run, lineup, { isBlind: Boolean(blind), draining });
}
