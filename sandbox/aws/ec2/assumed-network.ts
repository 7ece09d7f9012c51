import { isStated, noteAssumption, wishFor } from '../assume.ts';
import { arnOf, type Context, digest } from '../context.ts';
import type { RouteTable, Subnet, Vpc, Zone } from '../state/network.ts';
import { store } from '../table-index.ts';
import { fieldOf, textsIn } from '../world/wishes.ts';
import { findZone } from '../zones.ts';
import { zonesOffering } from './offerings.ts';

const UNLIMITED_ADDRESSES = 1_000_000;

/** The same in every sandbox, so that one plan can be compared with another. */
export const fixedId = ({ account, region }: Context, prefix: string, name: string): string =>
  `${prefix}-0${digest(`${account.id} ${region.name} ${prefix} ${name}`, 16)}`;

/** The VPC of what is assumed: the one that the world's clusters or subnets are in, or else one of its own. */
export function homeVpcId(context: Context): string {
  const { clusters, subnets, vpcs } = context.region;
  for (const cluster of Object.values(clusters)) return cluster.resourcesVpcConfig.vpcId;
  return Object.values(subnets)[0]?.VpcId ?? Object.keys(vpcs)[0] ?? fixedId(context, 'vpc', 'assumed');
}

export const inventVpc = ({ account }: Context, VpcId: string, CidrBlock = '10.0.0.0/16'): Vpc => ({
  VpcId,
  CidrBlock,
  State: 'available',
  OwnerId: account.id,
  InstanceTenancy: 'default',
  IsDefault: false,
  CidrBlockAssociationSet: [{ CidrBlock, CidrBlockState: { State: 'associated' } }],
});

function assumedRouteTable(context: Context, VpcId: string, isPublic: boolean): RouteTable {
  const RouteTableId = fixedId(context, 'rtb', `${VpcId} ${isPublic}`);
  const way = isPublic
    ? { GatewayId: fixedId(context, 'igw', VpcId) }
    : { NatGatewayId: fixedId(context, 'nat', VpcId) };
  const local = context.region.vpcs[VpcId]?.CidrBlock ?? '10.0.0.0/16';
  const table: RouteTable = {
    RouteTableId,
    VpcId,
    OwnerId: context.account.id,
    Routes: [
      { DestinationCidrBlock: local, GatewayId: 'local', State: 'active' },
      { DestinationCidrBlock: '0.0.0.0/0', ...way, State: 'active' },
    ],
    Associations: isPublic ? [] : [{ Main: true, RouteTableId }],
    assumed: true,
  };
  return context.region.routeTables[RouteTableId] ?? store(context.region.routeTables, RouteTableId, table);
}

/** A subnet that gives out public addresses has an internet gateway. Any other has a NAT gateway. */
export function assumeRoutes(context: Context, { SubnetId, VpcId, MapPublicIpOnLaunch }: Subnet): void {
  if (isStated(context, 'RouteTables')) return;
  assumedRouteTable(context, VpcId, false);
  const table = assumedRouteTable(context, VpcId, true);
  table.Associations = table.Associations.filter((association) => association.SubnetId !== SubnetId);
  if (MapPublicIpOnLaunch) table.Associations.push({ Main: false, RouteTableId: table.RouteTableId, SubnetId });
  store(context.region.routeTables, table.RouteTableId, table);
}

interface SubnetOutline {
  zone: Zone;
  isPublic: boolean;
  vpcId: string;
  id?: string;
}

export function inventSubnet(context: Context, { zone, isPublic, vpcId, id }: SubnetOutline): Subnet {
  const visibility = isPublic ? 'public' : 'private';
  const SubnetId = id ?? fixedId(context, 'subnet', `${vpcId} ${zone.ZoneId} ${visibility}`);
  const place = Object.keys(context.region.subnets).length % 64;
  const subnet: Subnet = {
    SubnetId,
    SubnetArn: arnOf(context, 'ec2', `subnet/${SubnetId}`),
    VpcId: vpcId,
    OwnerId: context.account.id,
    State: 'available',
    AvailabilityZone: zone.ZoneName,
    AvailabilityZoneId: zone.ZoneId,
    CidrBlock: `10.0.${place * 4}.0/22`,
    AvailableIpAddressCount: UNLIMITED_ADDRESSES,
    MapPublicIpOnLaunch: isPublic,
    Tags: [
      { Key: 'Name', Value: `${visibility}-${zone.ZoneName}` },
      { Key: isPublic ? 'kubernetes.io/role/elb' : 'kubernetes.io/role/internal-elb', Value: '1' },
    ],
    unlimited: true,
  };
  assumeRoutes(context, subnet);
  return subnet;
}

export const ordinaryZones = ({ region }: Context): Zone[] =>
  region.zones.filter(({ ZoneType }) => ZoneType === 'availability-zone');

/** A request's subnets take turns through its zones, or else through those that offer its instance types. */
export function inventNamedSubnet(context: Context, id: string): Subnet | undefined {
  const wish = wishFor(context, id);
  const { subnets, visibility, publicIp } = fieldOf(wish, 'network');
  const wanted = wish?.zones.flatMap((name) => findZone(context.region.zones, name) ?? []) ?? [];
  const offering = ordinaryZones(context).filter((zone) =>
    (wish?.instanceTypes ?? []).every((type) => zonesOffering(context, type).includes(zone)),
  );
  const zones = [wanted, offering, context.region.zones].find((list) => list.length > 0) ?? [];
  const place = wish ? Math.max(textsIn(subnets).indexOf(id), 0) : Object.keys(context.region.subnets).length;
  const zone = zones[place % zones.length];
  const vpcId = context.region.clusters[wish?.cluster ?? '']?.resourcesVpcConfig?.vpcId ?? homeVpcId(context);
  return zone && inventSubnet(context, { id, zone, vpcId, isPublic: visibility === 'public' || publicIp === true });
}

/** A public and a private subnet in each of these zones. */
export function assumeSubnetsIn(context: Context, vpcId: string, zones: Zone[]): Subnet[] {
  const { subnets } = context.region;
  return zones.flatMap((zone) =>
    [false, true].map((isPublic) => {
      const subnet = inventSubnet(context, { zone, isPublic, vpcId });
      return subnets[subnet.SubnetId] ?? store(subnets, subnet.SubnetId, subnet);
    }),
  );
}

/** Every subnet of an IPv6 cluster has an IPv6 range too. */
export function assumeIpv6Ranges({ region }: Context, vpcId: string): void {
  const isDualStack = Object.values(region.clusters).some(
    (cluster) => cluster.resourcesVpcConfig.vpcId === vpcId && cluster.kubernetesNetworkConfig.ipFamily === 'ipv6',
  );
  for (const [index, subnet] of (isDualStack ? Object.values(region.subnets) : []).entries()) {
    if (!subnet.unlimited || subnet.VpcId !== vpcId) continue;
    subnet.Ipv6CidrBlockAssociationSet ??= [{ Ipv6CidrBlock: `2001:db8:0:${index.toString(16)}::/64` }];
  }
}

/** A cluster's own subnets are never in a Local Zone, so those are assumed only for the requests that name one. */
export function assumeLocalZoneSubnets(context: Context, vpcId: string): void {
  const { zones, wishes, subnets } = context.region;
  if (isStated(context, 'Subnets')) return;
  for (const zone of zones) {
    const isWanted = zone.ZoneType === 'local-zone' && (wishes[zone.ZoneName] ?? wishes[zone.ZoneId]);
    if (!isWanted || subnets[fixedId(context, 'subnet', `${vpcId} ${zone.ZoneId} private`)]) continue;
    assumeSubnetsIn(context, vpcId, [zone]);
    noteAssumption(context, 'Subnets', zone.ZoneName, `The VPC has subnets in the Local Zone ${zone.ZoneName}.`);
  }
}
