import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock, Worker } from './clock.ts';
import { currentScope, runIn } from './scope.ts';
import { nativeTime } from './time-globals.ts';
import { Timer } from './timer.ts';

interface Alarm {
  at: number;
  /** Among alarms of one instant, sleepers wake last, so that they see all that was due. */
  isSleeper: boolean;
  worker?: Worker;
  /** Unset once cancelled. */
  ring?: () => void;
}

/** Real time without a sign of work, after which a worker is taken to wait on another's timer. */
const STALL_MS = 200;

const isBefore = (a: Alarm, b: Alarm): boolean => a.at < b.at || (a.at === b.at && !a.isSleeper && b.isSleeper);

function insert(alarms: Alarm[], alarm: Alarm): void {
  let [low, high] = [0, alarms.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(alarm, alarms[middle] as Alarm)) high = middle;
    else low = middle + 1;
  }
  alarms.splice(low, 0, alarm);
}

/** A clock that jumps from timer to timer, but only while somebody waits on it and no worker is at work. */
export function createVirtualClock(startsAt: number): Clock {
  const alarms: Alarm[] = [];
  const workers = new Set<Worker>();
  let now = startsAt;
  let waiters = 0;
  let isMoving = false;
  let notify = (): void => {};

  function setAlarm(callback: () => void, milliseconds: number, isSleeper: boolean): Timer {
    const scope = currentScope() ?? { clock };
    const worker = scope.invocation;
    const cancel = (): void => {
      if (alarm.ring && worker) worker.timers--;
      alarm.ring = undefined;
    };
    const ring = (): void => {
      cancel();
      runIn(scope, callback);
    };
    const alarm: Alarm = { at: now + Math.max(0, Math.ceil(milliseconds)), isSleeper, worker, ring };
    if (worker) worker.timers++;
    insert(alarms, alarm);
    notify();
    return new Timer(cancel);
  }

  function isAnyoneWorking(): boolean {
    for (const worker of workers) if (worker.timers === 0) return true;
    return false;
  }

  function ringNext(next: Alarm): void {
    now = next.at;
    const later = alarms.findIndex((alarm) => isBefore(next, alarm));
    for (const alarm of alarms.splice(0, later < 0 ? alarms.length : later)) alarm.ring?.();
  }

  /** Waits for something to change. Gives true where nothing did, and all who seem to work may be waiting on a timer. */
  async function isStalled(): Promise<boolean> {
    const mayShareTimer = ({ timers, functionName }: Worker) =>
      timers > 0 || alarms.some(({ ring, worker }) => ring && worker?.functionName === functionName);
    let timeout: NodeJS.Timeout | undefined;
    const stalled = await new Promise<boolean>((resolve) => {
      notify = () => resolve(false);
      if (workers.size > 0 && [...workers].every(mayShareTimer))
        timeout = nativeTime.setTimeout(() => resolve(true), STALL_MS);
    });
    nativeTime.clearTimeout(timeout);
    return stalled;
  }

  async function move(): Promise<void> {
    isMoving = true;
    // A turn of the event loop lets every chain of promises run to its next task or timer.
    for (await nextTurn(); waiters > 0; await nextTurn()) {
      const nextAlarm = () => alarms.find(({ ring }) => ring);
      const mayMove = (!isAnyoneWorking() && nextAlarm()) || (await isStalled());
      const next = mayMove && nextAlarm();
      if (next) ringNext(next);
    }
    isMoving = false;
  }

  const clock: Clock = {
    now: () => now,
    schedule: (callback, milliseconds) => setAlarm(callback, milliseconds, false),
    sleep: (seconds) => clock.during(new Promise((resolve) => setAlarm(resolve, seconds * 1000, true))),
    during(work) {
      waiters++;
      if (!isMoving) void move();
      return work.finally(() => {
        waiters--;
        notify();
      });
    },
    hold: (worker) => workers.add(worker),
    release(worker) {
      workers.delete(worker);
      notify();
    },
    stop: () => alarms.splice(0),
  };
  return clock;
}
