import type { Subnet } from '@aws-sdk/client-ec2';
import type { Spec } from '../../spec/request/node-group.ts';
import { type Tags, tagMap } from '../../spec/tags.ts';
import { clusterTagKey } from '../cluster.ts';
import type { Facts } from '../facts.ts';
import { type WayOut, wayOut } from './routes.ts';

export interface NodeSubnet {
  id: string;
  zone: string;
  zoneId: string;
  free: number;
  wayOut: WayOut;
  isPublic: boolean;
  /** The cluster lists it, or it is tagged for this or for any cluster. Others may be meant for databases or pods. */
  forKubernetes: boolean;
  /** So small that it is meant for the control plane's or a load balancer's few interfaces. */
  isTiny: boolean;
  /** In a Local Zone, in a Wavelength Zone or on an Outpost. */
  atEdge: boolean;
  facts: Subnet;
}

const TINY_PREFIX_LENGTH = 27;

const ROLE_TAGS = ['kubernetes.io/role/internal-elb', 'kubernetes.io/role/elb'];

function isTaggedFor(spec: Spec, tags: Tags): boolean {
  if (clusterTagKey(spec) in tags || tags['karpenter.sh/discovery'] === spec.cluster.name) return true;
  const isAnothers = Object.keys(tags).some((key) => key.startsWith('kubernetes.io/cluster/'));
  return !isAnothers && ROLE_TAGS.some((key) => key in tags);
}

export function nodeSubnets(spec: Spec, { network, cluster }: Pick<Facts, 'network' | 'cluster'>): NodeSubnet[] {
  const describe = (subnet: Subnet): NodeSubnet => {
    const { SubnetId: id = '', AvailabilityZone: zone = '', CidrBlock } = subnet;
    const way = wayOut(subnet, network.routeTables);
    const { ZoneType = 'availability-zone', ZoneId } = network.zones.find(({ ZoneName }) => ZoneName === zone) ?? {};
    const tags = tagMap(subnet.Tags);
    const isForPods = 'kubernetes.io/role/cni' in tags && !ROLE_TAGS.some((key) => key in tags);
    const isListed = cluster?.resourcesVpcConfig?.subnetIds?.includes(id) ?? false;
    return {
      id,
      zone,
      zoneId: subnet.AvailabilityZoneId ?? ZoneId ?? zone,
      free: subnet.AvailableIpAddressCount ?? Number.MAX_SAFE_INTEGER,
      wayOut: way,
      isPublic: way === 'unknown' ? subnet.MapPublicIpOnLaunch === true : way === 'gateway',
      forKubernetes: isListed || (isTaggedFor(spec, tags) && !isForPods),
      isTiny: Number(CidrBlock?.split('/')[1]) >= TINY_PREFIX_LENGTH,
      atEdge: ZoneType !== 'availability-zone' || Boolean(subnet.OutpostArn),
      facts: subnet,
    };
  };
  return network.subnets.map(describe).sort((a, b) => (`${a.zone} ${a.id}` < `${b.zone} ${b.id}` ? -1 : 1));
}

/** The items that pass the test, or all of them when none does. */
export function preferring<T>(items: T[], test: (item: T) => boolean): T[] {
  const preferred = items.filter(test);
  return preferred.length > 0 ? preferred : items;
}

export const visibilityOf = ({ network }: Spec): 'private' | 'public' =>
  network.visibility ?? (network.publicIp ? 'public' : 'private');

/** The subnets that the request allows, in any zone. */
export function allowedSubnets(spec: Spec, subnets: NodeSubnet[]): NodeSubnet[] {
  const { subnets: ids, subnetTags, visibility } = spec.network;
  const hasVisibility = ({ isPublic }: NodeSubnet): boolean => isPublic === (visibilityOf(spec) === 'public');
  const hasTags = ({ facts }: NodeSubnet): boolean => {
    const tags = tagMap(facts.Tags);
    return Object.entries(subnetTags ?? {}).every(([key, value]) => tags[key] === value);
  };

  if (ids?.length) return subnets.filter((subnet) => ids.includes(subnet.id) && hasTags(subnet));
  const selected = subnets.filter(({ facts }) => !facts.Ipv6Native && !facts.OutpostArn).filter(hasTags);
  return subnetTags && !visibility ? preferring(selected, hasVisibility) : selected.filter(hasVisibility);
}

export const selectsSubnets = ({ network }: Spec): boolean => Boolean(network.subnets?.length || network.subnetTags);

/** The best guess at which subnets are for nodes, where the request does not say. */
export function meantForNodes(subnets: NodeSubnet[]): NodeSubnet[] {
  const routed = preferring(subnets, (subnet) => subnet.wayOut !== 'none');
  return preferring(
    preferring(routed, ({ forKubernetes }) => forKubernetes),
    ({ isTiny }) => !isTiny,
  );
}

/** Of one zone's allowed subnets, those to launch into. Earlier choices stay, whatever has appeared since. */
export function subnetsInZone(
  spec: Spec,
  allowed: NodeSubnet[],
  { kept, earlier }: { kept: string[]; earlier: string[] },
): NodeSubnet[] {
  let subnets = preferring(allowed, ({ id }) => kept.includes(id));
  if (!selectsSubnets(spec) && !subnets.some(({ id }) => kept.includes(id))) {
    subnets = meantForNodes(subnets);
  }
  if (!spec.efa) return subnets;
  const reachable = preferring(
    preferring(subnets, ({ id }) => earlier.includes(id)),
    (subnet) => subnet.wayOut === 'routed',
  );
  return reachable.toSorted((a, b) => b.free - a.free).slice(0, 1);
}
