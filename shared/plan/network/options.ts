import type { Spec } from '../../spec/request/node-group.ts';
import type { Facts } from '../facts.ts';
import { isOffered } from '../machines/type-choices.ts';
import type { Option } from './fallback.ts';
import { meantForNodes, type NodeSubnet, preferring, selectsSubnets } from './subnets.ts';
import { namedZones, type Zone } from './zones.ts';

export interface Field {
  spec: Spec;
  facts: Facts;
  allowed: NodeSubnet[];
  /** The zones that the request names, or else all that it may use, less those that a reservation rules out. */
  zones: Zone[];
  needsOneZone: boolean;
  /** Zone ids: that of the named placement group, those that the group has been in, those of its reservations. */
  favoured: string[];
}

const offersAll = ({ facts }: Field, types: string[], { name }: Zone): boolean =>
  types.every((type) => isOffered(facts.machines, type, name));

export const canHost = (field: Field, { zones, types }: Option): boolean =>
  zones.every((zone) => offersAll(field, types, zone) && field.allowed.some(({ zoneId }) => zoneId === zone.id));

/** The favoured zones, then those with the roomiest subnet. */
function bestFirst({ allowed, favoured }: Field, zones: Zone[]): Zone[] {
  const rank = ({ id }: Zone): number => (favoured.includes(id) ? favoured.indexOf(id) : favoured.length);
  const room = ({ id }: Zone): number =>
    Math.max(0, ...allowed.filter(({ zoneId }) => zoneId === id).map(({ free }) => free));
  return zones.toSorted((a, b) => rank(a) - rank(b) || room(b) - room(a));
}

/** A zone is not filled with a database's or the control plane's subnet, unless the group has a reason to be there. */
function withNodeSubnets({ spec, allowed, favoured }: Field, zones: Zone[]): Zone[] {
  if (selectsSubnets(spec)) return zones;
  const meant = meantForNodes(allowed.filter(({ zoneId }) => zones.some(({ id }) => id === zoneId)));
  return zones.filter(({ id }) => favoured.includes(id) || meant.some(({ zoneId }) => zoneId === id));
}

/** The sets of zones that these types may use, in order. */
function zoneSets(field: Field, types: string[]): Zone[][] {
  const { spec, facts } = field;
  const fallbackZones = spec.capacity.fallback?.zones;
  const named = namedZones(fallbackZones, facts.network).map((zone) => [zone]);
  if (spec.zones?.length) return [field.zones, ...named];

  const offering = preferring(field.zones, ({ name }) => types.some((type) => isOffered(facts.machines, type, name)));
  const usable = withNodeSubnets(
    field,
    preferring(offering, (zone) => offersAll(field, types, zone)),
  );
  if (!field.needsOneZone) return [usable];
  const singles = bestFirst(field, usable).map((zone) => [zone]);
  // A request that names no zone allows them all, unless its fallback lists some.
  return fallbackZones ? [...singles.slice(0, 1), ...named] : singles;
}

/** Every zone with the first choice of types, then every zone with each fallback type. Never empty. */
export function launchOptions(field: Field, typeChoices: string[][]): [Option, ...Option[]] {
  const options = typeChoices.flatMap((types) => zoneSets(field, types).map((zones) => ({ zones, types })));
  const [first = { zones: [], types: typeChoices[0] ?? [] }, ...later] = options;
  // The first stays even when it cannot work, so that preflight says why.
  return [first, ...later.filter((option) => canHost(field, option))];
}
