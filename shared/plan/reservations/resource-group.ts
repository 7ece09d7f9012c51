import { hasErrors, problem, warning } from '../../spec/problem.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { aimAtGroup, isReservedOnly, zonesByRoom } from './aim.ts';
import { freeSlotsForRoll, headroomProblems, roomIn, slotsByZone, zoneHeadroomProblems } from './headroom.ts';
import { mismatches } from './mismatches.ts';
import { resourceGroupArn } from './own-group.ts';
import { isPoolable, placementGroupOf, type Reservation, type ReservationFacts } from './reservation.ts';
import type { ReservationTarget, TargetInput } from './types.ts';

const PATH = 'capacity.resourceGroup';
const REASONS_SHOWN = 3;

function whyUnusable(reservation: Reservation, spec: Spec, input: TargetInput): string | undefined {
  const { id, kind, state } = reservation;
  if (kind !== 'on-demand') return `Reservation ${id} (${kind}) must be named in capacity.reservation.`;
  if (!isPoolable(reservation)) return `Reservation ${id} is ${state}.`;
  return mismatches(reservation, spec, input)[0]?.message;
}

/** `capacity.resourceGroup`: the user's own group of reservations, whose members they manage. */
export function targetResourceGroup(
  group: string,
  spec: Spec,
  facts: ReservationFacts,
  input: TargetInput,
): ReservationTarget {
  const { context } = input;
  const reservedOnly = isReservedOnly(spec);
  const templateData = aimAtGroup(resourceGroupArn(group, spec, context), reservedOnly);
  const target = { usesReservation: true, templateData, capacity: { canFallBack: false } };
  if (!facts.members) {
    const message = `Resource group ${group} does not exist in ${spec.cluster.account} ${spec.cluster.region}.`;
    return { ...target, problems: [problem('ResourceGroupNotFound', PATH, message)] };
  }

  const fitting = facts.reservations.filter((reservation) => !whyUnusable(reservation, spec, input));
  if (fitting.length === 0) {
    const reasons = facts.reservations.slice(0, REASONS_SHOWN).map((member) => whyUnusable(member, spec, input));
    const message = [`No reservation in resource group ${group} can take these nodes.`, ...reasons].join(' ');
    // Members come and go under a running group, and its nodes may run On-Demand meanwhile.
    const report = context.held.length > 0 && !reservedOnly ? warning : problem;
    return { ...target, problems: [report('NoFittingReservation', PATH, message)] };
  }

  const pinned = context.pins.zones?.ids ?? [];
  const byRoom = zonesByRoom(fitting, facts);
  const staysPut = pinned.some((id) => byRoom.includes(id));
  const chosen = spec.efa && spec.layout === 'shared' ? byRoom.slice(0, 1) : byRoom;
  const zoneIds = staysPut ? pinned : chosen;
  const usable = fitting.filter(({ zoneId }) => zoneIds.includes(zoneId));
  const subject = `Resource group ${group}`;
  const ofGroup = headroomProblems(subject, usable, spec, facts, context);
  const zones = input.zones.filter(({ id }) => zoneIds.includes(id));
  const ofZones = zoneHeadroomProblems(subject, usable, spec, facts, { ...input, zones });
  const placementGroups = new Set(usable.map(placementGroupOf));
  return {
    ...target,
    problems: !reservedOnly ? [] : hasErrors(ofGroup) || spec.layout === 'shared' ? ofGroup : [...ofGroup, ...ofZones],
    zoneIds: staysPut ? undefined : chosen,
    placementGroup: placementGroups.size === 1 ? [...placementGroups][0] : undefined,
    capacity: {
      canFallBack: false,
      ...(reservedOnly
        ? {
            freeSlots: freeSlotsForRoll(usable, facts, context),
            room: roomIn(usable, facts),
            zoneSlots: slotsByZone(usable, spec, facts, input),
          }
        : { spillsFrom: usable.map(({ id }) => id) }),
    },
  };
}
