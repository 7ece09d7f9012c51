import {
  DescribeRouteTablesCommand,
  DescribeSubnetsCommand,
  DescribeVpcAttributeCommand,
  type DescribeVpcAttributeResult,
  DescribeVpcAttributeResult$,
  DescribeVpcEndpointsCommand,
  DescribeVpcsCommand,
  RouteTable$,
  Subnet$,
  Vpc$,
  VpcEndpoint$,
} from '@aws-sdk/client-ec2';
import { isStated, noteAssumption } from '../assume.ts';
import { fail } from '../aws-error.ts';
import { arnOf, type Context, extension } from '../context.ts';
import { operation, type Service, type WorldKind } from '../service.ts';
import type { RouteTable, Subnet, Vpc, VpcEndpoint } from '../state/network.ts';
import { type Having, own, type Table } from '../state/wire.ts';
import { mergeTags, tagValue } from '../tags.ts';
import { facts, WorldError } from '../world/facts.ts';
import { learnZoneId } from '../world/zone-ids.ts';
import { findZone } from '../zones.ts';
import {
  assumeIpv6Ranges,
  assumeLocalZoneSubnets,
  assumeRoutes,
  assumeSubnetsIn,
  homeVpcId,
  inventNamedSubnet,
  inventVpc,
  ordinaryZones,
} from './assumed-network.ts';
import { exactValues, type Filters, select } from './filters.ts';
import { describe, get, type Kind, put, remove } from './kind.ts';

export const VPCS: Kind<Vpc> = {
  key: 'Vpcs',
  noun: 'VPC',
  prefix: 'vpc',
  idFilter: 'vpc-id',
  missingCode: 'InvalidVpcID.NotFound',
  tableOf: (region) => region.vpcs,
  idOf: (vpc) => vpc.VpcId,
  tagsOf: (vpc) => vpc.Tags,
  fixed: { 'vpc-id': (vpc) => vpc.VpcId, 'is-default': (vpc) => vpc.IsDefault, cidr: (vpc) => vpc.CidrBlock },
  invent: (context, { id = '' }) => inventVpc(context, id),
};

export const SUBNETS: Kind<Subnet> = {
  key: 'Subnets',
  noun: 'subnet',
  prefix: 'subnet',
  idFilter: 'subnet-id',
  missingCode: 'InvalidSubnetID.NotFound',
  tableOf: (region) => region.subnets,
  idOf: (subnet) => subnet.SubnetId,
  tagsOf: (subnet) => subnet.Tags,
  fixed: {
    'subnet-id': (subnet) => subnet.SubnetId,
    'vpc-id': (subnet) => subnet.VpcId,
    'availability-zone': (subnet) => subnet.AvailabilityZone,
    'availability-zone-id': (subnet) => subnet.AvailabilityZoneId,
    'map-public-ip-on-launch': (subnet) => subnet.MapPublicIpOnLaunch,
    state: (subnet) => subnet.State,
  },
  invent: (context, { id = '' }) => inventNamedSubnet(context, id),
};

const ROUTE_TABLES: Kind<RouteTable> = {
  key: 'RouteTables',
  noun: 'route table',
  prefix: 'rtb',
  idFilter: 'route-table-id',
  missingCode: 'InvalidRouteTableID.NotFound',
  tableOf: (region) => region.routeTables,
  idOf: (table) => table.RouteTableId,
  tagsOf: (table) => table.Tags,
  fixed: {
    'route-table-id': (table) => table.RouteTableId,
    'vpc-id': (table) => table.VpcId,
    'association.subnet-id': (table) => table.Associations.map(({ SubnetId }) => SubnetId),
    'association.main': (table) => table.Associations.map(({ Main }) => Main),
  },
};

const ENDPOINTS: Kind<VpcEndpoint> = {
  key: 'VpcEndpoints',
  noun: 'VPC endpoint',
  prefix: 'vpce',
  idFilter: 'vpc-endpoint-id',
  missingCode: 'InvalidVpcEndpointId.NotFound',
  tableOf: (region) => region.vpcEndpoints,
  idOf: (endpoint) => endpoint.VpcEndpointId,
  tagsOf: (endpoint) => endpoint.Tags,
  fixed: {
    'vpc-endpoint-id': (endpoint) => endpoint.VpcEndpointId,
    'vpc-id': (endpoint) => endpoint.VpcId,
    'service-name': (endpoint) => endpoint.ServiceName,
    'vpc-endpoint-state': (endpoint) => endpoint.State?.toLowerCase(),
  },
};

/** Tags that no subnet has are assumed on the private ones, unless they would replace a tag. */
function assumeSubnetTags(context: Context, filters: Filters = []): void {
  const wanted = filters.flatMap(({ Name = '', Values }) =>
    Name.startsWith('tag:') ? [{ Key: Name.slice('tag:'.length), Value: Values?.[0]?.replace(/[*?]/g, 'x') }] : [],
  );
  const { subnets } = context.region;
  if (wanted.length === 0 || isStated(context, 'Subnets') || select(subnets, SUBNETS, filters).length > 0) return;
  if (Object.keys(subnets).length === 0) assumeSubnetsIn(context, homeVpcId(context), ordinaryZones(context));
  for (const subnet of Object.values(subnets)) {
    const clashes = wanted.some(({ Key }) => Key !== 'Name' && tagValue(subnet.Tags, Key) !== undefined);
    if (subnet.MapPublicIpOnLaunch || clashes) continue;
    subnet.Tags = mergeTags(subnet.Tags, wanted);
    put(context, SUBNETS, subnet);
  }
  const label = wanted.map(({ Key, Value }) => `${Key}=${Value}`).join(', ');
  noteAssumption(context, 'Subnets', label, `The private subnets have the tags ${label}.`);
}

const describeSubnets = operation(DescribeSubnetsCommand, (input, context) => {
  for (const vpcId of exactValues(input.Filters, 'vpc-id')) {
    assumeLocalZoneSubnets(context, vpcId);
    assumeIpv6Ranges(context, vpcId);
  }
  assumeSubnetTags(context, input.Filters);
  const { items, next } = describe(context, SUBNETS, input, input.SubnetIds);
  return { Subnets: items, NextToken: next };
});

const describeVpcs = operation(DescribeVpcsCommand, (input, context) => {
  const { items, next } = describe(context, VPCS, input, input.VpcIds);
  return { Vpcs: items, NextToken: next };
});

type VpcAttributes = Having<DescribeVpcAttributeResult, 'VpcId'>;

const attributesIn = ({ region }: Context) => extension<Table<VpcAttributes>>(region, 'vpcAttributes', () => ({}));

const describeVpcAttribute = operation(DescribeVpcAttributeCommand, ({ VpcId, Attribute }, context) => {
  get(context, VPCS, VpcId);
  const { EnableDnsSupport = { Value: true }, EnableDnsHostnames = { Value: true } } =
    own(attributesIn(context), VpcId) ?? {};
  if (Attribute === 'enableDnsSupport') return { VpcId, EnableDnsSupport };
  if (Attribute === 'enableDnsHostnames') return { VpcId, EnableDnsHostnames };
  return fail('InvalidParameterValue', `The attribute ${Attribute} is not simulated.`);
});

const statedAttributes = facts<VpcAttributes>(DescribeVpcAttributeResult$, ['VpcId'], (context, fact) => {
  attributesIn(context)[fact.VpcId] = { ...own(attributesIn(context), fact.VpcId), ...fact };
});

const describeRouteTables = operation(DescribeRouteTablesCommand, (input, context) => {
  const { items, next } = describe(context, ROUTE_TABLES, input, input.RouteTableIds);
  return { RouteTables: items, NextToken: next };
});

const describeEndpoints = operation(DescribeVpcEndpointsCommand, (input, context) => {
  const { items, next } = describe(context, ENDPOINTS, input, input.VpcEndpointIds);
  return { VpcEndpoints: items, NextToken: next };
});

const statedVpcs = facts<Vpc>(Vpc$, ['VpcId'], (context, fact) => {
  put(context, VPCS, { ...inventVpc(context, fact.VpcId, fact.CidrBlock), ...fact });
});

const statedSubnets = facts<Partial<Subnet>>(Subnet$, ['SubnetId'], (context, fact, path) => {
  const { SubnetId = '', AvailabilityZone, AvailabilityZoneId } = fact;
  const zone = findZone(context.region.zones, AvailabilityZone ?? AvailabilityZoneId);
  if (!zone) {
    const names = context.region.zones.map(({ ZoneName }) => ZoneName);
    throw new WorldError(`${path}.AvailabilityZone`, `expected one of ${names.join(', ')}`);
  }
  learnZoneId(context, fact);

  const subnet = put(context, SUBNETS, {
    SubnetArn: arnOf(context, 'ec2', `subnet/${SubnetId}`),
    OwnerId: context.account.id,
    State: 'available',
    MapPublicIpOnLaunch: false,
    AvailableIpAddressCount: 2 ** (32 - Number(fact.CidrBlock?.split('/')[1] ?? 16)) - 5,
    ...fact,
    SubnetId,
    VpcId: fact.VpcId ?? homeVpcId(context),
    AvailabilityZone: zone.ZoneName,
    AvailabilityZoneId: zone.ZoneId,
  });
  assumeRoutes(context, subnet);
});

const addRouteTables = facts<Partial<RouteTable>>(RouteTable$, ['RouteTableId'], (context, fact) => {
  const { RouteTableId = '', VpcId = homeVpcId(context), Routes = [], Associations = [] } = fact;
  const active = Routes.map((route) => ({ State: 'active' as const, ...route }));
  put(context, ROUTE_TABLES, { ...fact, RouteTableId, VpcId, Routes: active, Associations });
});

/** Assumed tables give way to stated ones, since a subnet can have only one. */
const statedRouteTables: WorldKind = (value, path) => {
  const add = addRouteTables(value, path);
  return (context) => {
    const assumed = Object.values(context.region.routeTables).filter((table) => table.assumed);
    for (const table of assumed) remove(context, ROUTE_TABLES, table);
    add(context);
  };
};

const statedEndpoints = facts<VpcEndpoint>(VpcEndpoint$, ['VpcEndpointId', 'ServiceName'], (context, fact) => {
  // EC2 sends the state in lower case, whatever its model says.
  const State = 'available' as VpcEndpoint['State'];
  put(context, ENDPOINTS, { State, ...fact, VpcId: fact.VpcId ?? homeVpcId(context) });
});

export const network: Service = {
  name: 'ec2',
  protocol: 'ec2Query',
  operations: [describeVpcs, describeVpcAttribute, describeSubnets, describeRouteTables, describeEndpoints],
  world: {
    Vpcs: statedVpcs,
    VpcAttributes: statedAttributes,
    Subnets: statedSubnets,
    RouteTables: statedRouteTables,
    VpcEndpoints: statedEndpoints,
  },
};
