import type { Context } from '../../aws/context.ts';
import { isInRange } from '../../aws/ec2/cidr.ts';
import { routeTableOf } from '../../aws/ec2/routes.ts';
import type { Cluster } from '../../aws/state/clusters.ts';
import type { Instance } from '../../aws/state/compute.ts';
import type { RouteTable, SecurityGroupRule, VpcEndpoint } from '../../aws/state/network.ts';
import { decode } from '../boot/mime.ts';

/** One end of a connection. */
interface Peer {
  groupIds: string[];
  address?: string;
}

/** Without a route to the internet a node needs these, to learn its name and to pull its first images. */
const NEEDED_ENDPOINTS = ['ec2', 'ecr.api', 'ecr.dkr', 's3'];

const contains = (cidr = '', address = ''): boolean => cidr.endsWith('/0') || isInRange(address, cidr);

function allows({ region }: Context, groupIds: string[], isEgress: boolean, port: number, peer: Peer): boolean {
  const coversPort = ({ IpProtocol, FromPort = 0, ToPort = 0 }: SecurityGroupRule) =>
    IpProtocol === '-1' || (['tcp', '6'].includes(IpProtocol) && FromPort <= port && port <= ToPort);
  const coversPeer = (rule: SecurityGroupRule) =>
    peer.groupIds.includes(rule.ReferencedGroupInfo?.GroupId ?? '') || contains(rule.CidrIpv4, peer.address);
  return groupIds
    .flatMap((id) => region.securityGroups[id]?.rules ?? [])
    .some((rule) => rule.IsEgress === isEgress && coversPort(rule) && coversPeer(rule));
}

/** Only the primary interface carries the kubelet's traffic. */
function peerOf({ NetworkInterfaces, PrivateIpAddress }: Instance): Peer {
  const primary = NetworkInterfaces.find(({ Attachment }) => !Attachment?.DeviceIndex && !Attachment?.NetworkCardIndex);
  return { groupIds: primary?.Groups?.flatMap(({ GroupId }) => GroupId ?? []) ?? [], address: PrivateIpAddress };
}

export const maySend = (context: Context, instance: Instance, port: number): boolean =>
  allows(context, peerOf(instance).groupIds, true, port, { groupIds: [], address: instance.PrivateIpAddress });

function tableOf({ region }: Context, { SubnetId }: Instance): RouteTable | undefined {
  const subnet = region.subnets[SubnetId];
  return subnet && routeTableOf(region, subnet);
}

const routesOf = (context: Context, instance: Instance): RouteTable['Routes'] =>
  tableOf(context, instance)?.Routes.filter(({ State }) => State !== 'blackhole') ?? [];

/** An internet gateway serves only an instance that has a public address, and that Block Public Access lets out. */
function hasRouteOut(context: Context, instance: Instance): boolean {
  const route = routesOf(context, instance).find(({ DestinationCidrBlock }) =>
    /^0\.0\.0\.0\/[01]$/.test(`${DestinationCidrBlock}`),
  );
  const blocked = context.region.subnets[instance.SubnetId]?.BlockPublicAccessStates?.InternetGatewayBlockMode ?? 'off';
  if (!route || (route.GatewayId?.startsWith('igw-') && (!instance.PublicIpAddress || blocked !== 'off'))) return false;
  return allows(context, peerOf(instance).groupIds, true, 443, { groupIds: [] });
}

const PROXY = /https[_-]proxy["']?\s*[:=]\s*["']?(?:https?:\/\/)?(?:[^\s@]+@)?([\w.-]+):(\d+)/i;

/** A proxy that the user data names is taken to work, if the instance can get to it. */
function reachesProxy(context: Context, instance: Instance): boolean {
  const [, host, port] = PROXY.exec(decode(instance.userData ?? '')) ?? [];
  if (!host) return false;
  // Names are not resolved here, so one stands for a neighbour.
  const address = /^[\d.]+$/.test(host) ? host : undefined;
  const isRouted =
    !address || routesOf(context, instance).some((route) => contains(route.DestinationCidrBlock, address));
  const proxy = { groupIds: [], address: address ?? instance.PrivateIpAddress };
  return isRouted && allows(context, peerOf(instance).groupIds, true, Number(port), proxy);
}

export const reachesInternet = (context: Context, instance: Instance): boolean =>
  hasRouteOut(context, instance) || reachesProxy(context, instance);

function reachesEndpoint(context: Context, instance: Instance, endpoint: VpcEndpoint): boolean {
  const { VpcId, VpcEndpointType, RouteTableIds, PrivateDnsEnabled, Groups = [] } = endpoint;
  if (VpcId !== instance.VpcId) return false;
  if (VpcEndpointType === 'Gateway')
    return RouteTableIds?.includes(`${tableOf(context, instance)?.RouteTableId}`) ?? true;
  const groupIds = Groups.flatMap(({ GroupId }) => GroupId ?? []);
  return (
    PrivateDnsEnabled !== false && (groupIds.length === 0 || allows(context, groupIds, false, 443, peerOf(instance)))
  );
}

/** An endpoint with private DNS takes its service's name, so a route to the internet is no way round it. */
export function reachesAws(context: Context, instance: Instance): boolean {
  if (reachesProxy(context, instance)) return true;
  const inVpc = Object.values(context.region.vpcEndpoints).filter(({ VpcId }) => VpcId === instance.VpcId);
  const isRouted = hasRouteOut(context, instance);
  return NEEDED_ENDPOINTS.every((service) => {
    const endpoints = inVpc.filter(({ ServiceName }) => ServiceName.endsWith(`.${service}`));
    const isTaken = service !== 's3' && endpoints.some(({ PrivateDnsEnabled }) => PrivateDnsEnabled);
    return (isRouted && !isTaken) || endpoints.some((endpoint) => reachesEndpoint(context, instance, endpoint));
  });
}

/** NAT gateways and proxies have no address here, so only an instance's own can be held against `publicAccessCidrs`. */
function reachesPublicEndpoint(context: Context, instance: Instance, ranges: string[] = ['0.0.0.0/0']): boolean {
  const { PublicIpAddress } = instance;
  const isAdmitted = !PublicIpAddress || ranges.some((range) => contains(range, PublicIpAddress));
  return (hasRouteOut(context, instance) && isAdmitted) || reachesProxy(context, instance);
}

/** With private access on, the endpoint's name leads into the VPC, where both ends' security groups apply. */
export function reachesCluster(context: Context, instance: Instance, { resourcesVpcConfig: vpc }: Cluster): boolean {
  if (!vpc.endpointPrivateAccess) return reachesPublicEndpoint(context, instance, vpc.publicAccessCidrs);
  const node = peerOf(instance);
  const controlPlane = {
    groupIds: [vpc.clusterSecurityGroupId, ...(vpc.securityGroupIds ?? [])],
    address: node.address,
  };
  return (
    instance.VpcId === vpc.vpcId &&
    allows(context, node.groupIds, true, 443, controlPlane) &&
    allows(context, controlPlane.groupIds, false, 443, node)
  );
}
