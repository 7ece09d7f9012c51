import { classify } from '../aws/errors.ts';
import { announce } from '../group/announce.ts';
import { closeSteps, statusOf, timelineEntry } from '../group/status.ts';
import { type Problem, warning } from '../spec/problem.ts';
import type { GroupStatus } from '../spec/status.ts';
import { saveTimelineEntry } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';
import { isCurrent, Overtaken, type Run, save } from './run.ts';

/** By then EC2 has taken the instances back, and a wake that keeps failing has nothing left to drain. */
const WAKE_EXPIRES_MS = 60 * 60_000;

/** A bus that refuses the event must not hold the group for ever. */
function unannounced(error: unknown): Problem[] {
  const failure = classify(error);
  if (!failure || failure.name === 'Transient') throw error;
  return [warning('NotAnnounced', '', `The event for this result was not published: ${failure.message}`)];
}

/** Records how the request ended, tells the world, and lets go of the group last, so that a crash repeats the rest. */
export async function conclude(run: Run, ending: Partial<GroupRecord>): Promise<GroupStatus> {
  const { host, generation } = run;
  const { wakeAt = 0 } = run.record;
  await save(run, {
    wakeAt: Date.now() < wakeAt + WAKE_EXPIRES_MS ? wakeAt : undefined,
    // Left for a later request, these nodes would go without its plan showing it.
    recycle: [],
    ...ending,
    observedGeneration: generation,
    steps: closeSteps(run.record.steps),
    waitingFor: undefined,
  });

  const { record } = run;
  const status = statusOf({ ...record, owner: undefined });
  const [, drift] = await Promise.all([
    saveTimelineEntry(host, record.id, timelineEntry(record, record.state)),
    announce(host, status, { updated: record.request.updates }).then(() => [], unannounced),
  ]);
  await updateGroup(host, record.id, (newest) => {
    if (!isCurrent(run, newest)) throw new Overtaken();
    return { ...newest, owner: undefined, progress: {}, drift };
  });
  return status;
}
