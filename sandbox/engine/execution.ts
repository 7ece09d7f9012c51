export type ExecutionStatus = 'RUNNING' | 'SUCCEEDED' | 'FAILED' | 'TIMED_OUT' | 'ABORTED';

/** The part of an execution that outlives the process. */
export interface SavedExecution {
  arn: string;
  name: string;
  stateMachineArn: string;
  /** Its key in serverless.yml, such as `provision`. */
  stateMachine: string;
  input: string;
  status: ExecutionStatus;
  startedAt: number;
  stoppedAt?: number;
  output?: string;
  error?: string;
  cause?: string;
  /** As Step Functions counts them against its limit. */
  historyEvents: number;
  /** As Step Functions bills them: each state entered, and each retry. */
  transitions: number;
  invocations: number;
  /** The top-level state that a running execution last entered, and from which another process can go on. */
  checkpoint?: { state: string; input: unknown; enteredAt?: number };
}

export interface HistoryEntry {
  type: string;
  timestamp: number;
  state?: { name: string; type: string; input?: unknown; output?: unknown };
  Error?: string;
  Cause?: unknown;
}

export interface Execution extends SavedExecution {
  history: HistoryEntry[];
}

export type Ending = Pick<SavedExecution, 'status' | 'output' | 'error' | 'cause'>;

export const MAX_PAYLOAD_BYTES = 256 * 1024;
export const MAX_HISTORY_EVENTS = 25_000;
