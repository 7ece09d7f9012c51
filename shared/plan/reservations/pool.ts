import { type Problem, warning } from '../../spec/problem.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { Tags } from '../../spec/tags.ts';
import { desiredOf } from '../draft.ts';
import type { PlanContext } from '../types.ts';
import { aimAtGroup, isReservedOnly, zonesByRoom } from './aim.ts';
import { freeSlotsForRoll, roomIn, slotsByZone } from './headroom.ts';
import { profileOf } from './mismatches.ts';
import { ownGroupName, planOwnGroup, resourceGroupArn } from './own-group.ts';
import { carries, fits, isPoolable, type Reservation, type ReservationFacts } from './reservation.ts';
import type { ReservationTarget, TargetInput } from './types.ts';

/** A request that lists its zones, or wants a group in each, stays where it is. */
export const followsReservations = (spec: Spec): boolean => spec.zones === undefined && spec.layout === 'shared';

function shortfall(room: number, spec: Spec): Problem[] {
  const desired = desiredOf(spec);
  if (room >= desired) return [];
  const others = isReservedOnly(spec) ? 'wait' : 'run On-Demand';
  const message = `The pool has slots for ${room} of ${desired} nodes. The others ${others} until a rebalance finds more.`;
  return [warning('PoolShort', 'capacity.pool', message)];
}

/** A new group starts in the idle slots that its own account can see, without waiting for a rebalance. */
function firstMembers(idle: Reservation[], spec: Spec, facts: ReservationFacts): Reservation[] {
  const [best] = zonesByRoom(idle, facts);
  return followsReservations(spec) ? idle.filter(({ zoneId }) => zoneId === best) : idle;
}

/** Nodes that are taken back must leave first: waiting for scarce On-Demand replacements would keep their slots. */
const isYielding = ({ occupied }: ReservationFacts, { assignment }: PlanContext): boolean =>
  Object.entries(assignment?.yields ?? {}).some(([id, staying]) => (occupied[id] ?? 0) > staying);

/** `capacity.pool`: nodes aim at the group's own resource group, and the rebalancer decides what is in it. */
export function targetPool(tags: Tags, spec: Spec, facts: ReservationFacts, input: TargetInput): ReservationTarget {
  const { context } = input;
  const profile = profileOf(spec, input);
  const fitting = facts.reservations.filter((reservation) => isPoolable(reservation) && fits(reservation, profile));
  const assigned = context.assignment?.reservationIds ?? facts.members;
  const idle = fitting.filter((reservation) => reservation.free > 0 && carries(reservation, tags));
  const members = assigned ? fitting.filter(({ id }) => assigned.includes(id)) : firstMembers(idle, spec, facts);

  const firstZone = context.pins.zones ? undefined : members[0]?.zoneId;
  const zoneId = context.assignment?.zoneId ?? firstZone;
  const decidesZone = zoneId !== undefined && followsReservations(spec) && profile.zoneIds.includes(zoneId);
  const reservedOnly = isReservedOnly(spec);
  const zoneIds = decidesZone ? [zoneId] : (context.pins.zones?.ids ?? profile.zoneIds);
  const usable = members.filter((member) => zoneIds.includes(member.zoneId));
  const freeSlots = reservedOnly ? freeSlotsForRoll(usable, facts, context) : undefined;
  return {
    problems: shortfall(roomIn(usable, facts), spec),
    zoneIds: decidesZone ? zoneIds : undefined,
    usesReservation: true,
    templateData: aimAtGroup(resourceGroupArn(ownGroupName(spec), spec, context), reservedOnly),
    capacity: {
      canFallBack: false,
      freeSlots: isYielding(facts, context) ? 0 : freeSlots,
      zoneSlots: reservedOnly ? slotsByZone(usable, spec, facts, input) : undefined,
      reservationGroup: planOwnGroup(spec, members, context),
      pool: profile,
    },
  };
}
