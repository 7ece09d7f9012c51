import type { Field } from '../../input/field.ts';
import type { Draft } from '../draft.ts';

interface NamedSubnet {
  name: string;
  id?: Field;
  zone?: string;
  from: Field;
}

const FOUND_BY_RANGE =
  "eksctl finds an existing VPC's subnets by their range; nodeyard takes the cluster's. To say which, give each its id.";

const ZONE = /^[a-z]{2}(-[a-z0-9]+)+-\d+[a-z]$/;

/** A subnet under `vpc.subnets` is keyed by its zone, or by any name with the zone in `az`. */
export function namedSubnets(document: Field, visibility: string): NamedSubnet[] {
  return (document.get('vpc', 'subnets', visibility)?.entries() ?? []).map(([name, subnet]) => ({
    name,
    id: subnet.get('id'),
    from: subnet,
    zone: subnet.get('az')?.text() ?? (ZONE.test(name) ? name : undefined),
  }));
}

function lookUp(item: Field, known: NamedSubnet[], visibility: string): NamedSubnet {
  const name = item.text();
  const subnet = known.find((candidate) => candidate.name === name);
  if (subnet) return { ...subnet, from: item };
  if (/^subnet-|[<$]/.test(name)) return { name, id: item, from: item };
  throw item.refusal('InvalidField', `${name} is no subnet id, and vpc.subnets.${visibility} has none of that name.`);
}

/** A request takes subnets by id or by zone. Given both, it would use only the subnets that fit both. */
function addSubnets(draft: Draft, subnets: NamedSubnet[]): void {
  const byZone = subnets.every(({ id, zone }) => !id && zone);
  for (const { name, id, zone, from } of subnets) {
    if (id) draft.append('network.subnets', id.text(), id);
    else if (byZone) draft.append('zones', zone, from);
    else draft.problems.push(from.problem('MissingField', `Give the subnet ${name} its id under vpc.subnets.`));
  }
}

/** Left alone, the group would land in subnets of the VPC that the file never names. */
function refuseUnlisted({ group, document }: Draft, visibility: string, known: NamedSubnet[], zones: Field[]): void {
  const other = visibility === 'public' ? 'private' : 'public';
  const advice = `Set privateNetworking: ${visibility === 'public'}, or list ${visibility} subnets.`;
  if (known.length === 0 && namedSubnets(document, other).length > 0) {
    const message = `The group is ${visibility}, but vpc.subnets has only ${other} subnets. ${advice}`;
    throw (group.get('privateNetworking') ?? group).refusal('InvalidField', message);
  }
  const bare = zones.find((item) => known.every(({ zone }) => zone && zone !== item.text()));
  if (bare && known.some(({ id }) => id)) {
    throw bare.refusal(
      'InvalidField',
      `vpc.subnets.${visibility} has no subnet in ${bare.text()}. Add one, or choose another zone.`,
    );
  }
}

/** As in eksctl: the group's subnets, else those of the VPC in the group's zones, else the zones alone. */
export function chooseSubnets(draft: Draft): void {
  const { group, document } = draft;
  const isPrivate = group.get('privateNetworking');
  const visibility = isPrivate?.flag() ? 'private' : 'public';
  const known = namedSubnets(document, visibility);
  const named = group.get('subnets')?.items() ?? [];
  const zones = group.get('availabilityZones')?.items() ?? [];

  if (visibility === 'public' && document.get('privateCluster', 'enabled')?.flag()) {
    const message = 'A fully private cluster takes only private groups. Set privateNetworking: true.';
    throw (isPrivate ?? group).refusal('InvalidField', message);
  }
  addSubnets(
    draft,
    named.map((item) => lookUp(item, known, visibility)),
  );
  if (named.length === 0 && !draft.get('zones')) {
    refuseUnlisted(draft, visibility, known, zones);
    const inZones = known.filter(
      ({ zone }) => zones.length === 0 || !zone || zones.some((item) => item.text() === zone),
    );
    // Without any id these are subnets that eksctl made, and the cluster's own are the default.
    if (inZones.some(({ id }) => id)) addSubnets(draft, inZones);
    else if (inZones[0] && document.get('vpc', 'id')) draft.note(inZones[0].from, 'DefaultDiffers', FOUND_BY_RANGE);
  }
  if (!draft.get('network.subnets')) draft.set('network.visibility', visibility, isPrivate);

  // A group that must stay in one zone picks it by itself, so the cluster's list would only get in its way.
  const isPlaced = ['zones', 'network.subnets', 'efa', 'capacity.reservation', 'placement.group'].some((path) =>
    draft.get(path),
  );
  const clusterZones = isPlaced ? [] : (document.get('availabilityZones')?.items() ?? []);
  if (zones.length === 0 && clusterZones.length > 0) draft.zonesFrom = 'cluster';
  for (const item of zones.length > 0 ? zones : clusterZones) draft.append('zones', item.text(), item);
}
