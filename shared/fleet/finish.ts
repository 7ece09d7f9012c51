import type { Host } from '../aws/host.ts';
import { publish } from '../group/announce.ts';
import { callerName } from '../spec/caller.ts';
import { changeFleet, countsOf, type FleetRecord, getFleet, lettersOf, outcomesOf } from './fleet-record.ts';
import { type FleetRun, startRun } from './runs.ts';
import { standingsOf } from './status.ts';
import { courseOf } from './waves.ts';

function ending(fleet: FleetRecord, halt: string | undefined): Partial<FleetRecord> {
  const { waiting, running, failed } = countsOf(fleet);
  if (waiting + running === 0) return { state: failed > 0 ? 'Failed' : 'Succeeded', reason: undefined };
  const outcomes = outcomesOf(fleet).map((outcome) => (outcome === 'waiting' ? 'skipped' : outcome));
  return { state: 'Halted', reason: fleet.reason ?? halt, outcomes: lettersOf(outcomes) };
}

/** Sums the fleet up and says so on the bus. `brokenOff` tells why its execution ended before it was through. */
export async function finishFleet(host: Host, { fleetId, run }: FleetRun, brokenOff?: string): Promise<void> {
  const before = await getFleet(host, fleetId);
  if (!before) return;
  // The fleet was handed on, but this execution may have died before it started the next.
  if (before.run !== run) return startRun(host, before);
  const halt = brokenOff ?? courseOf(await standingsOf(host, before), before.rollout).halt;
  const fleet = await changeFleet(host, before, (now) => (now.state === 'Running' ? ending(now, halt) : undefined));

  const { id, action, state, reason, account, correlationId } = fleet;
  if (state !== 'Succeeded' && state !== 'Failed' && state !== 'Halted') return;
  const requestedBy = callerName(fleet.caller);
  const counts = countsOf(fleet);
  await publish(host, 'Fleet Finished', { id, action, state, reason, account, counts, requestedBy, correlationId });
}
