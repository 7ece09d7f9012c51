import type { Tags } from '../../spec/tags.ts';
import type { NodeProfile, Reservation } from '../reservations/reservation.ts';

export interface Location {
  account: string;
  region: string;
}

export interface SurveyedNode {
  id: string;
  instanceType: string;
  zoneId: string;
  platform: string;
  tenancy: string;
  reservationId?: string;
}

/** A group that has opted in to a pool, as it stands. */
export interface PoolStanding {
  tags: Tags;
  priority: number;
  floor: number;
  grow: boolean;
  preemptible: boolean;
  reservedOnly: boolean;
  perZone: boolean;
  /** Its `zoneIds` are all that the request allows. */
  profile: NodeProfile;
  /** The zones that it launches into now. */
  zoneIds: string[];
  assignedZoneId?: string;
  /** The request leaves the zone open. A move to another replaces every node. */
  mayRelocate: boolean;
  /** How many of its nodes a roll may take down before their replacements run. */
  maxUnavailable: number;
  desired: number;
  min: number;
  max: number;
  /** The reservations in its resource group. */
  members: string[];
  /** Nodes that it wants and has not launched. */
  waiting: { zoneIds: string[]; count: number }[];
  /** Why it cannot be acted on just now. */
  busy?: string;
  /** All its nodes have launched, and its run has yet to notice. */
  catchingUp: boolean;
  /** Its last run gave up for want of capacity, so it takes a new run to make it Ready. */
  gaveUp: boolean;
}

export interface SurveyedGroup {
  id: string;
  generation: number;
  /** Newest first. Spot nodes are left out: no reservation takes them. */
  nodes: SurveyedNode[];
  pool?: PoolStanding;
}

export interface LocationSurvey extends Location {
  at: number;
  round: number;
  reservations: Reservation[];
  groups: SurveyedGroup[];
  /** The reservation of each of the installation's instances that is shutting down. Its slot is about to be free. */
  vacating: string[];
  /** Why it could not be surveyed. */
  error?: string;
}

/** EC2 has no quota within a reservation, so a preemptible group that is let into one may have to give some back. */
export interface Loan {
  /** By reservation, the nodes that the group may keep there. */
  entitled: Record<string, number>;
  /** Its share of all reservations together. */
  limit: number;
}

/** Reservations that are withdrawn and then given again, so that EC2 moves On-Demand nodes in. */
export interface Reoffer {
  reservationIds: string[];
  onDemandNodes: number;
}

/** What the rebalancer knows of its own doings, by group id. */
export interface Memory {
  /** When an earlier run last acted on the group. */
  actedAt: Record<string, number>;
  /** Nodes that it added to fill idle slots, and the desired size that it left. */
  grown: Record<string, { nodes: number; desired: number }>;
  loans: Record<string, Loan>;
  /** Waiting nodes that it has taken off the size for a turn, and the desired size that it left. */
  rations?: Record<string, { nodes: number; desired: number }>;
  /** This run's newest re-offer to the group. */
  reoffers: Record<string, Reoffer>;
  /** Rounds of this run in which the group had slots and did not launch into them. */
  idleRounds: Record<string, number>;
  /** The groups that this run has acted on. */
  acted: string[];
  /** Groups and reservations on which an action of this run failed. */
  failed: string[];
  disruptedNodes: number;
}

export const locationKey = ({ account, region }: Location): string => `${account}/${region}`;

export function distinctLocations(places: Location[]): Location[] {
  const locations = places.map(({ account, region }) => ({ account, region }));
  return [...new Map(locations.map((location) => [locationKey(location), location])).values()];
}
