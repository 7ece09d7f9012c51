import { createHash } from 'node:crypto';
import type { Host } from '../aws/host.ts';
import { addressOf } from '../spec/group-id.ts';
import type { GroupRecord, RunRecord } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';
import { startClaim } from './executions.ts';
import type { RunState } from './run.ts';
import { machineFor } from './run.ts';

/** Gives the group to an execution that is yet to be started. */
export function claim(record: RunRecord): void {
  const claimedAt = Date.now();
  record.runs++;
  // Step Functions keeps a name for 90 days, which may be longer than a table lives.
  const unique = createHash('sha256').update(`${record.id} ${claimedAt}`).digest('hex').slice(0, 12);
  const execution = `${addressOf(record.id)
    .name.slice(0, 50)
    .replace(/[^\w-]/g, '-')}-${record.runs}-${unique}`;
  record.owner = { machine: machineFor(record), execution, claimedAt };
}

export async function startOwner(host: Host, record: RunRecord | undefined): Promise<void> {
  if (!record?.owner) return;
  const { generation, request } = record.desired;
  const input: RunState = {
    groupId: record.id,
    execution: record.owner.execution,
    generation,
    correlationId: request.correlationId,
  };
  await startClaim(host, record.owner, input);
}

/**
 * Passes the group from `execution` to a new one, which takes up the newest request where it stands. If it was passed
 * on already, this only makes sure that the successor has started.
 */
export async function handOver(
  host: Host,
  id: string,
  execution: string,
  change?: (record: GroupRecord) => void,
): Promise<GroupRecord | undefined> {
  const stored = await updateGroup(host, id, (record) => {
    if (record?.owner?.execution !== execution) return undefined;
    change?.(record);
    claim(record);
    return record;
  });
  await startOwner(host, stored);
  return stored;
}
