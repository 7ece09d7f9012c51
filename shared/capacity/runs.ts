import { createHash, randomUUID } from 'node:crypto';
import { DescribeExecutionCommand, SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import { hubClient } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { type Caller, callerName } from '../spec/caller.ts';
import type { RebalanceReport } from '../spec/rebalance.ts';
import { storedReport } from './store.ts';

export interface RebalanceRequest {
  dryRun?: boolean;
  caller: Caller;
  correlationId: string;
  /** A trigger that is delivered twice gives the same key, and starts one run. */
  idempotencyKey?: string;
}

/** The API's time limit: a run that has no execution by then was never started. */
const START_MS = 30_000;

export async function startRebalance(host: Host, request: RebalanceRequest): Promise<{ id: string }> {
  const { dryRun = false, caller, correlationId, idempotencyKey = randomUUID() } = request;
  const id = createHash('sha256').update(idempotencyKey).digest('hex').slice(0, 20);
  if (!(await storedReport(id).find(host))) {
    await storedReport(id).write(host, {
      id,
      done: false,
      state: 'Running',
      dryRun,
      requestedBy: callerName(caller),
      correlationId,
      startedAt: new Date(Date.now()).toISOString(),
      totals: { slots: 0, used: 0, idle: 0, idleSlotHours: 0, nodesPaidTwice: 0, endingSoon: 0, disruptedNodes: 0 },
      reservations: [],
      paidTwice: [],
      actions: [],
      unreachable: [],
    });
  }
  const stateMachineArn = `${host.settings.stateMachinePrefix}rebalance`;
  const input = JSON.stringify({ id, correlationId, automatic: caller.kind !== 'principal' });
  try {
    await hubClient(host, SFNClient).send(new StartExecutionCommand({ stateMachineArn, name: id, input }));
  } catch (error) {
    if ((error as Error).name !== 'ExecutionAlreadyExists') throw error;
  }
  return { id };
}

/** The status of a run's execution, or `undefined` if there is none. */
export async function executionStatus(host: Host, id: string): Promise<string | undefined> {
  const executionArn = `${host.settings.stateMachinePrefix.replace(':stateMachine:', ':execution:')}rebalance:${id}`;
  try {
    return (await hubClient(host, SFNClient).send(new DescribeExecutionCommand({ executionArn }))).status;
  } catch (error) {
    if ((error as Error).name === 'ExecutionDoesNotExist') return undefined;
    throw error;
  }
}

export async function readRebalance(host: Host, id: string): Promise<RebalanceReport | undefined> {
  const report = await storedReport(id).find(host);
  if (!report || report.done) return report;

  // A stop or a timeout runs no catcher, so only the execution can tell that the run is over.
  const status = await executionStatus(host, id);
  if (status === 'RUNNING' || (!status && Date.now() < Date.parse(report.startedAt) + START_MS)) return report;
  const latest = await storedReport(id).read(host);
  const note = status ? `The run ended as ${status} before it could report.` : 'The run was never started.';
  return latest.done ? latest : { ...latest, done: true, state: 'Failed', note };
}
