import {
  Cluster$,
  DescribeClusterCommand,
  DescribeClusterVersionsCommand,
  type Cluster as Described,
  ListClustersCommand,
} from '@aws-sdk/client-eks';
import { isStated, mayAssume, noteAssumption } from '../assume.ts';
import { arnOf, type Context, digest } from '../context.ts';
import { assumeSubnetsIn, fixedId, homeVpcId, inventSubnet, inventVpc, ordinaryZones } from '../ec2/assumed-network.ts';
import { put } from '../ec2/kind.ts';
import { SUBNETS, VPCS } from '../ec2/network.ts';
import { ALLOW_ALL } from '../ec2/permissions.ts';
import { newSecurityGroup, SECURITY_GROUPS } from '../ec2/security-groups.ts';
import { CURRENT_VERSION, minorOf } from '../images/stock.ts';
import { page } from '../paging.ts';
import { operation, type Service, type WorldKind } from '../service.ts';
import type { Cluster } from '../state/clusters.ts';
import { type Having, own } from '../state/wire.ts';
import { facts, isMapping, WorldError } from '../world/facts.ts';
import { CERTIFICATE_AUTHORITY } from './certificate-authority.ts';
import { notFound } from './eks-errors.ts';

type Outline = Having<Described, 'name'>;

export const MEMBER_ROLE = 'nodeyard-member';

/** The subnets that the outline lists, or else a public and a private one in every zone, unless a world states subnets. */
function subnetsFor(context: Context, vpcId: string, listed: string[] | undefined): string[] {
  const { subnets } = context.region;
  const zones = ordinaryZones(context);
  if (isStated(context, 'Subnets')) {
    const inVpc = Object.values(subnets).filter(
      ({ VpcId, AvailabilityZone }) => VpcId === vpcId && zones.some(({ ZoneName }) => ZoneName === AvailabilityZone),
    );
    return listed ?? inVpc.map(({ SubnetId }) => SubnetId);
  }
  for (const [index, id] of (listed ?? []).entries()) {
    const zone = zones[index % zones.length];
    if (zone && !own(subnets, id)) put(context, SUBNETS, inventSubnet(context, { id, zone, vpcId, isPublic: false }));
  }
  return listed ?? assumeSubnetsIn(context, vpcId, zones).map(({ SubnetId }) => SubnetId);
}

function networkFor(
  context: Context,
  { name, resourcesVpcConfig: given = {} }: Outline,
): Cluster['resourcesVpcConfig'] {
  const { vpcId = homeVpcId(context), clusterSecurityGroupId: GroupId = fixedId(context, 'sg', name) } = given;
  if (!isStated(context, 'Vpcs') && !own(context.region.vpcs, vpcId)) put(context, VPCS, inventVpc(context, vpcId));
  if (!own(context.region.securityGroups, GroupId)) {
    const group = newSecurityGroup(context, {
      GroupId,
      GroupName: `eks-cluster-sg-${name}`,
      VpcId: vpcId,
      IpPermissions: [{ IpProtocol: '-1', UserIdGroupPairs: [{ GroupId }] }],
      IpPermissionsEgress: [ALLOW_ALL],
      Tags: [{ Key: `kubernetes.io/cluster/${name}`, Value: 'owned' }],
    });
    put(context, SECURITY_GROUPS, group);
  }
  return {
    securityGroupIds: [],
    endpointPublicAccess: true,
    endpointPrivateAccess: true,
    publicAccessCidrs: ['0.0.0.0/0'],
    ...given,
    vpcId,
    clusterSecurityGroupId: GroupId,
    subnetIds: subnetsFor(context, vpcId, given.subnetIds),
  };
}

/** A served cluster is always reached on loopback, whatever a world says. */
function addressFor(
  { cloud, account, region }: Context,
  outline: Outline,
): Pick<Cluster, 'endpoint' | 'certificateAuthority'> {
  const hash = digest(`${account.id} ${region.name} ${outline.name}`, 32).toUpperCase();
  const { served } = cloud;
  if (served)
    return {
      endpoint: `${served.origin}/clusters/${hash}`,
      certificateAuthority: { data: served.certificateAuthority },
    };
  return {
    endpoint: outline.endpoint ?? `https://${hash}.gr7.${region.name}.eks.sandbox.invalid`,
    certificateAuthority: { data: outline.certificateAuthority?.data ?? CERTIFICATE_AUTHORITY },
  };
}

function memberEntryFor(context: Context, clusterName: string): Cluster['accessEntries'] {
  const principalArn = arnOf(context, 'iam', `role/${MEMBER_ROLE}`);
  const entry = {
    clusterName,
    principalArn,
    type: 'STANDARD',
    username: 'nodeyard:{{SessionName}}',
    kubernetesGroups: ['nodeyard-readers'],
    createdAt: 0,
    policies: [],
  };
  return { [principalArn]: entry };
}

/** Stating a cluster again changes the fields that are given, and keeps its node groups. */
function addCluster(context: Context, given: Outline): Cluster {
  const { cloud, account, region } = context;
  const held = own(region.clusters, given.name);
  const outline = { ...held, ...given };
  const { name, kubernetesNetworkConfig: { ipFamily = 'ipv4', ...ranges } = {} } = outline;
  const { authenticationMode = 'API_AND_CONFIG_MAP' } = outline.accessConfig ?? {};
  const range =
    ipFamily === 'ipv6' ? { serviceIpv6Cidr: 'fd12:3456:789a::/108' } : { serviceIpv4Cidr: '172.20.0.0/16' };
  const hasMemberEntry = authenticationMode !== 'CONFIG_MAP' && !isStated(context, 'AccessEntries');
  const cluster: Cluster = {
    arn: arnOf(context, 'eks', `cluster/${name}`),
    createdAt: context.now,
    version: CURRENT_VERSION,
    status: 'ACTIVE',
    tags: {},
    nodegroups: {},
    accessEntries: hasMemberEntry ? memberEntryFor(context, name) : {},
    ...outline,
    ...addressFor(context, outline),
    resourcesVpcConfig: networkFor(context, {
      name,
      resourcesVpcConfig: { ...held?.resourcesVpcConfig, ...given.resourcesVpcConfig },
    }),
    kubernetesNetworkConfig: { ipFamily, ...range, ...ranges },
    accessConfig: { authenticationMode },
  };
  cloud.endpoints[cluster.endpoint] = { account: account.id, region: region.name, cluster: name };
  region.clusters[name] = cluster;
  return cluster;
}

/** `outline` is what to assume of it, if it has to be assumed. */
export function findCluster(context: Context, name: string, outline: Partial<Outline> = {}): Cluster | undefined {
  const held = own(context.region.clusters, name);
  const isValid = /^[0-9A-Za-z][\w-]{0,99}$/.test(name);
  if (held || !isValid || context.now < (context.account.clustersAt ?? 0) || !mayAssume(context, 'Clusters', name))
    return held;
  const subnets = isStated(context, 'Subnets') ? "the world's subnets" : 'public and private subnets in every zone';
  noteAssumption(
    context,
    'Clusters',
    name,
    `The cluster ${name} exists, at version ${outline.version ?? CURRENT_VERSION}, with ${subnets}.`,
  );
  return addCluster(context, { ...outline, name });
}

export const getCluster = (context: Context, name: string): Cluster =>
  findCluster(context, name) ?? notFound(`No cluster found for name: ${name}.`);

const describeCluster = operation(DescribeClusterCommand, ({ name }, context) => {
  const cluster = getCluster(context, name);
  const isUp = cluster.status !== 'CREATING';
  return { cluster: isUp ? cluster : { ...cluster, endpoint: undefined, certificateAuthority: {} } };
});

const listClusters = operation(ListClustersCommand, ({ nextToken, maxResults = 100 }, context) => {
  const { items, next } = page(context, Object.keys(context.region.clusters), { token: nextToken, limit: maxResults });
  return { clusters: items, nextToken: next };
});

const describeVersions = operation(DescribeClusterVersionsCommand, ({ clusterVersions: wanted }) => {
  const supported = [0, 1, 2, 3, 4, 5].map((age) => ({
    clusterVersion: `1.${minorOf(CURRENT_VERSION) - age}`,
    defaultVersion: age === 0,
    versionStatus: age < 3 ? ('STANDARD_SUPPORT' as const) : ('EXTENDED_SUPPORT' as const),
  }));
  return { clusterVersions: supported.filter(({ clusterVersion }) => wanted?.includes(clusterVersion) ?? true) };
});

const addClusters = facts<Outline>(Cluster$, ['name'], (context, fact, path) => {
  if (fact.version && !/^1\.\d\d$/.test(fact.version))
    throw new WorldError(`${path}.version`, 'expected a version such as "1.35"');
  addCluster(context, fact);
});

/** `describe-cluster` prints each under the key `cluster`. */
const statedClusters: WorldKind = (value, path) =>
  addClusters(Array.isArray(value) ? value.map((item) => (isMapping(item) && item.cluster) || item) : value, path);

export const clusters: Service = {
  name: 'eks',
  protocol: 'restJson',
  operations: [describeCluster, listClusters, describeVersions],
  world: { Clusters: statedClusters },
};
