import { createHash } from 'node:crypto';
import { SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import { hubClient } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { machineFor, type RunState } from './run.ts';

/** The record, owned by an execution that is yet to be started. */
export function withNewClaim(record: GroupRecord): GroupRecord {
  const runs = record.runs + 1;
  const claimedAt = Date.now();
  // Step Functions keeps a name for 90 days, which may be longer than a table lives.
  const unique = createHash('sha256').update(`${record.id} ${claimedAt}`).digest('hex').slice(0, 12);
  const execution = `${record.spec.name.slice(0, 50).replace(/[^\w-]/g, '-')}-${runs}-${unique}`;
  return { ...record, runs, owner: { machine: machineFor(record), execution, claimedAt } };
}

/** Starts the execution that owns the group. Anyone may repeat this: a name starts only once. */
export async function startOwner(host: Host, record: GroupRecord | undefined): Promise<void> {
  if (!record?.owner) return;
  const { machine, execution } = record.owner;
  const { id: groupId, generation, request } = record;
  const input: RunState = { groupId, execution, generation, correlationId: request.correlationId };
  const stateMachineArn = host.settings.stateMachinePrefix + machine;
  try {
    await hubClient(host, SFNClient).send(
      new StartExecutionCommand({ stateMachineArn, name: execution, input: JSON.stringify(input) }),
    );
  } catch (error) {
    if ((error as Error).name !== 'ExecutionAlreadyExists') throw error;
  }
}
