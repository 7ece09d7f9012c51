import { isSame } from '../../spec/is-same.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { holdsFor } from '../adoption.ts';
import { digest } from '../digest.ts';
import { type Facts, found } from '../facts.ts';
import { pinnedTypes, typeChoices, typesChosenFor } from '../machines/type-choices.ts';
import { targetReservations } from '../reservations/target.ts';
import type { ReservationTarget } from '../reservations/types.ts';
import type { Pins, PlanContext, ZonePin } from '../types.ts';
import { fallBack, type Option } from './fallback.ts';
import { canHost, type Field, launchOptions } from './options.ts';
import { allowedSubnets, type NodeSubnet, nodeSubnets, subnetsInZone, visibilityOf } from './subnets.ts';
import { namedZones, openZones, type Zone } from './zones.ts';

/** Where a group launches, and on which types. */
export interface Site {
  zones: Zone[];
  subnets: NodeSubnet[];
  /** Every subnet that the request allows, used or not. */
  allowed: NodeSubnet[];
  typeNames: string[];
  reservation: ReservationTarget;
  canFallBack: boolean;
  pins: { zones: ZonePin; instanceTypes: Pins['instanceTypes'] };
}

export const isClustered = ({ placement }: Spec, { references }: Facts): boolean =>
  (found(references.placementGroup)?.Strategy ?? placement.strategy) === 'cluster';

/** As EC2 names it for billing and for reservations. */
export function platformFor(family: string | undefined, edition: string | undefined): string {
  if (family === 'windows') return 'Windows';
  return edition?.endsWith('-pro') ? 'Ubuntu Pro' : 'Linux/UNIX';
}

function platformOf({ image }: Spec, { images }: Facts, pins: Pins): string {
  const described = Object.values(images).map((answer) => found(answer)?.image.Platform);
  const family = image.family ?? (described.length > 0 ? described[0]?.toLowerCase() : pins.image?.family);
  return platformFor(family, image.edition);
}

/** The earlier choice stays until the request changes, or until it cannot serve other types or a reservation. */
function pinnedOption(field: Field, pin: ZonePin, pins: Pins, first: Option, only?: string[]): Option | undefined {
  const zones = pin.ids.map((id, index) => ({ id, name: pin.names[index] ?? id }));
  if (only && !pin.ids.every((id) => only.includes(id))) return undefined;
  const sameTypes = pinnedTypes(field.spec, pins);
  const option = { zones, types: sameTypes ?? first.types };
  return canHost(field, { zones, types: sameTypes ? [] : first.types }) ? option : undefined;
}

function zonesChosenFor({ spec, needsOneZone }: Field, { usesReservation }: ReservationTarget): string {
  const { zones, network, capacity, placement } = spec;
  const selection = [network.subnets?.toSorted(), network.subnetTags];
  return digest([zones, selection, capacity.fallback, placement.group, needsOneZone, usesReservation]);
}

function chooseSubnets({ spec, allowed }: Field, zones: Zone[], pin: ZonePin | undefined) {
  const { subnets: ids, subnetTags } = spec.network;
  const subnetsChosenFor = digest([ids?.toSorted(), subnetTags, visibilityOf(spec), Boolean(spec.efa)]);
  const earlier = pin?.subnetIds ?? [];
  const kept = holdsFor(pin?.subnetsChosenFor, subnetsChosenFor) ? earlier : [];
  const subnets = zones.flatMap(({ id }) => {
    const inZone = allowed.filter(({ zoneId }) => zoneId === id);
    return subnetsInZone(spec, inZone, { kept, earlier });
  });
  const subnetIds = subnets.map(({ id }) => id).sort();
  const onlyGains = pin && earlier.every((id) => subnetIds.includes(id));
  return {
    subnets,
    subnetPin: { subnetsChosenFor, subnetIds, firstSubnetIds: onlyGains ? pin.firstSubnetIds : subnetIds },
  };
}

export function chooseSite(spec: Spec, facts: Facts, context: PlanContext): Site {
  const { pins } = context;
  const allowed = allowedSubnets(spec, nodeSubnets(spec, facts));
  const candidates = spec.zones?.length ? namedZones(spec.zones, facts.network) : openZones(spec, allowed);
  const candidateNames = candidates.map(({ name }) => name);
  const choices = typeChoices(spec, facts.machines, pins, candidateNames);
  const targetUnder = (zonePin: ZonePin | undefined) =>
    targetReservations(spec, facts.reservations, {
      zones: candidates,
      instanceTypes: choices[0] ?? [],
      platform: platformOf(spec, facts, pins),
      context: { ...context, pins: { ...pins, zones: zonePin } },
    });
  const reservation = targetUnder(pins.zones);

  const { zoneIds } = reservation;
  const zones = candidates.filter(({ id }) => zoneIds?.includes(id) ?? true);
  const isShared = spec.layout === 'shared';
  const needsOneZone =
    isShared && Boolean(spec.efa || spec.capacity.fallback || reservation.placementGroup || isClustered(spec, facts));
  const placed = zones.filter(({ name }) => name === facts.references.placementZone).map(({ id }) => id);
  const favoured = [...placed, ...(pins.zones?.ids ?? []), ...(zoneIds ?? [])];
  const field = { spec, facts, allowed, zones, needsOneZone, favoured };
  const options = launchOptions(field, choices);

  const chosenFor = zonesChosenFor(field, reservation);
  const pin = holdsFor(pins.zones?.chosenFor, chosenFor) ? pins.zones : undefined;
  const pinned = pin && pinnedOption(field, pin, pins, options[0], zoneIds);
  const start = pinned ?? options[0];
  const isTied = reservation.usesReservation || Boolean(facts.references.placementZone);
  const mayMove = isShared && start.zones.length === 1 && !isTied;
  const steps = context.fallbackStep - (pins.zones?.fallbackStep ?? 0);
  const triedBefore = pin && pinned && steps >= 0 ? pin.tried : [];
  const { option, tried, canFallBack } = fallBack(mayMove ? options : [], start, triedBefore, steps);

  const { subnets, subnetPin } = chooseSubnets(field, option.zones, pins.zones);
  const [ids, names] = [option.zones.map(({ id }) => id), option.zones.map(({ name }) => name)];
  const zonePin = { chosenFor, ids, names, ...subnetPin, fallbackStep: context.fallbackStep, tried };
  return {
    zones: option.zones,
    subnets,
    allowed,
    typeNames: option.types,
    // The slots that count are those of the zones that the group moves to.
    reservation: pins.zones && !isSame(pins.zones.ids, ids) ? targetUnder(zonePin) : reservation,
    canFallBack,
    pins: {
      zones: zonePin,
      instanceTypes: { chosenFor: typesChosenFor(spec), names: option.types },
    },
  };
}
