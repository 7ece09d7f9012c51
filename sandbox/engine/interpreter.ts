import '@ungap/with-resolvers';
import {
  ExecutionTimeoutError,
  type RunOptions,
  StateMachine,
  type StateMachineDefinition,
} from 'aws-local-stepfunctions';
import { JSONPath } from 'jsonpath-plus';
import { type Ending, type Execution, type HistoryEntry, MAX_HISTORY_EVENTS, MAX_PAYLOAD_BYTES } from './execution.ts';
import './json-path.ts';
import { functionOf, statesOf, waitsForToken } from './states.ts';

export interface Listener {
  invoke(functionName: string, input: unknown): Promise<unknown>;
  /** A new task token, and the output that comes back with it. The execution's earlier token is void. */
  openToken(): { token: string; output: Promise<unknown> };
  onEntry(entry: HistoryEntry): void;
  onCheckpoint(): void;
  onEnd(ending: Ending): void;
}

type Overrides = NonNullable<NonNullable<RunOptions['overrides']>['taskResourceLocalHandlers']>;

const RESUME_STATE = '(resumed)';
/** The interpreter has one context for a whole execution, so this stands for each task's token. */
const TASK_TOKEN = '(task token)';
const REST_STATE = '(rest of the wait)';

/** An invocation adds Scheduled, Started and its outcome; a Map or Parallel state adds Started and its outcome. */
const EVENTS_PER_ATTEMPT: Record<string, number> = { Task: 3, Map: 2, Parallel: 2 };

function historyEventsOf({ type, state }: HistoryEntry): number {
  const attempt = EVENTS_PER_ATTEMPT[state?.type ?? ''] ?? 0;
  if (type === 'StateEntered') return 1 + attempt;
  if (type === 'StateRetried') return attempt;
  return /^(StateExited|MapIteration|Execution)/.test(type) ? 1 : 0;
}

const isTooLarge = (payload: unknown): boolean =>
  Buffer.byteLength(JSON.stringify(payload ?? null)) > MAX_PAYLOAD_BYTES;

/** A wait ends when it would have, or a drain that it stands before would come too late. */
function restOfWait(
  { States }: StateMachineDefinition,
  { state, input, enteredAt }: NonNullable<Execution['checkpoint']>,
): object | undefined {
  const wait = States[state];
  if (wait?.Type !== 'Wait' || enteredAt === undefined) return undefined;
  const seconds = wait.Seconds ?? JSONPath({ path: wait.SecondsPath ?? '', json: input as object, wrap: false });
  if (typeof seconds !== 'number') return undefined;
  const left = Math.max(0, Math.ceil(seconds - (Date.now() - enteredAt) / 1000));
  const { SecondsPath: _, ...rest } = wait;
  return { ...rest, Seconds: left };
}

/** The way in is a Pass state, so that `$$.Execution.Input` stays what it was. */
function startingAt(definition: StateMachineDefinition, { checkpoint }: Execution): StateMachineDefinition {
  if (!checkpoint) return definition;
  const rest = restOfWait(definition, checkpoint);
  const resume = { Type: 'Pass', Result: checkpoint.input, Next: rest ? REST_STATE : checkpoint.state };
  const States = { ...definition.States, [RESUME_STATE]: resume, ...(rest && { [REST_STATE]: rest }) };
  return { ...definition, StartAt: RESUME_STATE, States } as StateMachineDefinition;
}

function endingOf(error: Error): Ending {
  if (error instanceof ExecutionTimeoutError) return { status: 'TIMED_OUT', error: 'States.Timeout' };
  const { name, message } = (error.cause ?? error) as Error;
  return { status: 'FAILED', error: name, cause: message };
}

/**
 * Runs an execution on aws-local-stepfunctions, and adds the limits that it lacks. Gives a function that halts it,
 * after which the listener hears nothing more.
 */
export function interpret(definition: StateMachineDefinition, execution: Execution, listener: Listener): () => void {
  let isHalted = false;
  const halt = (): void => {
    isHalted = true;
    run.abort();
  };
  const end = (ending: Ending): void => {
    if (isHalted) return;
    halt();
    listener.onEnd(ending);
  };

  function withinLimit<T>(stateName: string, payload: T): T {
    if (!isTooLarge(payload)) return payload;
    const cause = `The state ${stateName} has a payload of more than ${MAX_PAYLOAD_BYTES} bytes.`;
    end({ status: 'FAILED', error: 'States.DataLimitExceeded', cause });
    return payload;
  }

  // A halted interpreter still finishes the retry that it was waiting for, so that must come to nothing.
  const task = (stateName: string, functionName: string) => async (input: unknown) => {
    await Promise.resolve();
    withinLimit(stateName, input);
    if (isHalted) return null;
    execution.invocations++;
    return withinLimit(stateName, await listener.invoke(functionName, input));
  };

  const tokenTask = (invoke: (payload: unknown) => Promise<unknown>) => async (input: { Payload: unknown }) => {
    const { token, output } = listener.openToken();
    await invoke(JSON.parse(JSON.stringify(input.Payload).replaceAll(TASK_TOKEN, token)));
    return output;
  };

  function record(entry: HistoryEntry): void {
    const { type, state } = entry;
    if (isHalted || state?.name === RESUME_STATE || state?.name === REST_STATE) return;
    listener.onEntry(entry);
    execution.historyEvents += historyEventsOf(entry);
    if (type === 'StateEntered' || type === 'StateRetried') execution.transitions++;
    if (type === 'StateExited' && state) withinLimit(state.name, state.output);
    if (execution.historyEvents >= MAX_HISTORY_EVENTS) {
      const cause = `The execution reached the maximum number of history events (${MAX_HISTORY_EVENTS}).`;
      end({ status: 'FAILED', error: 'States.Runtime', cause });
    } else if (type === 'StateEntered' && state && state.name in definition.States) {
      execution.checkpoint = { state: state.name, input: state.input, enteredAt: entry.timestamp };
      listener.onCheckpoint();
    }
  }

  const tasks = statesOf(definition).filter(([, state]) => state.Type === 'Task');
  const handlers = Object.fromEntries(
    tasks.map(([name, state]) => {
      const invoke = task(name, functionOf(state));
      return [name, waitsForToken(state) ? tokenTask(invoke) : invoke];
    }),
  );
  const machine = new StateMachine(startingAt(definition, execution), { validationOptions: { noValidate: true } });
  const run = machine.run(JSON.parse(execution.input), {
    overrides: { taskResourceLocalHandlers: handlers as Overrides },
    context: {
      Execution: { Id: execution.arn, Name: execution.name },
      Task: { Token: TASK_TOKEN },
      StateMachine: { Id: execution.stateMachineArn, Name: execution.stateMachineArn.split(':').at(-1) },
    },
  });

  async function follow(): Promise<void> {
    const ending = run.result.then(
      (output): Ending => ({ status: 'SUCCEEDED', output: JSON.stringify(output) }),
      endingOf,
    );
    for await (const entry of run.eventLogs) record(entry);
    end(await ending);
  }
  void follow();
  return halt;
}
