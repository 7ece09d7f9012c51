import { randomUUID } from 'node:crypto';
import type {
  DescribeExecutionInput,
  SendTaskSuccessInput,
  StartExecutionInput,
  StopExecutionInput,
} from '@aws-sdk/client-sfn';
import { AwsError } from '../aws/aws-error.ts';
import type { Clock } from './clock.ts';
import type { EventBus } from './event-bus.ts';
import { type Ending, type Execution, type HistoryEntry, MAX_PAYLOAD_BYTES, type SavedExecution } from './execution.ts';
import type { HubService } from './hub-endpoint.ts';
import { interpret } from './interpreter.ts';
import type { Lambda } from './lambda.ts';
import { runIn } from './scope.ts';
import type { Stack } from './stack.ts';

export interface StepFunctions {
  service: HubService;
  executions: Map<string, Execution>;
  /** Those that this process is running. */
  readonly runningCount: number;
  /** Goes on with the executions that an earlier process left running. */
  resume(): void;
  /** Runs no catcher, like a stop or a top-level timeout. A silent end sends no status event. */
  end(arn: string, ending: Ending, options?: { silently?: boolean }): void;
  /** Starts no further task, and leaves every execution as it is for the next process. */
  suspend(): void;
  saved(): Record<string, SavedExecution>;
}

export interface StepFunctionsOptions {
  stack: Stack;
  clock: Clock;
  lambda: Lambda;
  bus: EventBus;
  saved: Record<string, SavedExecution>;
  /** Otherwise events are only counted. They hold every state's input and output, and no command reads them. */
  keepsHistory?: boolean;
  onChange?(arn: string, execution: SavedExecution): void;
}

const NAME = /^[^\s\p{Cc}<>{}[\]?*"#%\\^|~`$&,;:/]{1,80}$/u;
const RETENTION_MS = 90 * 86_400_000;

const withoutHistory = ({ history: _, ...saved }: Execution): SavedExecution => saved;

function describe({ arn, stateMachineArn, name, status, input, output, error, cause }: Execution): object {
  return { executionArn: arn, stateMachineArn, name, status, input, output, error, cause };
}

export function createStepFunctions({
  stack,
  clock,
  lambda,
  bus,
  saved,
  keepsHistory,
  onChange,
}: StepFunctionsOptions): StepFunctions {
  const kept = Object.values(saved).filter(({ stoppedAt = Infinity }) => stoppedAt + RETENTION_MS > clock.now());
  const executions = new Map<string, Execution>(kept.map((old) => [old.arn, { ...old, history: [] }]));
  const halters = new Map<string, () => void>();
  /** By execution, the task that waits for its token. */
  const waits = new Map<string, { token: string; end(output: unknown): void }>();
  let isSuspended = false;
  const save = (execution: Execution) => onChange?.(execution.arn, withoutHistory(execution));

  function announce(execution: Execution): void {
    const detail = { ...describe(execution), startDate: execution.startedAt, stopDate: execution.stoppedAt ?? null };
    const type = 'Step Functions Execution Status Change';
    void bus.emit({ source: 'aws.states', 'detail-type': type, resources: [execution.arn], detail });
  }

  function find(arn = ''): Execution {
    const execution = executions.get(arn);
    if (!execution) throw new AwsError('ExecutionDoesNotExist', `Execution Does Not Exist: '${arn}'`);
    return execution;
  }

  const end: StepFunctions['end'] = (arn, ending, { silently } = {}) => {
    const execution = find(arn);
    if (execution.status !== 'RUNNING') return;
    halters.get(arn)?.();
    halters.delete(arn);
    waits.delete(arn);
    save(Object.assign(execution, ending, { stoppedAt: clock.now(), checkpoint: undefined }));
    if (!silently) announce(execution);
  };

  function run(execution: Execution): void {
    const { arn, stateMachineArn, checkpoint } = execution;
    const definition = stack.stateMachines[stateMachineArn]?.definition;
    if (isSuspended) return;
    if (!definition || (checkpoint && !(checkpoint.state in definition.States))) {
      end(arn, { status: 'ABORTED', cause: 'Its state machine has changed since it was started.' });
      return;
    }
    const listener = {
      invoke: (functionName: string, input: unknown) => lambda.invoke(functionName, input, arn),
      openToken() {
        const token = `${arn} ${randomUUID()}`;
        return { token, output: new Promise((end) => waits.set(arn, { token, end })) };
      },
      onEntry(entry: HistoryEntry) {
        if (entry.type === 'StateCaught') waits.delete(arn);
        if (keepsHistory) execution.history.push(entry);
      },
      onCheckpoint: () => save(execution),
      onEnd: (ending: Ending) => end(arn, ending),
    };
    halters.set(
      arn,
      runIn({ clock }, () => interpret(definition, execution, listener)),
    );
  }

  function StartExecution({ stateMachineArn = '', name = randomUUID(), input = '{}' }: StartExecutionInput): object {
    const stateMachine = stack.stateMachines[stateMachineArn]?.name;
    if (!stateMachine)
      throw new AwsError('StateMachineDoesNotExist', `State Machine Does Not Exist: '${stateMachineArn}'`);
    if (!NAME.test(name)) throw new AwsError('InvalidName', `Invalid Name: '${name}'`);
    if (Buffer.byteLength(input) > MAX_PAYLOAD_BYTES) {
      throw new AwsError('ValidationException', `The input must be at most ${MAX_PAYLOAD_BYTES} bytes.`);
    }

    const arn = `${stateMachineArn.replace(':stateMachine:', ':execution:')}:${name}`;
    const earlier = executions.get(arn);
    // Whoever asks for an execution that an earlier process left running wants it to go on.
    if (earlier?.status === 'RUNNING' && !halters.has(arn)) run(earlier);
    if (earlier && (earlier.status !== 'RUNNING' || earlier.input !== input)) {
      throw new AwsError('ExecutionAlreadyExists', `Execution Already Exists: '${arn}'`);
    }
    if (!earlier) {
      const counts = { historyEvents: 0, transitions: 0, invocations: 0, history: [] };
      const identity = { arn, name, stateMachineArn, stateMachine };
      const execution: Execution = { ...identity, input, status: 'RUNNING', startedAt: clock.now(), ...counts };
      executions.set(arn, execution);
      save(execution);
      run(execution);
      announce(execution);
    }
    return { executionArn: arn, startDate: find(arn).startedAt / 1000 };
  }

  function DescribeExecution({ executionArn }: DescribeExecutionInput): object {
    const execution = find(executionArn);
    const { startedAt, stoppedAt } = execution;
    return { ...describe(execution), startDate: startedAt / 1000, stopDate: stoppedAt && stoppedAt / 1000 };
  }

  function StopExecution({ executionArn = '', error, cause }: StopExecutionInput): object {
    end(executionArn, { status: 'ABORTED', error, cause });
    return { stopDate: clock.now() / 1000 };
  }

  function SendTaskSuccess({ taskToken = '', output = '' }: SendTaskSuccessInput): object {
    const [arn = ''] = taskToken.split(' ');
    const wait = waits.get(arn);
    if (wait?.token !== taskToken)
      throw new AwsError('TaskTimedOut', "Task Timed Out: 'Provided task does not exist anymore'");
    waits.delete(arn);
    wait.end(JSON.parse(output));
    return {};
  }

  return {
    service: { SendTaskSuccess, StartExecution, DescribeExecution, StopExecution },
    executions,
    get runningCount() {
      return halters.size;
    },
    resume() {
      for (const execution of executions.values()) {
        if (execution.status === 'RUNNING' && !halters.has(execution.arn)) run(execution);
      }
    },
    end,
    suspend() {
      isSuspended = true;
      for (const halt of halters.values()) halt();
    },
    saved: () => Object.fromEntries([...executions].map(([arn, execution]) => [arn, withoutHistory(execution)])),
  };
}
