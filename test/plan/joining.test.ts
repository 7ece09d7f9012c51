import { describe, expect, test } from 'vitest';
import { group, type Yard } from '../support/yard.ts';
import { change, cluster, type Fields, liveInstances, ready, subnet, yardWith } from './support.ts';

const VpcId = 'vpc-0123456789abcdef0';
const TABLE = 'rtb-0123456789abcdef0';
const CLUSTER_GROUP = 'sg-0000000000000000c';
const OWN_GROUP = 'sg-0000000000000000a';
const ENDPOINT_GROUP = 'sg-0000000000000000e';

const LOCAL = { DestinationCidrBlock: '10.0.0.0/16', GatewayId: 'local' };
const NAT = { DestinationCidrBlock: '0.0.0.0/0', NatGatewayId: 'nat-1' };
const GATEWAY = { DestinationCidrBlock: '0.0.0.0/0', GatewayId: 'igw-1' };
const TRANSIT = { DestinationCidrBlock: '10.0.0.0/8', TransitGatewayId: 'tgw-1' };
const S3_ROUTE = { DestinationPrefixListId: 'pl-63a5400a', GatewayId: 'vpce-3' };

const network = (routes: object[], vpcConfig: Fields = {}, subnetFields: Fields = {}) => ({
  Clusters: [cluster({ resourcesVpcConfig: { vpcId: VpcId, clusterSecurityGroupId: CLUSTER_GROUP, ...vpcConfig } })],
  Subnets: [subnet('a1', { VpcId, CidrBlock: '10.0.0.0/16', ...subnetFields })],
  RouteTables: [{ RouteTableId: TABLE, VpcId, Associations: [{ Main: true }], Routes: [LOCAL, ...routes] }],
});

/** The four endpoints, with other fields for some. `null` leaves one out. */
const endpoints = (changes: Record<string, Fields | null> = {}) => ({
  VpcEndpoints: ['ec2', 'ecr.api', 'ecr.dkr', 's3']
    .filter((service) => changes[service] !== null)
    .map((service) => ({
      VpcEndpointId: `vpce-${service}`,
      VpcId,
      ServiceName: `com.amazonaws.us-east-1.${service}`,
      ...(service === 's3'
        ? { VpcEndpointType: 'Gateway', RouteTableIds: [TABLE] }
        : { VpcEndpointType: 'Interface', PrivateDnsEnabled: true, Groups: [{ GroupId: ENDPOINT_GROUP }] }),
      ...changes[service],
    })),
});

const s3Allowing = (Resource: string) =>
  endpoints({
    s3: { PolicyDocument: { Statement: [{ Effect: 'Allow', Principal: '*', Action: 's3:GetObject', Resource }] } },
  });

function denying(service: string, more: Fields = {}) {
  const all = { Principal: '*', Action: '*', Resource: '*' };
  const Statement = [
    { ...all, Effect: 'Allow' },
    { ...all, Effect: 'Deny', ...more },
  ];
  return { ...network([S3_ROUTE]), ...endpoints({ [service]: { PolicyDocument: { Statement } } }) };
}

const httpsFrom = (CidrIp: string) => [{ IpProtocol: 'tcp', FromPort: 443, ToPort: 443, IpRanges: [{ CidrIp }] }];

const blocking = (InternetGatewayBlockMode: string) => ({ BlockPublicAccessStates: { InternetGatewayBlockMode } });

const PUBLIC = { network: { visibility: 'public' } };
const MAPPED = { MapPublicIpOnLaunch: true };
const RESTRICTED = { endpointPrivateAccess: false, publicAccessCidrs: ['203.0.113.7/32'] };
const PROXIED = {
  image: { family: 'bottlerocket' },
  userData: { bottlerocket: { network: { 'https-proxy': 'http://10.9.0.5:3128' } } },
};
const ONLY_OWN = { network: { clusterSecurityGroup: false, securityGroups: [OWN_GROUP] } };

const TO_ITSELF = [{ IpProtocol: '-1', UserIdGroupPairs: [{ GroupId: CLUSTER_GROUP }] }];
const TO_VPC = httpsFrom('10.0.0.0/16');
const TO_S3 = [{ IpProtocol: '-1', PrefixListIds: [{ PrefixListId: S3_ROUTE.DestinationPrefixListId }] }];
const PUBLIC_ONLY = network([NAT], { endpointPrivateAccess: false });
const ISOLATED = { ...network([S3_ROUTE]), ...endpoints() };
const BLOCKED = 'error SecurityGroupBlocksCluster';

const lettingOut = (IpPermissionsEgress: object[], facts: Fields) => ({
  ...facts,
  SecurityGroups: [
    { GroupId: CLUSTER_GROUP, VpcId, IpPermissions: TO_ITSELF, IpPermissionsEgress },
    { GroupId: ENDPOINT_GROUP, VpcId, IpPermissions: TO_VPC },
  ],
});

const verdicts = async (yard: Yard, fields: Fields) =>
  (await yard.plan(group(fields))).problems.map(({ severity, code }) => `${severity} ${code}`);

const CASES: [what: string, facts: Fields, request: Fields, verdict?: string][] = [
  ['all four endpoints', { ...network([S3_ROUTE]), ...endpoints() }, {}],
  ['no ec2 endpoint', { ...network([S3_ROUTE]), ...endpoints({ ec2: null }) }, {}, 'error EndpointMissing'],
  ['only a route to other networks', network([TRANSIT]), {}, 'warning NoRouteOut'],
  [
    'only an IPv6 route',
    network([{ DestinationIpv6CidrBlock: '::/0', EgressOnlyInternetGatewayId: 'eigw-1' }]),
    {},
    'error NoRouteOut',
  ],
  ['a proxy in the VPC', network([]), PROXIED, 'warning NoRouteOut'],
  ['an image that may hold a proxy', network([]), { image: { id: 'ami-0123456789abcdef0' } }, 'warning NoRouteOut'],
  ["another account's VPC", network([], {}, { OwnerId: '444455556666' }), {}, 'warning NoRouteOut'],
  [
    'an S3 gateway in another route table',
    { ...network([]), ...endpoints({ s3: { RouteTableIds: ['rtb-other'] } }) },
    {},
    'error EndpointUnusable',
  ],
  [
    'an endpoint without private DNS',
    { ...network([]), ...endpoints({ 'ecr.dkr': { PrivateDnsEnabled: false } }) },
    {},
    'warning EndpointUnusable',
  ],
  [
    'endpoints that admit another range',
    {
      ...network([]),
      ...endpoints(),
      SecurityGroups: [{ GroupId: ENDPOINT_GROUP, VpcId, IpPermissions: httpsFrom('10.1.0.0/16') }],
    },
    {},
    'error EndpointUnusable',
  ],
  [
    'a public subnet under Block Public Access',
    network([GATEWAY], {}, { ...MAPPED, ...blocking('block-ingress') }),
    PUBLIC,
    'error NoRouteOut',
  ],
  [
    'NAT, and an endpoint that takes the name and admits another range',
    {
      ...network([NAT]),
      ...endpoints(),
      SecurityGroups: [{ GroupId: ENDPOINT_GROUP, VpcId, IpPermissions: httpsFrom('10.1.0.0/16') }],
    },
    {},
    'error EndpointUnusable',
  ],
  [
    'an S3 endpoint for own buckets alone',
    { ...network([NAT]), ...s3Allowing('arn:aws:s3:::mine/*') },
    {},
    'warning EndpointUnusable',
  ],
  [
    'an S3 endpoint for image layers',
    { ...network([NAT]), ...s3Allowing('arn:aws:s3:::prod-us-east-1-starport-layer-bucket/*') },
    {},
  ],
  [
    'a Linux role for Windows nodes',
    {
      Clusters: [cluster()],
      Roles: [{ RoleName: 'nodes' }],
      AccessEntries: [{ clusterName: 'ml', principalArn: 'arn:aws:iam::111122223333:role/nodes', type: 'EC2_LINUX' }],
    },
    { iam: { role: 'nodes' }, image: { family: 'windows' } },
    'error NodeRoleNotAdmitted',
  ],
  ['NAT while ingress is blocked', network([NAT], {}, blocking('block-ingress')), {}],
  ['NAT while both ways are blocked', network([NAT], {}, blocking('block-bidirectional')), {}, 'warning NoRouteOut'],
  ['a public endpoint for few addresses', network([NAT], RESTRICTED), {}, 'warning ClusterEndpointRestricted'],
  ['the same with private access', network([NAT], { ...RESTRICTED, endpointPrivateAccess: true }), {}],
  [
    'a VPC without DNS host names',
    { ...network([NAT]), VpcAttributes: [{ VpcId, EnableDnsHostnames: { Value: false } }] },
    {},
    'warning VpcDnsDisabled',
  ],
  [
    'security groups that the cluster does not admit',
    { ...network([NAT]), SecurityGroups: [{ GroupId: OWN_GROUP, VpcId }] },
    ONLY_OWN,
    'error SecurityGroupBlocksCluster',
  ],
  [
    "security groups that the cluster admits by the subnet's range",
    {
      ...network([NAT]),
      SecurityGroups: [
        { GroupId: OWN_GROUP, VpcId },
        { GroupId: CLUSTER_GROUP, VpcId, IpPermissions: httpsFrom('10.0.0.0/8') },
      ],
    },
    ONLY_OWN,
  ],
  ['no egress to a public endpoint', lettingOut([], PUBLIC_ONLY), {}, BLOCKED],
  ['egress to the VPC, and a public endpoint', lettingOut(TO_VPC, PUBLIC_ONLY), {}, BLOCKED],
  ['HTTPS to anywhere, and a public endpoint', lettingOut(httpsFrom('0.0.0.0/0'), PUBLIC_ONLY), {}],
  ['egress to itself behind NAT', lettingOut(TO_ITSELF, network([NAT])), {}, BLOCKED],
  ['egress to the VPC behind NAT', lettingOut(TO_VPC, network([NAT])), {}, BLOCKED],
  ['egress to a proxy', lettingOut(TO_VPC, network([NAT])), PROXIED, 'warning SecurityGroupBlocksCluster'],
  [
    'egress to other networks',
    lettingOut(httpsFrom('10.0.0.0/8'), network([NAT, TRANSIT])),
    {},
    'warning SecurityGroupBlocksCluster',
  ],
  ['egress that leaves out the interface endpoints', lettingOut([...TO_ITSELF, ...TO_S3], ISOLATED), {}, BLOCKED],
  ['egress that leaves out the S3 gateway', lettingOut(TO_VPC, ISOLATED), {}, BLOCKED],
  ['egress to all endpoints', lettingOut([...TO_VPC, ...TO_S3], ISOLATED), {}],
  ['an ECR endpoint that denies all', denying('ecr.api'), {}, 'error EndpointUnusable'],
  ['an S3 endpoint that denies all', denying('s3'), {}, 'error EndpointUnusable'],
  ['an S3 endpoint that denies one bucket', denying('s3', { Resource: 'arn:aws:s3:::theirs/*' }), {}],
  [
    'endpoints that admit a sliver of the subnet',
    { ...ISOLATED, SecurityGroups: [{ GroupId: ENDPOINT_GROUP, VpcId, IpPermissions: httpsFrom('10.0.0.0/28') }] },
    {},
    'warning EndpointUnusable',
  ],
  [
    'endpoints that admit the subnet in halves',
    {
      ...ISOLATED,
      SecurityGroups: [
        { GroupId: ENDPOINT_GROUP, VpcId, IpPermissions: ['10.0.0.0/17', '10.0.128.0/17'].flatMap(httpsFrom) },
      ],
    },
    {},
  ],
  [
    'a cluster that admits a sliver of the subnet',
    { ...network([NAT]), SecurityGroups: [{ GroupId: CLUSTER_GROUP, VpcId, IpPermissions: httpsFrom('10.0.0.0/28') }] },
    {},
    'warning SecurityGroupBlocksCluster',
  ],
  ['no security group at all', {}, { network: { clusterSecurityGroup: false } }, 'error NoSecurityGroup'],
  [
    'a role whose access entry is not for nodes',
    {
      Clusters: [cluster()],
      Roles: [{ RoleName: 'nodes' }],
      AccessEntries: [{ clusterName: 'ml', principalArn: 'arn:aws:iam::111122223333:role/nodes', type: 'STANDARD' }],
    },
    { iam: { role: 'nodes' } },
    'error NodeRoleNotAdmitted',
  ],
  [
    'a role that cannot pull images',
    {
      Roles: [
        {
          RoleName: 'nodes',
          AttachedManagedPolicies: [{ PolicyArn: 'arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy' }],
        },
      ],
    },
    { iam: { role: 'nodes' } },
    'warning RolePolicyMissing',
  ],
];

describe.each(['managed', 'self-managed'])('a %s group', (type) => {
  test.each(CASES)('is judged at plan with %s', async (_what, facts, request, ...verdict) => {
    const yard = await yardWith(facts);

    expect(await verdicts(yard, { type, ...request })).toEqual(verdict);
    if (verdict.length === 0) await ready(yard, { type, ...request });
  });

  test('joins through a proxy behind a transit gateway, and is told of the missing route when it has none', async () => {
    const yard = await yardWith(network([TRANSIT]));

    await ready(yard, { type, ...PROXIED });
    const { cause } = await yard.apply(group({ type, name: 'direct' }));

    expect(cause).toMatchObject({ code: 'NoRouteOut', nextAction: expect.stringContaining('may serve instead') });
  });

  test('that loses an endpoint after its plan gets the verdict of preflight within minutes', async () => {
    const yard = await yardWith({ ...network([S3_ROUTE]), ...endpoints() });
    await yard.submit(group({ type }));
    await yard.until(() => Object.keys(yard.aws.contextOf().region.instances).length > 0);
    const brokenAt = Date.now();

    await change(yard, endpoints({ s3: { RouteTableIds: [] } }));
    await yard.until(async () => (await yard.status('workers')).cause);

    expect((await yard.status('workers')).cause).toMatchObject({
      code: 'EndpointUnusable',
      nextAction: expect.stringContaining(`associate vpce-s3 with ${TABLE}`),
    });
    expect(Date.now() - brokenAt).toBeLessThan(5 * 60_000);
  });

  test("whose public address the cluster's endpoint does not admit is told so", async () => {
    const yard = await yardWith(network([GATEWAY], RESTRICTED, MAPPED));

    expect((await yard.apply(group({ type, ...PUBLIC }))).cause).toMatchObject({ code: 'ClusterEndpointRestricted' });
  });

  test('can still shrink once its subnet has lost its route', async () => {
    const yard = await yardWith(network([NAT]));
    await ready(yard, { type });

    await change(yard, { RouteTables: network([]).RouteTables });

    expect(await verdicts(yard, { type, size: { min: 1, max: 1 } })).toEqual(['warning NoRouteOut']);
    expect(await verdicts(yard, { type, name: 'new' })).toEqual(['error NoRouteOut']);
  });

  test('can carry the named security groups alone', async () => {
    const yard = await yardWith();

    await ready(yard, { type, ...ONLY_OWN });

    const carried = (await liveInstances(yard)).map(({ SecurityGroups = [] }) =>
      SecurityGroups.map((one) => one.GroupId),
    );
    expect(carried).toEqual([[OWN_GROUP], [OWN_GROUP]]);
  });
});
