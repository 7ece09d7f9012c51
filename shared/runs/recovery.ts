import { DescribeExecutionCommand, SFNClient } from '@aws-sdk/client-sfn';
import pMap from 'p-map';
import { hubClient } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import type { Cause } from '../spec/status.ts';
import type { Claim, GroupRecord } from '../store/group-record.ts';
import { dueGroups, getGroup } from '../store/groups.ts';
import { startOwner } from './claim.ts';
import { conclude } from './conclude.ts';
import { handOver, MAX_RESTARTS, restarted } from './hand-over.ts';
import { Overtaken } from './run.ts';

const keepsEnding = (execution: string): Cause => ({
  class: 'Transient',
  code: 'RunsKeepEnding',
  message: `${MAX_RESTARTS + 1} runs in a row ended before their work was done. The last was ${execution}.`,
  nextAction: "Read that execution's history, then repeat the request.",
});

/** Takes up the work of an execution that ended while it owned the group. A stop or a time-out runs no catcher. */
export async function recoverRun(host: Host, id: string, execution: string): Promise<void> {
  const record = await getGroup(host, id);
  // A request whose end is on record keeps it, however long it takes to tell the world.
  const isOpen = record?.owner?.execution === execution && record.observedGeneration < record.generation;
  const isHopeless = isOpen && (record.progress.restarts ?? 0) >= MAX_RESTARTS;
  if (isHopeless) {
    try {
      const run = { host, execution, generation: record.generation, record };
      const state = record.held.length > 0 ? 'Degraded' : 'Failed';
      await conclude(run, { state, cause: keepsEnding(execution) });
      return;
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
    }
  }
  await handOver(host, id, execution, restarted);
}

async function executionStatus(host: Host, { machine, execution }: Claim): Promise<string | undefined> {
  const executionArn = `${host.settings.stateMachinePrefix.replace(':stateMachine:', ':execution:')}${machine}:${execution}`;
  try {
    return (await hubClient(host, SFNClient).send(new DescribeExecutionCommand({ executionArn }))).status;
  } catch (error) {
    if ((error as Error).name === 'ExecutionDoesNotExist') return undefined;
    throw error;
  }
}

/** Starts the group's run if it was claimed and never started, and replaces it if it has ended. */
export async function recoverGroup(host: Host, record: GroupRecord): Promise<void> {
  if (!record.owner) return;
  const status = await executionStatus(host, record.owner);
  if (!status) await startOwner(host, record);
  else if (status !== 'RUNNING') await recoverRun(host, record.id, record.owner.execution);
}

export async function recoverRuns(host: Host): Promise<void> {
  await pMap(await dueGroups(host), (record) => recoverGroup(host, record), { concurrency: 8, stopOnError: false });
}
