import type { Host } from '../aws/host.ts';
import { wakeGroup } from '../group/intake.ts';
import { stateOf } from '../group/status.ts';
import { evacuate } from '../health/node-events.ts';
import type { CapacityEvent } from '../spec/rebalance.ts';
import { endsGroup, isPast } from '../spec/status.ts';
import { allGroups, someGroup } from '../store/groups.ts';
import { startRebalance } from './runs.ts';

const CALLER = { kind: 'pipeline', name: 'capacity-events' } as const;

const COALESCE_MS = 30_000;

const prefixOf = ({ account, region }: CapacityEvent): string => `${account}/${region}/`;

/** The groups' runs read the reservation for themselves: the event only says that it is time to look. */
async function wakeFollowers(host: Host, event: CapacityEvent, reservationId: string): Promise<void> {
  const followers = (await allGroups(host, prefixOf(event))).filter(
    ({ desired: { spec, request } }) => spec.capacity.reservation === reservationId && !endsGroup(request.action),
  );
  for (const { id } of followers) {
    await wakeGroup(host, id, { caller: CALLER, correlationId: event.id, idempotencyKey: event.id });
  }
}

/** The places that a rebalancing run begins with. Any account of the organization may send events. */
async function isServed(host: Host, event: CapacityEvent): Promise<boolean> {
  const named = [host.settings, ...host.config.rebalance.locations];
  if (named.some(({ account, region }) => account === event.account && region === event.region)) return true;
  return someGroup(host, prefixOf(event), (record) => !isPast(stateOf(record)));
}

/** The events of one half minute share a run, which waits for its end and so sees what each of them told of. */
async function rebalanceSoon(host: Host, event: CapacityEvent): Promise<void> {
  const endsAt = (Math.floor(Date.now() / COALESCE_MS) + 1) * COALESCE_MS;
  await startRebalance(host, {
    caller: CALLER,
    correlationId: event.id,
    idempotencyKey: `events until ${endsAt}`,
    waitSeconds: Math.max(1, Math.ceil((endsAt - Date.now()) / 1000)),
  });
}

export async function handleCapacityEvent(host: Host, event: CapacityEvent): Promise<void> {
  const { 'instance-id': instanceId, 'capacity-reservation-id': reservationId } = event.detail;
  if (!(await isServed(host, event))) return;
  if (instanceId) await evacuate(host, event, instanceId);
  else if (reservationId && event['detail-type'].startsWith('Capacity Block'))
    await wakeFollowers(host, event, reservationId);
  else await rebalanceSoon(host, event);
}
