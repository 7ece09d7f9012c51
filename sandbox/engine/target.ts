import type { ApiTransport } from '../../cli/client/api-call.ts';
import type { Rehearsal } from '../aws/rehearsal.ts';
import type { Assumption } from '../aws/state/cloud.ts';
import type { Engine } from './engine.ts';
import type { Telemetry } from './telemetry.ts';

export interface TargetOptions {
  /** Unset, the state is in memory only. */
  file?: string;
  isWriter: boolean;
  /** An operator's configuration, as its file holds it. */
  config?: unknown;
  /** A new sandbox is installed in the partition of this region. */
  region?: string;
  telemetry?: Telemetry;
}

/** What differs between the sandbox and `local`. */
export interface Target {
  engine: Engine;
  transport(callerArn?: string): ApiTransport;
  emit(event: object): Promise<string[]>;
  sleep(seconds: number): Promise<void>;
  addWorld(document: unknown): Promise<void>;
  assumptions(): Assumption[];
  /** Only in the sandbox. */
  rehearsal?(): Rehearsal;
  /** Repairs what a killed process may have left between two writes. */
  recover(): Promise<void>;
  save(): Promise<void>;
}
