import type { Host } from '../aws/host.ts';
import { finishFleet } from '../fleet/finish.ts';
import { type FleetRecord, getFleet } from '../fleet/fleet-record.ts';
import { claimOf, startRun } from '../fleet/runs.ts';
import { claimStatus } from '../runs/executions.ts';

/** Starts the fleet's execution if it was claimed and never started, and sums the fleet up if its end went unheard. */
export async function recoverFleet(host: Host, listed: FleetRecord): Promise<void> {
  const claim = claimOf(listed);
  const status = await claimStatus(host, claim);
  if (status === 'RUNNING') return;
  // The index lags, and an execution that ends well has changed the fleet before.
  const fleet = await getFleet(host, listed.id);
  if (fleet?.state !== 'Running' || fleet.run !== listed.run) return;
  if (!status) return startRun(host, fleet);
  const run = { fleetId: fleet.id, run: fleet.run, correlationId: fleet.correlationId, round: 0 };
  await finishFleet(host, run, `Its execution ${claim.execution} ended as ${status}.`);
}
