import pMap from 'p-map';
import type { Host } from '../aws/host.ts';
import { giveUp, MAX_RESTARTS } from '../group/operation.ts';
import type { Cause } from '../spec/status.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { dueGroups, getGroup } from '../store/groups.ts';
import { claimStatus } from './executions.ts';
import { handOver, hasDeadline, startOwner, startQueued } from './owner.ts';
import { freeSlots, heldSlots } from './slots.ts';

const BACK_OFF_SECONDS = 15;

const keepsEnding = (execution: string): Cause => ({
  class: 'Transient',
  code: 'RunsKeepEnding',
  message: `${MAX_RESTARTS + 1} runs in a row ended before their work was done. The last was ${execution}.`,
  nextAction: "Read that execution's history, then repeat the request.",
});

/** The first restart is at once. What kills a second execution is likely to last, and would use up the rest. */
function backOff(record: GroupRecord): number {
  const restarts = record.operation?.restarts;
  if (restarts === 1) return 0;
  return !restarts || hasDeadline(record) ? BACK_OFF_SECONDS : BACK_OFF_SECONDS * 2 ** (restarts - 2);
}

/** Takes up the work of an execution that ended while it owned the group. A stop or a time-out runs no catcher. */
export async function recoverRun(host: Host, id: string, execution: string): Promise<void> {
  await handOver(host, id, execution, (record) => {
    // A request whose end is on record keeps it, however long it takes to tell the world.
    if (record.operation && record.operation.restarts++ >= MAX_RESTARTS) giveUp(record, keepsEnding(execution));
    return backOff(record);
  });
}

/** Gives the slot of an execution that has ended to the next in the queue. */
export async function passSlotOn(host: Host, execution: string): Promise<void> {
  const slots = (await heldSlots(host)).filter((slot) => slot.execution === execution);
  await freeSlots(host, slots);
  await startQueued(host);
}

/**
 * Frees the slots whose execution's end went unheard, and those of runs that only wait and seldom look, as for capacity
 * or for an account. Those go on without one.
 */
export async function reclaimSlots(host: Host): Promise<void> {
  const idle = await pMap(
    await heldSlots(host),
    async (slot) => {
      const owner = (await getGroup(host, slot.groupId))?.owner;
      return owner?.execution === slot.execution && !owner.restsUntil && !owner.parked ? [] : slot;
    },
    { concurrency: 8 },
  );
  await freeSlots(host, idle.flat());
  await startQueued(host);
}

/** Starts the group's run if it was claimed and never started, and replaces it if it has ended. */
export async function recoverGroup(host: Host, record: GroupRecord): Promise<void> {
  if (!record.owner) return;
  const status = await claimStatus(host, record.owner);
  if (!status) await startOwner(host, record);
  else if (status !== 'RUNNING') await recoverRun(host, record.id, record.owner.execution);
}

export async function recoverRuns(host: Host): Promise<void> {
  await pMap(await dueGroups(host), (record) => recoverGroup(host, record), { concurrency: 8, stopOnError: false });
  await reclaimSlots(host);
}
