import { createHash, randomUUID } from 'node:crypto';
import type { Host } from '../aws/host.ts';
import type { Claim } from '../runs/executions.ts';
import { claimStatus, startClaim } from '../runs/executions.ts';
import { type Caller, callerName } from '../spec/caller.ts';
import type { RebalanceReport } from '../spec/rebalance.ts';
import { storedReport } from './store.ts';

export interface RebalanceRequest {
  dryRun?: boolean;
  caller: Caller;
  correlationId: string;
  /** A trigger that is delivered twice gives the same key, and starts one run. */
  idempotencyKey?: string;
  /** Before it looks at anything. */
  waitSeconds?: number;
}

/** The API's time limit: a run that has no execution by then was never started. */
const START_MS = 30_000;

export const claimOf = (id: string): Claim => ({ machine: 'rebalance', execution: id });

export async function startRebalance(host: Host, request: RebalanceRequest): Promise<{ id: string }> {
  const { dryRun = false, caller, correlationId, idempotencyKey = randomUUID(), waitSeconds } = request;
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
  await startClaim(host, claimOf(id), { id, correlationId, automatic: caller.kind !== 'principal', waitSeconds });
  return { id };
}

export async function readRebalance(host: Host, id: string): Promise<RebalanceReport | undefined> {
  const report = await storedReport(id).find(host);
  if (!report || report.done) return report;

  // A stop or a timeout runs no catcher, so only the execution can tell that the run is over.
  const status = await claimStatus(host, claimOf(id));
  if (status === 'RUNNING' || (!status && Date.now() < Date.parse(report.startedAt) + START_MS)) return report;
  const latest = await storedReport(id).read(host);
  const note = status ? `The run ended as ${status} before it could report.` : 'The run was never started.';
  return latest.done ? latest : { ...latest, done: true, state: 'Failed', note };
}
