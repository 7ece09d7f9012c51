import type { AvailabilityZone } from '@aws-sdk/client-ec2';
import {
  DescribeAvailabilityZonesCommand,
  DescribeVpcAttributeCommand,
  DescribeVpcsCommand,
  EC2Client,
  type Filter,
  paginateDescribeRouteTables,
  paginateDescribeSecurityGroups,
  paginateDescribeSubnets,
  paginateDescribeVpcEndpoints,
  type SecurityGroup,
  type Subnet,
  type VpcAttributeName,
} from '@aws-sdk/client-ec2';
import type { Cluster } from '@aws-sdk/client-eks';
import { unique } from '../../plan/compact.ts';
import type { Lookup } from '../../plan/facts.ts';
import { found, type NetworkFacts } from '../../plan/facts.ts';
import { NEEDED_SERVICES, serves } from '../../plan/join/endpoints.ts';
import { controlPlaneGroupIds } from '../../plan/join/security-groups.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { cached } from '../cache.ts';
import type { Aws } from '../clients.ts';
import { collect } from '../pages.ts';
import { LIFETIMES, lookUp } from './lookup.ts';

const inVpc = (vpcId: string): Filter[] => [{ Name: 'vpc-id', Values: [vpcId] }];

const subnetsBy = (aws: Aws, Filters: Filter[]): Promise<Subnet[]> =>
  cached(aws, `subnets ${JSON.stringify(Filters)}`, LIFETIMES.changing, () =>
    collect(paginateDescribeSubnets({ client: aws.client(EC2Client) }, { Filters }), (page) => page.Subnets),
  );

/** Without an EKS cluster to name the VPC, the request's own subnets do. */
async function selectedSubnets(aws: Aws, { network: { subnets, subnetTags = {} } }: Spec): Promise<Subnet[]> {
  const byTag = Object.entries(subnetTags).map(([key, value]) => ({ Name: `tag:${key}`, Values: [value] }));
  const filters = subnets?.length ? [{ Name: 'subnet-id', Values: subnets }] : byTag;
  return filters.length > 0 ? subnetsBy(aws, filters) : [];
}

/** Opting in to a Local Zone adds to the list, so it is not kept for long. */
export const lookUpZones = (aws: Aws): Promise<Lookup<AvailabilityZone[]>> =>
  lookUp(aws, 'zones', LIFETIMES.changing, async () => {
    return (await aws.client(EC2Client).send(new DescribeAvailabilityZonesCommand({}))).AvailabilityZones;
  });

const routeTablesOf = (aws: Aws, vpcId: string) =>
  lookUp(aws, `route tables ${vpcId}`, LIFETIMES.changing, () => {
    const pages = paginateDescribeRouteTables({ client: aws.client(EC2Client) }, { Filters: inVpc(vpcId) });
    return collect(pages, (page) => page.RouteTables);
  });

const endpointsOf = (aws: Aws, vpcId: string) =>
  lookUp(aws, `endpoints ${vpcId}`, LIFETIMES.changing, async () => {
    const pages = paginateDescribeVpcEndpoints({ client: aws.client(EC2Client) }, { Filters: inVpc(vpcId) });
    const endpoints = await collect(pages, (page) => page.VpcEndpoints);
    const working = endpoints.filter(({ State = 'available' }) => State.toLowerCase() === 'available');
    return working.filter((endpoint) => NEEDED_SERVICES.some((service) => serves(endpoint, service)));
  });

const vpcOf = (aws: Aws, vpcId: string) =>
  lookUp(aws, `vpc ${vpcId}`, LIFETIMES.changing, async () => {
    return (await aws.client(EC2Client).send(new DescribeVpcsCommand({ VpcIds: [vpcId] }))).Vpcs?.[0];
  });

const dnsOf = (aws: Aws, VpcId: string) =>
  lookUp(aws, `dns ${VpcId}`, LIFETIMES.changing, async () => {
    const read = (Attribute: VpcAttributeName) =>
      aws.client(EC2Client).send(new DescribeVpcAttributeCommand({ VpcId, Attribute }));
    const [support, names] = await Promise.all([read('enableDnsSupport'), read('enableDnsHostnames')]);
    return {
      enableDnsSupport: support.EnableDnsSupport?.Value !== false,
      enableDnsHostnames: names.EnableDnsHostnames?.Value !== false,
    };
  });

/** By a filter, which leaves out an id that does not exist where a list of ids would fail. */
export async function securityGroupsWith(aws: Aws, ids: string[]): Promise<SecurityGroup[]> {
  if (ids.length === 0) return [];
  const Filters = [{ Name: 'group-id', Values: unique(ids) }];
  const groups = await lookUp(aws, `security groups ${ids}`, LIFETIMES.changing, () => {
    const pages = paginateDescribeSecurityGroups({ client: aws.client(EC2Client) }, { Filters });
    return collect(pages, (page) => page.SecurityGroups);
  });
  return found(groups) ?? [];
}

export async function discoverVpc(
  aws: Aws,
  vpcId: string,
  cluster: Cluster | undefined,
  selected?: Subnet[],
): Promise<NetworkFacts> {
  const [zones, subnets, routeTables, endpoints, vpc, dns] = await Promise.all([
    lookUpZones(aws),
    selected ?? subnetsBy(aws, inVpc(vpcId)),
    routeTablesOf(aws, vpcId),
    endpointsOf(aws, vpcId),
    vpcOf(aws, vpcId),
    cluster && dnsOf(aws, vpcId),
  ]);
  const endpointGroups = found(endpoints)?.flatMap(({ Groups = [] }) => Groups) ?? [];
  const securityGroups = await securityGroupsWith(aws, [
    // Nodes carry the cluster's group, so its egress matters even where it guards no endpoint.
    ...[cluster?.resourcesVpcConfig?.clusterSecurityGroupId ?? []].flat(),
    ...controlPlaneGroupIds(cluster?.resourcesVpcConfig),
    ...endpointGroups.flatMap(({ GroupId }) => GroupId ?? []),
  ]);
  return { vpcId, zones: found(zones) ?? [], subnets, routeTables, endpoints, securityGroups, vpc, dns };
}

export async function discoverNetwork(aws: Aws, spec: Spec, cluster: Cluster | undefined): Promise<NetworkFacts> {
  const selected = spec.kubeadm ? await selectedSubnets(aws, spec) : undefined;
  const vpcId = selected ? selected[0]?.VpcId : cluster?.resourcesVpcConfig?.vpcId;
  return vpcId ? discoverVpc(aws, vpcId, cluster, selected) : { zones: [], subnets: [], routeTables: [] };
}
