import type { Host } from '../aws/host.ts';
import { failureOf } from '../group/operation.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { getGroup } from '../store/groups.ts';
import type { Outcome, Run, RunState } from './run.ts';
import { isCurrent, machineFor, Overtaken, save } from './run.ts';

/** A poll costs about 9 history events and a retry 3 more, of the 25,000 that end an execution. */
export const MAX_POLLS = 1000;

/** A shorter wait is not worth a write. */
const REST_SECONDS = 20;

/** Only Validate and Finish declare that they read the spec. */
export type Task = (run: Run & { record: GroupRecord }) => Promise<Outcome>;

async function outcomeOf(run: Parameters<Task>[0], task: Task): Promise<Outcome> {
  try {
    const outcome = await task(run);
    if (!outcome.wait) return outcome;
    const { waitingFor, seconds, parked } = outcome.wait;
    const restsUntil = seconds >= REST_SECONDS ? Date.now() + seconds * 1000 : undefined;
    await save(run, ({ status, owner }) => {
      status.waitingFor = waitingFor;
      Object.assign(owner ?? {}, { restsUntil, parked: parked || undefined });
    });
    return outcome;
  } catch (error) {
    if (error instanceof Overtaken) return { is: 'hand-over' };
    throw error;
  }
}

/** Runs a task if the execution still owns the group and serves its newest request, and gives the next payload. */
export async function perform(host: Host, state: RunState, task: Task, { isLast = false } = {}): Promise<RunState> {
  const { groupId, execution, generation, correlationId, polls = 0 } = state;
  const record = await getGroup(host, groupId);
  const run = record && { host, execution, generation, record };
  const mayAct = run && isCurrent(run, record) && record.owner?.machine === machineFor(record) && polls < MAX_POLLS;
  // Without an operation, a crash came between the request's end and the group's release.
  const { is, wait }: Outcome = !mayAct
    ? { is: 'hand-over' }
    : record.operation || isLast
      ? await outcomeOf(run, task)
      : { is: 'finish' };
  const failure = mayAct ? failureOf(run.record) : undefined;
  // A wake asks for no more than the drain that ends with this cause.
  const isAsAsked = failure?.code === 'ReservationEnded' && record?.desired.request.action === 'wake';
  const failed = (isAsAsked ? undefined : failure?.class) ?? state.failed;
  const type = run?.record.inventory.units.find(({ leaving }) => !leaving)?.type ?? 'managed';
  const next = {
    groupId,
    execution,
    correlationId,
    generation,
    type,
    failed,
  };
  return { ...next, outcome: is, polls: is === 'done' ? polls : polls + 1, waitSeconds: wait?.seconds ?? 0 };
}
