import { join } from 'node:path';
import type { ApiTransport } from '../cli/client/api-call.ts';
import type { Rehearsal } from './aws/rehearsal.ts';
import type { Assumption } from './aws/state/cloud.ts';
import { acquireLock } from './engine/lock.ts';
import { logFile } from './engine/log-file.ts';
import type { Target, TargetOptions } from './engine/target.ts';

export interface EmbeddedOptions {
  target: 'sandbox' | 'local';
  /** Unset, the state is in memory only. */
  home?: string;
  worlds?: unknown[];
  /** An operator's configuration, as its file holds it. */
  config?: unknown;
  /** A new sandbox is installed in the partition of this region. */
  region?: string;
  /** Takes no lock and saves nothing, unless there are worlds to keep. */
  readOnly?: boolean;
  /** Called once if another command has to finish first. */
  onBusy?(): void;
}

export interface Embedded {
  account: string;
  region: string;
  transport(callerArn?: string): ApiTransport;
  /** Gives the functions whose rules matched, once they have run. */
  emit(event: object): Promise<{ rules: string[] }>;
  /** Advances the virtual clock, or really waits, but only until the last execution ends. The engine runs meanwhile. */
  sleep(seconds: number): Promise<void>;
  /** Sleeps with every schedule running, the rebalancer's too. */
  advance(seconds: number): Promise<void>;
  /** Goes on with what an earlier command left unfinished. On `local`, only where a request names the group again. */
  resume(): Promise<void>;
  resumeAll(): Promise<void>;
  addWorld(document: unknown): void;
  assumptions(): Assumption[];
  /** What the simulator has seen since the sandbox was opened. */
  rehearsal?(): Rehearsal;
  /** Saves. Executions that are still running go on at the next `resume`. */
  close(): Promise<void>;
}

const TARGETS: Record<EmbeddedOptions['target'], { file: string; open(options: TargetOptions): Promise<Target> }> = {
  sandbox: {
    file: 'sandbox.json',
    open: async (options) => (await import('./engine/sandbox-target.ts')).openSandbox(options),
  },
  local: {
    file: 'local.jsonl',
    open: async (options) => (await import('./engine/local-target.ts')).openLocal(options),
  },
};

function embed(target: Target, resumesAll: boolean, release: () => void): Embedded {
  const { engine } = target;
  const resume = async (): Promise<void> => {
    if (resumesAll) engine.stepFunctions.resume();
    // Nobody wants capacity moved in the middle of some other command, so rebalancing runs only when asked for.
    engine.bus.startSchedules(['sweeper']);
    await target.recover();
  };
  let resumed: Promise<void> | undefined;
  let closed: Promise<void> | undefined;

  return {
    account: engine.stack.account,
    region: engine.stack.region,
    transport: target.transport,
    emit: async (event) => ({ rules: await target.emit(event) }),
    sleep: target.sleep,
    advance(seconds) {
      engine.bus.startSchedules(['rebalance-schedule']);
      return target.sleep(seconds);
    },
    resume: () => (resumed ??= resume()),
    async resumeAll() {
      engine.stepFunctions.resume();
      resumed ??= resume();
      await resumed;
    },
    addWorld: target.addWorld,
    assumptions: target.assumptions,
    rehearsal: target.rehearsal,
    close: () => (closed ??= target.save().finally(release)),
  };
}

/** The pipeline in this process: the deployed state machines and handlers, on simulated AWS or on the user's own. */
export async function openEmbedded(options: EmbeddedOptions): Promise<Embedded> {
  const { home, worlds = [], config, region, readOnly, onBusy } = options;
  const { file, open } = TARGETS[options.target];
  const isWriter = !readOnly || worlds.length > 0;
  const unlock = home && isWriter ? await acquireLock(join(home, `${options.target}.lock`), onBusy) : undefined;
  let target: Target | undefined;
  const release = (): void => {
    target?.engine.stop();
    unlock?.();
  };

  try {
    const telemetry = home ? logFile(join(home, `${options.target}.log`)) : undefined;
    target = await open({ file: home && join(home, file), isWriter, config, region, telemetry });
    for (const world of worlds) target.addWorld(world);
    return embed(target, options.target === 'sandbox', release);
  } catch (error) {
    release();
    throw error;
  }
}
