import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { Failure } from '../spec/errors.ts';
import type { Cause } from '../spec/status.ts';
import { getGroup } from '../store/groups.ts';
import { conclude } from './conclude.ts';
import {
  DONE,
  HAND_OVER,
  isCurrent,
  machineFor,
  type Outcome,
  Overtaken,
  type Run,
  type RunState,
  save,
} from './run.ts';

/** A poll costs about 9 history events and a retry 3 more, of the 25,000 that end an execution. */
const MAX_POLLS = 1000;
/** A shorter wait is not worth a write. */
const REST_SECONDS = 20;

export type Step = (run: Run) => Promise<Outcome>;

export const causeOf = ({ name, code, message, nextAction }: Failure): Cause => ({
  class: name,
  code,
  message,
  nextAction,
});

/** For a cause that a step has waited out already: as Transient, it would only be retried. */
export const failureFrom = (cause: Cause): Failure =>
  new Failure(cause.class === 'Transient' ? 'Conflict' : cause.class, cause.code, cause.message, cause);

/** Lambda passes on only an error's name and message, so the message holds the whole cause. */
function forStateMachine(error: unknown): unknown {
  const failure = classify(error);
  return failure ? Object.assign(new Error(JSON.stringify(causeOf(failure))), { name: failure.name }) : error;
}

async function noteWait(run: Run, outcome: Outcome): Promise<void> {
  const { owner } = run.record;
  if (!owner || outcome.is !== 'pending') return;
  const { waitingFor, seconds, parked } = outcome;
  const restsUntil = seconds >= REST_SECONDS ? Date.now() + seconds * 1000 : undefined;
  await save(run, { waitingFor, owner: { ...owner, restsUntil, parked: parked || undefined } });
}

async function outcomeOf(run: Run, step: Step): Promise<Outcome> {
  try {
    // A crash came between the request's end and the group's release, so that is all there is left to do.
    if (run.record.observedGeneration === run.generation) return await conclude(run, {}).then(() => DONE);
    const outcome = await step(run);
    await noteWait(run, outcome);
    return outcome;
  } catch (error) {
    if (error instanceof Overtaken) return HAND_OVER;
    throw error;
  }
}

/** Runs a step if the execution still owns the group and serves its newest request, and gives the next payload. */
export async function perform(host: Host, state: RunState, step: Step): Promise<RunState> {
  const { groupId, execution, generation, correlationId, polls = 0 } = state;
  try {
    const record = await getGroup(host, groupId);
    const run = record && { host, execution, generation, record };
    const mayAct = run && isCurrent(run, record) && record.owner?.machine === machineFor(record) && polls < MAX_POLLS;
    const outcome = mayAct ? await outcomeOf(run, step) : HAND_OVER;

    const next = { groupId, execution, correlationId, generation, type: record?.spec.type ?? 'managed', polls };
    return outcome.is === 'pending'
      ? { ...next, outcome: 'pending', polls: polls + 1, waitSeconds: outcome.seconds }
      : { ...next, outcome: outcome.is };
  } catch (error) {
    throw forStateMachine(error);
  }
}
