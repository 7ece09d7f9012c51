import { classify } from '../aws/errors.ts';
import { isLeaving, isSameUnit } from '../group/held-units.ts';
import { setBack } from '../group/setback.ts';
import { returnToService } from '../nodes/drain.ts';
import { membersOf, type Survey, survey } from '../nodes/survey.ts';
import { tightened } from '../plan/roll/size-targets.ts';
import { conclude } from '../runs/conclude.ts';
import { MAX_RESTARTS, restarted } from '../runs/hand-over.ts';
import { DONE, HAND_OVER, type Outcome, type Run, save } from '../runs/run.ts';
import { scopeOf } from '../runs/scope.ts';
import { errorClasses } from '../spec/errors.ts';
import type { Cause } from '../spec/status.ts';
import { type GroupRecord, hasServed } from '../store/group-record.ts';

/** As a state machine's Catch gives it. */
export interface Caught {
  Error: string;
  Cause?: string;
}

export function causeIn({ Error: name, Cause: text = '' }: Caught): Cause {
  if (errorClasses.some((errorClass) => errorClass === name)) return JSON.parse(JSON.parse(text).errorMessage);
  const isInterruption = /^(Lambda|Sandbox)\.|^States\.Timeout/.test(name);
  return {
    class: isInterruption ? 'Transient' : 'Invalid',
    code: isInterruption ? 'TaskInterrupted' : 'InternalError',
    message: `A task of the pipeline ended with ${name}.`,
    nextAction: "Search the pipeline's logs for the request's correlation id.",
  };
}

/** Looks at what the failure left, and gives back the nodes that were cordoned. It may fail for the same reason. */
async function aftermath(run: Run): Promise<Survey | undefined> {
  try {
    const surveyed = await survey(scopeOf(run), run.record, { fresh: true });
    await returnToService(surveyed.cluster, membersOf(surveyed.units.filter(({ live }) => !live.deleting)));
    return surveyed;
  } catch (error) {
    if (!classify(error)) throw error;
    return undefined;
  }
}

/** Only what never served, and provably holds no node, is removed unasked. A pooled group stays for the rebalancer. */
function mayCleanUp({ record }: Run, surveyed: Survey, cause: Cause): boolean {
  const untried = record.held.filter(({ served }) => !served);
  const members = membersOf(surveyed.units.filter(({ live }) => untried.some((ref) => isSameUnit(ref, live))));
  const isEmpty = members.length === 0 || (!surveyed.blind && !members.some(({ node }) => node));
  const awaitsSlots = cause.class === 'Capacity' && record.spec.capacity.pool !== undefined;
  return record.owner?.machine === 'provision' && untried.length > 0 && isEmpty && !awaitsSlots;
}

/** What later requests go on from. A plan is kept while some of it stands, so that a `scale` does not undo that. */
async function remains(run: Run, cause: Cause, cleansUp: boolean): Promise<Partial<GroupRecord> | undefined> {
  const { held, replan, planId, provenPlanId, request } = run.record;
  if (replan) return request.action === 'delete' ? undefined : setBack(run, planId, cause);
  if (!cleansUp || held.some(({ served, leaving }) => served && !leaving)) return undefined;
  const restored = held.map((ref) => ({ ...ref, leaving: !ref.served }));
  return { ...(await setBack(run, provenPlanId, cause)), held: restored };
}

function standingTargets(record: GroupRecord, surveyed: Survey | undefined): GroupRecord['targets'] {
  const staying = surveyed?.units.filter(({ live }) => !isLeaving(record, live));
  const entries = Object.entries(record.targets).map(([key, target]) => {
    const size = staying?.find(({ live }) => live.key === key)?.live.size;
    return [key, size ? tightened(target, size.desired) : target];
  });
  return Object.fromEntries(entries);
}

export async function recordFailure(run: Run, cause: Cause): Promise<Outcome> {
  const { progress } = run.record;
  if (cause.class === 'Transient' && (progress.restarts ?? 0) < MAX_RESTARTS) {
    await save(run, { progress: restarted(run.record).progress });
    return HAND_OVER;
  }

  const surveyed = await aftermath(run);
  const cleansUp = surveyed !== undefined && mayCleanUp(run, surveyed, cause);
  const hasNodes = surveyed ? membersOf(surveyed.units).length > 0 : run.record.held.length > 0;
  const state = hasServed(run.record) || (hasNodes && !cleansUp) ? 'Degraded' : 'Failed';
  const { undo } = progress;
  const told = undo
    ? { ...undo.cause, message: `${undo.cause.message} Undoing that failed too: ${cause.message}` }
    : cause;
  const targets = standingTargets(run.record, surveyed);
  const ending = { ...(await remains(run, told, cleansUp)), targets, state, cause: told } as const;
  if (!cleansUp) {
    await conclude(run, ending);
    return DONE;
  }
  await save(run, { ...ending, waitingFor: undefined, progress: { undo: { by: 'clean-up', cause: told } } });
  return HAND_OVER;
}
