import {
  type CapacityReservation,
  DescribeCapacityReservationsCommand,
  EC2Client,
  paginateDescribeCapacityReservations,
} from '@aws-sdk/client-ec2';
import type { Reservation } from '../../plan/reservations/reservation.ts';
import { tagMap } from '../../spec/tags.ts';
import type { Aws } from '../clients.ts';
import { unlessMissing } from '../errors.ts';
import { collect } from '../pages.ts';

/** Until a block starts its count reads zero, and this tag holds the size that was bought. */
const REQUESTED_SIZE_TAG = 'aws:ec2capacityreservation:incrementalRequestedQuantity';

function kindOf({ ReservationType, Interruptible }: CapacityReservation): Reservation['kind'] {
  if (ReservationType === 'capacity-block') return 'capacity-block';
  return Interruptible ? 'interruptible' : 'on-demand';
}

function toReservation(described: CapacityReservation): Reservation {
  const tags = tagMap(described.Tags);
  const active = described.State === 'active';
  const count = described.TotalInstanceCount ?? 0;
  const committedUntil = described.CommitmentInfo?.CommitmentEndDate?.getTime() ?? 0;
  return {
    id: described.CapacityReservationId ?? '',
    owner: described.OwnerId ?? '',
    idlePayer: described.UnusedReservationBillingOwnerId,
    kind: kindOf(described),
    state: described.State ?? 'unknown',
    instanceType: described.InstanceType ?? '',
    platform: described.InstancePlatform ?? '',
    tenancy: described.Tenancy ?? 'default',
    zone: described.AvailabilityZone ?? '',
    zoneId: described.AvailabilityZoneId ?? '',
    placementGroupArn: described.PlacementGroupArn,
    open: described.InstanceMatchCriteria === 'open',
    total: active || count > 0 ? count : Number(tags[REQUESTED_SIZE_TAG] ?? 0),
    free: active ? (described.AvailableInstanceCount ?? 0) : 0,
    startsAt: described.StartDate?.getTime(),
    endsAt: described.EndDate?.getTime(),
    fixedSize: committedUntil > Date.now() || described.CapacityReservationFleetId !== undefined,
    tags,
  };
}

export async function describeReservation(aws: Aws, id: string): Promise<Reservation | undefined> {
  const command = new DescribeCapacityReservationsCommand({ CapacityReservationIds: [id] });
  const described = (await unlessMissing(aws.client(EC2Client).send(command)))?.CapacityReservations?.[0];
  return described && toReservation(described);
}

/** Those that the account owns and those that are shared with it, in any state unless `states` are given. */
export async function listReservations(aws: Aws, states?: string[]): Promise<Reservation[]> {
  const pages = paginateDescribeCapacityReservations(
    { client: aws.client(EC2Client), pageSize: 1000 },
    { Filters: states && [{ Name: 'state', Values: states }] },
  );
  return (await collect(pages, (page) => page.CapacityReservations)).map(toReservation);
}
