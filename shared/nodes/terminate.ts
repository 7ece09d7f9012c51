import pMap from 'p-map';
import type { Scope } from '../resources/scope.ts';
import { terminateInstance } from '../resources/termination.ts';
import { type Run, saveProgress } from '../runs/run.ts';

/** For this long, an ASG may still list an instance as in service after it was told to end it. */
const STALE_MS = 10_000;

export interface Ending {
  instanceId: string;
  decrement: boolean;
}

/** Terminates drained instances, each at most once, and tells whether all of them are on their way. */
export async function terminate(run: Run, scope: Scope, endings: Ending[]): Promise<boolean> {
  const last = run.record.progress.terminated;
  const recent = last && Date.now() - last.at < STALE_MS ? last.instanceIds : [];
  if (endings.some(({ instanceId }) => recent.includes(instanceId))) return false;

  const instanceIds = [...recent, ...endings.map(({ instanceId }) => instanceId)];
  const at = Date.now();
  await saveProgress(run, { terminated: { at, instanceIds } });
  const end = ({ instanceId, decrement }: Ending) => terminateInstance(scope, instanceId, decrement);
  try {
    return (await pMap(endings, end, { concurrency: 4 })).every(Boolean);
  } finally {
    // Hundreds of calls take a while, and the last instance needs its guard as long as the first.
    if (Date.now() - at > STALE_MS / 5) await saveProgress(run, { terminated: { at: Date.now(), instanceIds } });
  }
}
