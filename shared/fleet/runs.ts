import pMap from 'p-map';
import type { Host } from '../aws/host.ts';
import { isFrozen } from '../group/freeze.ts';
import { type Claim, startClaim } from '../runs/executions.ts';
import { deleteItem, firstItems, putItem, queryItems } from '../store/items.ts';
import { changeFleet, countsOf, type FleetRecord, getFleet, runningFleets } from './fleet-record.ts';

/** All that travels through the state machine. */
export interface FleetRun {
  fleetId: string;
  run: number;
  correlationId: string;
  round: number;
}

const FROZEN_FLEETS = 'frozen-fleets';

export const claimOf = ({ id, run }: FleetRecord): Claim => ({ machine: 'fleet', execution: `${id}-${run}` });

/** Harmless to repeat: the name tells Step Functions that it is the same run. */
export async function startRun(host: Host, fleet: FleetRecord): Promise<void> {
  const { id, run, state, correlationId } = fleet;
  if (state !== 'Running') return;
  const input: FleetRun = { fleetId: id, run, correlationId, round: 0 };
  await startClaim(host, claimOf(fleet), input);
}

/** Hands the fleet to a new execution, whose history starts empty. */
export async function continueFleet(host: Host, { fleetId, run }: FleetRun): Promise<void> {
  const fleet = await getFleet(host, fleetId);
  if (!fleet) return;
  await startRun(host, await changeFleet(host, fleet, (now) => (now.run === run ? { run: run + 1 } : undefined)));
}

export async function thawFleet(host: Host, id: string): Promise<void> {
  const fleet = await getFleet(host, id);
  if (fleet) {
    const thaw = ({ state, run }: FleetRecord) =>
      state === 'Frozen' ? { state: 'Running' as const, run: run + 1 } : undefined;
    await startRun(host, await changeFleet(host, fleet, thaw));
  }
  await deleteItem(host, { pk: FROZEN_FLEETS, sk: id });
}

/** A freeze may last for weeks, so the fleet's execution ends, and lifting the freeze starts another. */
export async function parkFleet(host: Host, { fleetId, run }: FleetRun): Promise<void> {
  const fleet = await getFleet(host, fleetId);
  if (!fleet) return;
  const park = (now: FleetRecord) =>
    now.run === run && now.state === 'Running' ? { state: 'Frozen' as const } : undefined;
  const { reason } = await changeFleet(host, fleet, park);
  await putItem(host, { pk: FROZEN_FLEETS, sk: fleetId }, fleetId);
  // Whoever lifted the freeze or halted the fleet a moment ago has not seen it parked.
  if (reason || !(await isFrozen(host))) await thawFleet(host, fleetId);
}

/** While a fleet has groups yet to apply, even a request that changes nothing must go on record, to outrank it. */
export async function isAnyFleetApplying(host: Host): Promise<boolean> {
  const [running, frozen] = await Promise.all([runningFleets(host), firstItems(host, FROZEN_FLEETS, 1)]);
  return frozen.length > 0 || running.some((fleet) => fleet.action === 'apply' && countsOf(fleet).waiting > 0);
}

export async function thawFleets(host: Host): Promise<void> {
  await pMap(await queryItems<string>(host, FROZEN_FLEETS), (id) => thawFleet(host, id), { concurrency: 20 });
}

/** No further group starts. Those that are changing finish. */
export async function haltFleet(host: Host, fleet: FleetRecord, reason: string): Promise<FleetRecord> {
  const halted = await changeFleet(host, fleet, (now) =>
    ['Open', 'Running', 'Frozen'].includes(now.state)
      ? { reason: now.reason ?? reason, isHaltedByHand: true }
      : undefined,
  );
  if (halted.state !== 'Frozen') return halted;
  await thawFleet(host, fleet.id);
  return { ...halted, state: 'Running' };
}
