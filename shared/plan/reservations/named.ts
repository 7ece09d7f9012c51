import { type Problem, problem, warning } from '../../spec/problem.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { PlanContext } from '../types.ts';
import { aimAtGroup } from './aim.ts';
import { freeSlotsForRoll, headroomProblems, roomIn } from './headroom.ts';
import { mismatches } from './mismatches.ts';
import { ownGroupName, planOwnGroup, resourceGroupArn } from './own-group.ts';
import { isPoolable, placementGroupOf, type Reservation, type ReservationFacts } from './reservation.ts';
import type { ReservationTarget, TargetInput } from './types.ts';
import { windowOf } from './window.ts';

const PATH = 'capacity.reservation';

const MARKET_TYPES = {
  'capacity-block': 'capacity-block',
  interruptible: 'interruptible-capacity-reservation',
} as const;

const KIND_NAMES = {
  'on-demand': 'an On-Demand reservation',
  'capacity-block': 'a Capacity Block',
  interruptible: 'an interruptible reservation',
};

const iso = (time: number): string => new Date(time).toISOString();

function stateProblems(reservation: Reservation, spec: Spec, facts: ReservationFacts, context: PlanContext): Problem[] {
  const { id, kind, state } = reservation;
  const notActive = `Reservation ${id} is ${state}, but nodes can launch only into an active one.`;
  if (kind === 'on-demand') {
    // A reserved-first group outlives its reservation, On-Demand.
    const report = context.held.length > 0 && spec.capacity.mode === 'reserved-first' ? warning : problem;
    return state === 'active' ? [] : [report('ReservationNotActive', PATH, notActive)];
  }

  const { phase, startsAt, drainAt } = windowOf(reservation, context.now);
  if (phase === 'active') return [];
  if (phase === 'before') {
    const start = startsAt ? `starts at ${iso(startsAt)}` : 'has not started';
    return [warning('ReservationNotStarted', PATH, `Reservation ${id} ${start}. The group waits at zero until then.`)];
  }
  // The run that empties a group at the end of its block must still get a plan.
  const windsDown = context.held.length > 0 && context.running.length <= (facts.occupied[id] ?? 0);
  const message =
    state === 'active' && drainAt
      ? `Reservation ${id} is ending: its nodes are drained from ${iso(drainAt)}.`
      : notActive;
  return [(windsDown ? warning : problem)('ReservationNotActive', PATH, message)];
}

function kindProblems({ id, kind, instanceType }: Reservation, spec: Spec, input: TargetInput): Problem[] {
  const { block, mode } = spec.capacity;
  const subject = `Reservation ${id} is ${KIND_NAMES[kind]}`;
  const isBlock = kind === 'capacity-block';
  const otherTypes = input.instanceTypes.filter((type) => type !== instanceType);
  const problems: Problem[] = [];

  if (block !== undefined && block !== isBlock) {
    problems.push(problem('ReservationKindMismatch', 'capacity.block', `${subject}, but capacity.block is ${block}.`));
  }
  if (kind !== 'on-demand' && mode === 'reserved-first') {
    const message = `${subject}, from which launches cannot spill to On-Demand. Remove capacity.mode.`;
    problems.push(problem('ReservationKindMismatch', 'capacity.mode', message));
  }
  if (isBlock && spec.placement.group) {
    const message = `${subject}, which takes no placement group: its instances are close together already.`;
    problems.push(problem('ReservationPlacementMismatch', 'placement.group', message));
  }
  if (mode !== 'reserved-first' && otherTypes.length > 0 && input.instanceTypes.includes(instanceType)) {
    const message = `Reservation ${id} is for ${instanceType}, so ${otherTypes.join(', ')} could never launch.`;
    problems.push(problem('ReservationTypeMismatch', 'instanceTypes', `${message} Keep that one type.`));
  }
  return problems;
}

function unusedZones({ id, zone, zoneId }: Reservation, spec: Spec, { zones }: TargetInput): Problem[] {
  if (!spec.zones || zones.length < 2 || !zones.some((allowed) => allowed.id === zoneId)) return [];
  const message = `Reservation ${id} is in ${zone} (${zoneId}), so the group uses none of the other zones listed.`;
  return [warning('ReservationDecidesZone', 'zones', message)];
}

/** `capacity.reservation`: one reservation, which decides the zone and the placement group. */
export function targetNamed(id: string, spec: Spec, facts: ReservationFacts, input: TargetInput): ReservationTarget {
  const { context } = input;
  const reservation = facts.reservations.find((candidate) => candidate.id === id);
  if (!reservation) {
    const { account, region } = spec.cluster;
    const message = `Reservation ${id} does not exist in ${region}, or is not shared with account ${account}.`;
    const problems = [problem('ReservationNotFound', PATH, message)];
    return { problems, usesReservation: true, templateData: {}, capacity: { canFallBack: false } };
  }

  const { kind, zoneId } = reservation;
  const ofState = stateProblems(reservation, spec, facts, context);
  const problems = [
    ...mismatches(reservation, spec, input),
    ...kindProblems(reservation, spec, input),
    ...unusedZones(reservation, spec, input),
    ...ofState,
  ];
  const place = {
    zoneIds: input.zones.some((zone) => zone.id === zoneId) ? [zoneId] : undefined,
    usesReservation: true,
    placementGroup: placementGroupOf(reservation),
  };
  if (spec.capacity.mode === 'reserved-first') {
    return {
      ...place,
      problems,
      templateData: aimAtGroup(resourceGroupArn(ownGroupName(spec), spec, context), false),
      capacity: {
        canFallBack: false,
        spillsFrom: [id],
        reservationGroup: planOwnGroup(spec, [reservation].filter(isPoolable), context),
      },
    };
  }

  const isOver = ofState.some(({ code }) => code === 'ReservationNotActive');
  if (!isOver) problems.push(...headroomProblems(`Reservation ${id}`, [reservation], spec, facts, context));
  return {
    ...place,
    problems,
    templateData: {
      CapacityReservationSpecification: { CapacityReservationTarget: { CapacityReservationId: id } },
      ...(kind !== 'on-demand' && { InstanceMarketOptions: { MarketType: MARKET_TYPES[kind] } }),
    },
    capacityType: kind === 'capacity-block' ? 'CAPACITY_BLOCK' : undefined,
    capacity: {
      canFallBack: false,
      freeSlots: reservation.state === 'active' ? freeSlotsForRoll([reservation], facts, context) : reservation.total,
      room: roomIn([reservation], facts),
      followedReservation: kind === 'on-demand' ? undefined : id,
    },
  };
}
