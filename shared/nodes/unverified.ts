import { weightOf } from '../plan/roll/roll-step.ts';
import { causeOf, failureFrom } from '../runs/perform.ts';
import { DONE, type Outcome, pending, type Run, saveProgress } from '../runs/run.ts';
import type { PlannedRun } from '../runs/scope.ts';
import type { Failure } from '../spec/errors.ts';
import { warning } from '../spec/problem.ts';
import type { Lineup, Steering } from './courses.ts';
import { isShrinking } from './roll.ts';
import { membersOf } from './survey.ts';

/** Long enough to ride out a blip before the cluster is taken to be out of reach. */
const BLIP_SECONDS = 60;
const OUTAGE_SECONDS = 5 * 60;

const blindFor = ({ record }: Run): number => (Date.now() - (record.progress.unreachableSince ?? Date.now())) / 1000;

/** Whether nodes would go. Only the surplus of a forced `scale` may go unseen. */
export function needsSight(run: Run, { planned, predecessors }: Lineup, { courses }: Steering): boolean {
  if (membersOf(predecessors).length > 0 || membersOf(planned).some(({ outdated }) => outdated)) return true;
  if (run.record.request.force && run.record.request.action === 'scale') return false;
  return courses.some(
    ({ of, course }) =>
      isShrinking(run, of, course) && of.members.some(({ weight }) => weightOf(of.members) - weight >= course.target),
  );
}

/** Unknown counts as serving: no node goes while the cluster cannot be asked. */
export function waitForSight(run: Run, blind: Failure): Outcome {
  if (blindFor(run) < (blind.name === 'Transient' ? OUTAGE_SECONDS : BLIP_SECONDS))
    return pending('the cluster to answer', 10);
  throw failureFrom({
    ...causeOf(blind),
    message: `No node was removed, because none can be drained: ${blind.message}`,
  });
}

/** Ends the wait on the word of EKS or of EC2, once the instances run. EKS checks joins only when it makes or rolls a group. */
export async function settleUnverified(run: PlannedRun, { planned }: Lineup, blind: Failure): Promise<Outcome> {
  const { progress, problems, nodes } = run.record;
  const isRunning = planned.every(
    ({ live, members }) => live.nodegroup?.status !== 'CREATING' && members.every(({ inService }) => inService),
  );
  if (!isRunning) return pending('the instances to run', 5);
  if (blindFor(run) < BLIP_SECONDS) return pending('the cluster to answer', 10);

  const hasEksWord =
    !run.plan.capacity.followedReservation &&
    !run.plan.requiresDevices &&
    planned.every(({ live }) => live.nodegroup?.status === 'ACTIVE' && progress.verifiedByEks?.includes(live.name));
  if (hasEksWord) {
    const note = warning(blind.code, '', `Ready on the word of EKS alone. ${blind.message}`);
    await saveProgress(
      run,
      {},
      { evidence: 'eks', problems: [...problems, note], nodes: { ...nodes, ready: nodes.desired } },
    );
  } else {
    await saveProgress(run, { verdict: { state: 'Unverified', cause: causeOf(blind) } }, { evidence: 'ec2-only' });
  }
  return DONE;
}
