import { createHash } from 'node:crypto';
import type { Host } from '../aws/host.ts';
import { addressOf } from '../spec/group-id.ts';
import { namesNode } from '../spec/status.ts';
import type { GroupRecord, RunRecord } from '../store/group-record.ts';
import { getGroup, updateGroup } from '../store/groups.ts';
import { startClaim } from './executions.ts';
import { dequeue, enqueue } from './queue.ts';
import type { RunState } from './run.ts';
import { machineFor } from './run.ts';
import { takeSlot } from './slots.ts';

/** Step Functions keeps a name for 90 days, which may be longer than a table lives. */
export function executionName(id: string, label: string | number, salt = ''): string {
  const unique = createHash('sha256').update(`${id} ${Date.now()}${salt}`).digest('hex').slice(0, 12);
  return `${addressOf(id)
    .name.slice(0, 50)
    .replace(/[^\w-]/g, '-')}-${label}-${unique}`;
}

/** Gives the group to an execution that is yet to be started. */
export function claim(record: RunRecord, waitSeconds = 0): void {
  const claimedAt = Date.now();
  const execution = executionName(record.id, ++record.runs);
  const restsUntil = waitSeconds > 0 ? claimedAt + waitSeconds * 1000 : undefined;
  record.owner = { machine: machineFor(record), execution, claimedAt, restsUntil };
}

/** Its reservation starts or ends, and AWS will not wait. */
export const hasDeadline = ({ desired, inventory }: RunRecord): boolean =>
  desired.request.action === 'wake' || (inventory.wakeAt ?? Infinity) <= Date.now();

/** Work that has begun goes on, since it may have nodes cordoned. Nor does an operator in an incident wait. */
function mayQueue(record: RunRecord): boolean {
  const { operation } = record;
  const isNew = operation && !operation.planId && !('cause' in operation) && operation.restarts === 0;
  const { action } = record.desired.request;
  const isIncident = action === 'rollback' || namesNode(action);
  return Boolean(isNew) && !isIncident && !hasDeadline(record);
}

async function tellQueued(host: Host, { id, owner }: RunRecord): Promise<void> {
  await updateGroup(host, id, (record) => {
    // The run's first step clears this.
    if (!record || record.owner?.execution !== owner?.execution || record.status.steps.length > 0) return undefined;
    record.status.waitingFor = `its turn: the installation works on ${host.config.limits.runsInFlight} groups at once`;
    return record;
  });
}

/** Starts the group's claimed execution, or queues it if as many run as may. Harmless to repeat. */
export async function startOwner(host: Host, record: RunRecord | undefined): Promise<void> {
  if (!record?.owner) return;
  const { execution, claimedAt, restsUntil = 0 } = record.owner;
  const ticket = { groupId: record.id, execution, claimedAt };
  if (!(await takeSlot(host, ticket)) && mayQueue(record)) {
    await enqueue(host, ticket);
    // A run that ended just now has not seen this one in the queue.
    if (!(await takeSlot(host, ticket))) return tellQueued(host, record);
  }

  const { generation, request } = record.desired;
  const input: RunState = {
    groupId: record.id,
    execution,
    generation,
    correlationId: request.correlationId,
    fleetId: request.fleetId,
    waitSeconds: restsUntil > Date.now() ? Math.ceil((restsUntil - Date.now()) / 1000) : undefined,
  };
  await startClaim(host, record.owner, input);
}

/** Starts queued runs, oldest first, while there are slots for them. */
export async function startQueued(host: Host): Promise<void> {
  for (let ticket = await dequeue(host); ticket; ticket = await dequeue(host)) {
    const record = await getGroup(host, ticket.groupId);
    if (record?.owner?.execution === ticket.execution) await startOwner(host, record);
  }
}

/**
 * Passes the group from `execution` to a new one, which takes up the newest request where it stands. If it was passed
 * on already, this only makes sure that the successor has started. `prepare` gives the seconds that it is to wait first.
 */
export async function handOver(
  host: Host,
  id: string,
  execution: string,
  prepare?: (record: GroupRecord) => number,
): Promise<GroupRecord | undefined> {
  const stored = await updateGroup(host, id, (record) => {
    if (record?.owner?.execution !== execution) return undefined;
    claim(record, prepare?.(record));
    return record;
  });
  await startOwner(host, stored);
  return stored;
}
