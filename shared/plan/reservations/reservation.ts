import type { Tags } from '../../spec/tags.ts';

/** A capacity reservation as one account sees it. Times are in milliseconds. */
export interface Reservation {
  id: string;
  owner: string;
  /** The account that is billed for idle slots, where the owner has assigned that to another. */
  idlePayer?: string;
  kind: 'on-demand' | 'capacity-block' | 'interruptible';
  state: string;
  instanceType: string;
  platform: string;
  tenancy: string;
  zone: string;
  zoneId: string;
  placementGroupArn?: string;
  /** It takes any matching instance, not only those that aim at it. */
  open: boolean;
  total: number;
  free: number;
  startsAt?: number;
  endsAt?: number;
  /** A commitment or a reservation fleet decides its size, so slots cannot be moved. */
  fixedSize: boolean;
  /** The viewing account's own tags: an owner's do not reach the accounts that it shares with. */
  tags: Tags;
}

export interface ReservationFacts {
  /** The named reservation, the members of the named resource group, or all that a pool could draw on. */
  reservations: Reservation[];
  /** The ids in the resource group that nodes aim at. Unset when there is no such group. */
  members?: string[];
  /** How many of the group's own instances each reservation holds. */
  occupied: Record<string, number>;
  /** How many more it holds that are shutting down, which takes a large instance many minutes. */
  ending: Record<string, number>;
  /** All of the group's, by the same read. Its ASG's list may be older or newer. */
  instances: number;
}

/** What a reservation must agree with to take a group's nodes. */
export interface NodeProfile {
  instanceTypes: string[];
  zoneIds: string[];
  platform: string;
  tenancy: string;
  placementGroup?: string;
}

export const placementGroupOf = ({ placementGroupArn }: Reservation): string | undefined =>
  placementGroupArn?.replace(/^.*?:placement-group\//, '');

/** A targeted reservation puts an instance that names no placement group into its own. An open one does not. */
export function fitsPlacement(reservation: Reservation, placementGroup: string | undefined): boolean {
  const own = placementGroupOf(reservation);
  return own === undefined || own === placementGroup || (placementGroup === undefined && !reservation.open);
}

export const fits = (reservation: Reservation, profile: NodeProfile): boolean =>
  profile.instanceTypes.includes(reservation.instanceType) &&
  profile.zoneIds.includes(reservation.zoneId) &&
  reservation.platform === profile.platform &&
  reservation.tenancy === profile.tenancy &&
  fitsPlacement(reservation, profile.placementGroup);

/** Blocks and interruptible reservations need a market type in the launch template, so they cannot be mixed in. */
export const isPoolable = ({ kind, state }: Reservation): boolean => kind === 'on-demand' && state === 'active';

export const carries = (reservation: Reservation, tags: Tags): boolean =>
  Object.entries(tags).every(([key, value]) => reservation.tags[key] === value);

export const freeSlotsOf = (reservations: Reservation[]): number =>
  reservations.reduce((sum, { free }) => sum + free, 0);
