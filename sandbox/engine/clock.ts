import { nativeTime } from './time-globals.ts';
import { Timer } from './timer.ts';

export interface Clock {
  now(): number;
  /** What `setTimeout` means to code in this clock's scope. */
  schedule(callback: () => void, milliseconds: number): Timer;
  /** Lets that much time pass, while the engine works. */
  sleep(seconds: number): Promise<void>;
  /** Lets time pass, if need be, until `work` is done. */
  during<T>(work: Promise<T>): Promise<T>;
  /** Says that something has begun to work, which takes no virtual time unless it waits on a timer. */
  hold(worker: Worker): void;
  release(worker: Worker): void;
  /** Drops every timer. */
  stop(): void;
}

export interface Worker {
  /** Workers of one function share its caches, so one may wait on what another has begun. */
  functionName: string;
  timers: number;
}

/** Node fires a longer timer at once. This is nearly 25 days, which no command lasts. */
const LONGEST_TIMER = 2 ** 31 - 1;

export function createRealClock(): Clock {
  const pending = new Set<NodeJS.Timeout>();
  return {
    now: nativeTime.now,
    schedule(callback, milliseconds) {
      const fire = (): void => {
        pending.delete(timeout);
        callback();
      };
      // Whoever waits for the engine keeps the process alive; the engine's own timers do not.
      const timeout = nativeTime.setTimeout(fire, Math.min(milliseconds, LONGEST_TIMER)).unref();
      pending.add(timeout);
      return new Timer(() => {
        pending.delete(timeout);
        nativeTime.clearTimeout(timeout);
      });
    },
    sleep: (seconds) => new Promise((resolve) => nativeTime.setTimeout(resolve, seconds * 1000)),
    during(work) {
      const keepAlive = nativeTime.setTimeout(() => {}, LONGEST_TIMER);
      return work.finally(() => nativeTime.clearTimeout(keepAlive));
    },
    hold() {},
    release() {},
    stop() {
      for (const timeout of pending) nativeTime.clearTimeout(timeout);
    },
  };
}
