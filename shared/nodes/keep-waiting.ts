import { briskly, whileBooting } from '../runs/pace.ts';
import { type Outcome, pending, type Run, saveProgress } from '../runs/run.ts';
import type { PlannedRun } from '../runs/scope.ts';
import { counted } from '../spec/counted.ts';
import type { Lineup, PlannedUnit } from './courses.ts';
import { waitsForEmpty } from './drain.ts';
import { remedy } from './remedy.ts';
import { membersOf } from './survey.ts';
import { findTrouble, isShort, stall } from './trouble.ts';

/** A group that EKS is still making has proved itself once its nodes are Ready. */
export const isWhole = (unit: PlannedUnit): boolean =>
  Boolean(unit.live.asg) && !isShort(unit) && (unit.members.length > 0 || unit.live.nodegroup?.status !== 'CREATING');

async function endShortage(run: Run): Promise<void> {
  const { request, progress } = run.record;
  const state = request.updates ? 'Updating' : 'Provisioning';
  await saveProgress(run, { shortSince: undefined, losses: undefined }, { state, cause: progress.undo?.cause });
}

/** For a group that is not there yet: deals with what holds it up, or says what it waits for. */
export async function keepWaiting(
  run: PlannedRun,
  lineup: Lineup,
  { isBlind = false, draining }: { isBlind?: boolean; draining?: string },
): Promise<Outcome> {
  const { planned, predecessors } = lineup;
  const { progress, nodes, request } = run.record;
  const trouble = await findTrouble(run, planned, isBlind);
  const remedied = trouble && (await remedy(run, lineup, trouble));
  if (remedied && !(draining && remedied.is === 'pending')) return remedied;
  if (progress.shortSince && planned.every(isWhole)) await endShortage(run);

  const members = membersOf(planned);
  if (draining) return pending(draining, briskly(run));
  if (waitsForEmpty(run) && members.some(({ retiring }) => retiring))
    return pending('old nodes to empty', briskly(run));

  const old = members.filter(({ outdated }) => outdated).length;
  const waitingFor =
    old > 0 ? `${counted(old, 'node')} to be replaced` : `${counted(nodes.desired, 'node')} to be Ready`;
  const stalled = progress.shortSince ? undefined : await stall(run, planned, waitingFor);
  if (stalled) return remedy(run, lineup, stalled);
  const isCreating = !request.updates && predecessors.length === 0 && old === 0;
  return pending(waitingFor, isCreating ? whileBooting(run) : briskly(run));
}
