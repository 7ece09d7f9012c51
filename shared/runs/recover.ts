import pMap from 'p-map';
import type { Host } from '../aws/host.ts';
import { giveUp, MAX_RESTARTS } from '../group/operation.ts';
import type { Cause } from '../spec/status.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { dueGroups } from '../store/groups.ts';
import { claimStatus } from './executions.ts';
import { handOver, startOwner } from './owner.ts';

const keepsEnding = (execution: string): Cause => ({
  class: 'Transient',
  code: 'RunsKeepEnding',
  message: `${MAX_RESTARTS + 1} runs in a row ended before their work was done. The last was ${execution}.`,
  nextAction: "Read that execution's history, then repeat the request.",
});

/** Takes up the work of an execution that ended while it owned the group. A stop or a time-out runs no catcher. */
export async function recoverRun(host: Host, id: string, execution: string): Promise<void> {
  await handOver(host, id, execution, (record) => {
    // A request whose end is on record keeps it, however long it takes to tell the world.
    if (record.operation && record.operation.restarts++ >= MAX_RESTARTS) giveUp(record, keepsEnding(execution));
  });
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
}
