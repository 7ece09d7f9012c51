import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { setBack } from '../group/setback.ts';
import { resumeProcesses, suspendedIn } from '../resources/asg-attachments.ts';
import type { Scope } from '../resources/scope.ts';
import { patiently } from '../runs/pace.ts';
import { failureFrom } from '../runs/perform.ts';
import { HAND_OVER, type Outcome, pending, type Run, save, saveProgress } from '../runs/run.ts';
import type { PlannedRun } from '../runs/scope.ts';
import type { Cause } from '../spec/status.ts';
import type { Lineup } from './courses.ts';
import { membersOf } from './survey.ts';
import type { Trouble } from './trouble.ts';

const HOUR = 3600;
const MAX_REPLACED_NODES = 3;
const MAX_RECREATIONS = 3;
/** Long enough for the ASG to have tried more than once. */
const FALL_BACK_AFTER_SECONDS = 45;

/** Runs the group's proven plan again, which undoes the change in the same careful way that it was made. */
export async function rollBack(run: Run, cause: Cause): Promise<Outcome> {
  const { provenPlanId, planId, progress } = run.record;
  const earlier = provenPlanId !== planId && !progress.undo && (await setBack(run, provenPlanId, cause));
  if (!earlier) throw failureFrom(cause);
  await save(run, { ...earlier, progress: { undo: { by: 'rollback', cause } }, cause, state: 'Updating' });
  return HAND_OVER;
}

/** A change that has yet to bring forth one usable node is taken back. One that is partly done stays. */
function giveUp(run: Run, { planned, predecessors }: Lineup, cause: Cause): Promise<Outcome> {
  const members = membersOf(planned);
  const isReplacing = predecessors.length > 0 || members.some(({ outdated }) => outdated);
  if (isReplacing && !members.some(({ usable, outdated }) => usable && !outdated)) return rollBack(run, cause);
  throw failureFrom(cause);
}

/** AWS suspends launches after about a day of failures. */
async function keepLaunching({ aws }: Scope, { planned }: Lineup): Promise<void> {
  for (const { live, unit } of planned) {
    const isAsked = unit.type === 'self-managed' && unit.suspendedProcesses.includes('Launch');
    if (!live.asg || isAsked || !suspendedIn(live.asg).includes('Launch')) continue;
    await resumeProcesses(aws.client(AutoScalingClient), live.asg.AutoScalingGroupName ?? '', ['Launch']);
  }
}

async function waitOutShortage(run: PlannedRun, lineup: Lineup, trouble: Trouble): Promise<Outcome> {
  const { spec, progress, fallbackStep } = run.record;
  const { cause } = trouble;
  const shortSince = progress.shortSince ?? Date.now();
  const waited = (Date.now() - shortSince) / 1000;
  // A pooled group is served by the rebalancer, whenever slots come free.
  const left = (spec.capacity.waitTimeout ?? (spec.capacity.pool ? 7 * 24 * HOUR : HOUR)) - waited;
  if (left <= 0) {
    const message = `No capacity came in ${Math.round(waited / 60)} minutes: ${cause.message}`;
    return giveUp(run, lineup, { ...cause, message });
  }

  await saveProgress(run, { shortSince }, { state: 'WaitingForCapacity', cause });
  const isEmpty = membersOf(lineup.planned).length === 0;
  const hasTried = Date.now() - (progress.plannedAt ?? 0) > FALL_BACK_AFTER_SECONDS * 1000;
  if (run.plan.capacity.canFallBack && isEmpty && hasTried && !progress.undo) {
    await save(run, { fallbackStep: fallbackStep + 1, replan: true, progress: { shortSince } });
    return HAND_OVER;
  }
  if (trouble.isStillborn) return HAND_OVER;
  await keepLaunching(run.scope, lineup);
  const isFarOff = left > HOUR && (waited > HOUR || Boolean(spec.capacity.pool));
  return pending('capacity', Math.min(left, patiently(shortSince)), isFarOff);
}

export async function remedy(run: PlannedRun, lineup: Lineup, trouble: Trouble): Promise<Outcome> {
  const { cause, straggler, isStillborn } = trouble;
  const { replacedNodes = 0, recreations = 0 } = run.record.progress;
  if (cause.class === 'Capacity') return waitOutShortage(run, lineup, trouble);
  // The next run deletes the failed group and makes it again.
  if (isStillborn && cause.class === 'Transient' && recreations < MAX_RECREATIONS) return HAND_OVER;

  // A node that is Ready but for a device, or whose peers have joined, has only itself to blame.
  const isAlone = straggler?.node || membersOf(lineup.planned).some(({ usable, outdated }) => usable && !outdated);
  if (straggler && isAlone && replacedNodes < MAX_REPLACED_NODES) {
    await saveProgress(
      run,
      { replacedNodes: replacedNodes + 1 },
      { recycle: [...run.record.recycle, straggler.instanceId] },
    );
    return pending(`a replacement: ${cause.message}`, 1);
  }
  return giveUp(run, lineup, cause);
}
