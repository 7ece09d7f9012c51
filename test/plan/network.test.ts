import { expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import {
  change,
  cluster,
  codesOf,
  errorsOf,
  liveInstances,
  offerings,
  P5,
  pendingOf,
  planned,
  planOf,
  ready,
  SELF,
  subnet,
  subnetId,
  yardWith,
} from './support.ts';

const VpcId = 'vpc-0123456789abcdef0';
const PUBLIC = { MapPublicIpOnLaunch: true };

const mainTable = (...Routes: object[]) => [
  { RouteTableId: 'rtb-0123456789abcdef0', VpcId, Associations: [{ Main: true }], Routes },
];

const endpoints = (...services: string[]) =>
  services.map((service, index) => ({
    VpcEndpointId: `vpce-0000000${index}`,
    VpcId,
    ServiceName: `com.amazonaws.us-east-1.${service}`,
  }));

const isolated = (endpointPrivateAccess = true) => ({
  Clusters: [cluster({ resourcesVpcConfig: { vpcId: VpcId, endpointPrivateAccess } })],
  Subnets: [subnet('a1', { VpcId })],
  RouteTables: mainTable(),
});

test('by default nodes go in the private subnets of the zones that offer the type', async () => {
  const Subnets = [subnet('a1'), subnet('a2', PUBLIC), subnet('b1'), subnet('c1')];

  const { nodegroup } = await planOf({}, { Subnets, InstanceTypeOfferings: offerings({ 'm6i.large': 'ab' }) });

  expect(nodegroup?.subnets).toEqual([subnetId('a1'), subnetId('b1')]);
});

test("the cluster's own subnets are preferred to others of the VPC", async () => {
  const Clusters = [cluster({ resourcesVpcConfig: { vpcId: VpcId, subnetIds: [subnetId('a2')] } })];

  const { nodegroup } = await planOf({}, { Clusters, Subnets: [subnet('a1', { VpcId }), subnet('a2', { VpcId })] });

  expect(nodegroup?.subnets).toEqual([subnetId('a2')]);
});

test('subnets are chosen by tag, and narrowed by zone', async () => {
  const Tags = [{ Key: 'tier', Value: 'gpu' }];
  const Subnets = [subnet('a1'), subnet('a2', { Tags }), subnet('b1', { Tags })];

  const { nodegroup } = await planOf({ network: { subnetTags: { tier: 'gpu' } }, zones: ['us-east-1a'] }, { Subnets });

  expect(nodegroup?.subnets).toEqual([subnetId('a2')]);
});

test('of several listed subnets EFA takes one, and says so', async () => {
  const network = { subnets: [subnetId('a1'), subnetId('b1')] };

  const { nodegroup, preview } = await planOf({ ...P5, network }, { Subnets: [subnet('a1'), subnet('b1')] });

  expect(nodegroup?.subnets).toEqual([subnetId('a1')]);
  expect(codesOf(preview)).toEqual(['SubnetsUnused', 'DevicePluginMissing']);
});

test('a zone id means the same place in accounts that name it differently', async () => {
  const yard = await yardWith({ Subnets: [subnet('a1', { AvailabilityZoneId: 'use1-az4' })] });
  const account = '444455556666';
  yard.aws.addWorld([{ account, region: 'us-east-1', Subnets: [subnet('c1', { AvailabilityZoneId: 'use1-az4' })] }]);

  const here = await ready(yard, { zones: ['use1-az4'] });
  const there = await ready(yard, { zones: ['use1-az4'], cluster: { name: 'ml', region: 'us-east-1', account } });

  expect([here.zones, there.zones]).toEqual([['us-east-1a'], ['us-east-1c']]);
});

test('a Local Zone is used only when it is named', async () => {
  const yard = await yardWith();

  const named = await ready(yard, { ...SELF, name: 'edge', zones: ['us-east-1-bos-1a'] });
  const unnamed = await ready(yard, SELF);

  expect(named.zones).toEqual(['us-east-1-bos-1a']);
  expect(unnamed.zones).not.toContain('us-east-1-bos-1a');
});

test('an isolated subnet is refused with the endpoints that it lacks, and works once it has them', async () => {
  const yard = await yardWith({ ...isolated(), VpcEndpoints: endpoints('s3') });

  const [problem] = errorsOf(await yard.plan(group()));
  expect(problem).toMatchObject({ code: 'NoRouteOut', message: expect.stringContaining('ecr.api, ecr.dkr, ec2.') });

  await change(yard, { VpcEndpoints: endpoints('s3', 'ecr.api', 'ecr.dkr', 'ec2') });
  await ready(yard);
});

test('endpoints do not help when the cluster has no private access', async () => {
  const yard = await yardWith({ ...isolated(false), VpcEndpoints: endpoints('s3', 'ecr.api', 'ecr.dkr', 'ec2') });

  expect(errorsOf(await yard.plan(group()))).toMatchObject([
    { code: 'NoRouteOut', message: expect.stringContaining('public only') },
  ]);
});

test.each([
  [{ NatGatewayId: 'nat-1', State: 'blackhole' }, ['NoRouteOut']],
  [{ TransitGatewayId: 'tgw-1', State: 'active' }, []],
])('a default route %j gives the problems %j', async (route, codes) => {
  const yard = await yardWith({
    ...isolated(),
    RouteTables: mainTable({ DestinationCidrBlock: '0.0.0.0/0', ...route }),
  });

  expect(codesOf(await yard.plan(group()))).toEqual(codes);
});

test('in a public subnet that assigns no address, an ASG asks for one and a managed group is refused', async () => {
  const RouteTables = mainTable({ DestinationCidrBlock: '0.0.0.0/0', GatewayId: 'igw-1', State: 'active' });
  const yard = await yardWith({ ...isolated(), RouteTables });
  const network = { visibility: 'public' };

  expect(codesOf(await yard.plan(group({ network })))).toEqual(['SubnetAssignsNoPublicIp']);
  expect(codesOf(await yard.plan(group({ ...SELF, network: { ...network, publicIp: false } })))).toEqual([
    'NoRouteOut',
  ]);
  await ready(yard, { ...SELF, network });
  expect((await liveInstances(yard))[0]?.PublicIpAddress).toBeDefined();
});

test('an IPv6 cluster gets IPv6 nodes with a CNI policy of their own', async () => {
  const kubernetesNetworkConfig = { ipFamily: 'ipv6', serviceIpv6Cidr: 'fd30:1c53:5f8a::/108' };
  const Subnets = [
    subnet('a1', { Ipv6CidrBlockAssociationSet: [{ Ipv6CidrBlock: '2001:db8:0:1::/64' }] }),
    subnet('b1'),
  ];
  const yard = await yardWith({ Clusters: [cluster({ kubernetesNetworkConfig })], Subnets });
  const request = { ...SELF, zones: ['us-east-1a'] };

  const { data, related } = await planned(yard, request);

  expect(data.NetworkInterfaces).toMatchObject([{ Ipv6AddressCount: 1 }]);
  expect(JSON.stringify(related('node-role'))).toContain('ec2:AssignIpv6Addresses');
  expect(JSON.stringify(related('node-role'))).not.toContain('AmazonEKS_CNI_Policy');
  expect(codesOf(await yard.plan(group({ zones: ['us-east-1b'] })))).toEqual(['SubnetIpFamilyMismatch']);
  expect(codesOf(await yard.plan(group({ ...request, instanceTypes: ['m4.large'] })))).toEqual(['Ipv6NotSupported']);
  await ready(yard, request);
});

test.each([[{}], [P5]])('a new, roomier subnet changes nothing for a live group (%j)', async (request) => {
  const yard = await yardWith({ Subnets: [subnet('a1'), subnet('b1')] });
  await ready(yard, request);

  await change(yard, { Subnets: ['a2', 'c1'].map((name) => subnet(name, { AvailableIpAddressCount: 60_000 })) });

  expect(pendingOf(await yard.plan(group(request)))).toEqual([]);
});

test('an ASG gains a zone in place, and is replaced to lose one', async () => {
  const yard = await yardWith();
  await ready(yard, { ...SELF, zones: ['us-east-1a', 'us-east-1b'] });
  const actionFor = async (zones: string[]) =>
    pendingOf(await yard.plan(group({ ...SELF, zones }))).find(({ kind }) => kind === 'auto-scaling-group')?.action;

  expect(await actionFor(['us-east-1a', 'us-east-1b', 'us-east-1c'])).toBe('update');
  expect(await actionFor(['us-east-1a'])).toBe('replace');
});

test("a group's own nodes count against neither its quota nor its addresses, but a neighbour's do", async () => {
  const yard = await yardWith({
    Subnets: [subnet('a1', { AvailableIpAddressCount: 2 })],
    Quotas: [{ QuotaCode: 'L-1216C47A', Value: 4 }],
  });
  await ready(yard);

  expect((await yard.plan(group())).problems).toEqual([]);
  expect(codesOf(await yard.plan(group({ name: 'neighbour' })))).toEqual(['NotEnoughAddresses', 'VcpuQuotaExceeded']);
});
