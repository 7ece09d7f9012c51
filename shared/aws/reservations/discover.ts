import type { Instance } from '@aws-sdk/client-ec2';
import { ownGroupName } from '../../plan/reservations/own-group.ts';
import type { ReservationFacts } from '../../plan/reservations/reservation.ts';
import type { PlanContext } from '../../plan/types.ts';
import { groupId } from '../../spec/group-id.ts';
import { GROUP_TAG } from '../../spec/ownership.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { Aws } from '../clients.ts';
import { describeReservation, listReservations } from './describe.ts';
import { isShuttingDown, ownInstances } from './instances.ts';
import { listMembers } from './members.ts';

type Held = Pick<ReservationFacts, 'occupied' | 'ending' | 'instances'>;

async function findReservations(aws: Aws, spec: Spec): Promise<Omit<ReservationFacts, keyof Held>> {
  const { reservation, resourceGroup } = spec.capacity;
  if (reservation) {
    const named = await describeReservation(aws, reservation);
    return { reservations: named ? [named] : [] };
  }
  const members = (await listMembers(aws, resourceGroup ?? ownGroupName(spec)))?.map(({ id }) => id);
  if (!resourceGroup) return { reservations: await listReservations(aws, ['active']), members };
  return { reservations: (await listReservations(aws)).filter(({ id }) => members?.includes(id)), members };
}

async function countOccupied(aws: Aws, { name, cluster }: Spec): Promise<Held> {
  const id = groupId({ account: cluster.account, region: cluster.region, cluster: cluster.name, name });
  return slotsHeldBy(await ownInstances(aws, { [`tag:${GROUP_TAG}`]: id }));
}

function countByReservation(instances: Instance[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { CapacityReservationId: id } of instances) if (id) counts[id] = (counts[id] ?? 0) + 1;
  return counts;
}

export function slotsHeldBy(instances: Instance[]): Held {
  const staying = instances.filter((instance) => !isShuttingDown(instance));
  return {
    occupied: countByReservation(staying),
    ending: countByReservation(instances.filter(isShuttingDown)),
    instances: staying.length,
  };
}

/** Makes no call for a request that asks for no reservation. */
export async function discoverReservations(aws: Aws, spec: Spec, context: PlanContext): Promise<ReservationFacts> {
  const { reservation, resourceGroup, pool } = spec.capacity;
  if (!reservation && !resourceGroup && !pool) return { reservations: [], ...slotsHeldBy([]) };

  const [found, held] = await Promise.all([
    findReservations(aws, spec),
    context.held.length + context.running.length > 0 ? countOccupied(aws, spec) : slotsHeldBy([]),
  ]);
  return { ...found, ...held };
}
