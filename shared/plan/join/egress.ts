import type { IpPermission } from '@aws-sdk/client-ec2';
import { found } from '../facts.ts';
import { overlap, within } from '../network/cidr.ts';
import { reachesOtherNetworks, routeTableOf } from '../network/routes.ts';
import { rangesOf } from '../network/security-groups.ts';
import { groupIdsOf, NEEDED_SERVICES, serves } from './endpoints.ts';
import type { NodeInNetwork, Obstacle } from './obstacle.ts';
import { controlPlaneGroupIds, coversPort, described, HTTPS } from './security-groups.ts';

const PRIVATE_RANGES = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', '169.254.0.0/16'];

/** Where a node's rules let it go on one port. A peer that cannot be compared may be anywhere. */
interface Reach {
  /** Whether it gets to an interface in the VPC that carries these groups. */
  inVpc: (groupIds: string[]) => boolean;
  internet: boolean;
  gatewayEndpoint: boolean;
  otherNetworks: boolean;
}

function reachOf(egress: IpPermission[], port: number, { subnet, network }: NodeInNetwork): Reach {
  const rules = egress.filter((rule) => coversPort(rule, port));
  const ranges = rules.flatMap(({ IpRanges = [] }) => IpRanges.flatMap(({ CidrIp }) => CidrIp ?? []));
  const peers = rules.flatMap(({ UserIdGroupPairs = [] }) => UserIdGroupPairs.map(({ GroupId }) => GroupId));
  const lists = rules.flatMap(({ PrefixListIds = [] }) => PrefixListIds.map(({ PrefixListId }) => PrefixListId));
  const gatewayLists = (routeTableOf(subnet, network.routeTables)?.Routes ?? [])
    .filter(({ GatewayId }) => GatewayId?.startsWith('vpce-'))
    .map(({ DestinationPrefixListId }) => DestinationPrefixListId);
  const isOpaque = lists.some((id) => !gatewayLists.includes(id)) || rules.some(({ Ipv6Ranges }) => Ipv6Ranges?.length);

  const own = [...rangesOf(found(network.vpc)), ...network.subnets.flatMap(({ CidrBlock }) => CidrBlock ?? [])];
  const leaves = (known: string[]): boolean => ranges.some((range) => !known.some((outer) => within(range, outer)));
  const coversVpc = ranges.some((range) => own.length === 0 || own.some((other) => overlap(range, other)));
  return {
    inVpc: (groupIds) => isOpaque || coversVpc || groupIds.some((id) => peers.includes(id)),
    internet: isOpaque || leaves([...PRIVATE_RANGES, ...own]),
    gatewayEndpoint: lists.length > 0,
    otherNetworks: leaves(own) && reachesOtherNetworks(subnet, network.routeTables),
  };
}

const blocked = ({ groupIds }: NodeInNetwork, what: string, advice: string, certain: boolean): Obstacle => ({
  code: 'SecurityGroupBlocksCluster',
  fact: `the nodes' security groups (${groupIds.join(', ')}) let nothing out to ${what}`,
  advice,
  certain,
});

function clusterObstacle(egress: IpPermission[], node: NodeInNetwork): Obstacle | undefined {
  const { eks, endpoint, proxy } = node;
  const port = Number(URL.canParse(endpoint) && new URL(endpoint).port) || HTTPS;
  const reach = reachOf(egress, port, node);
  if (eks?.endpointPrivateAccess === false) {
    const advice = `Allow TCP ${port} out of one of them to 0.0.0.0/0, or turn on private endpoint access.`;
    const what = `the cluster's public endpoint on port ${port}`;
    return reach.internet ? undefined : blocked(node, what, advice, proxy === 'none');
  }
  const clusterIds = controlPlaneGroupIds(eks);
  // Any other control plane may be anywhere.
  const isReached = clusterIds.length > 0 ? reach.inVpc(clusterIds) : egress.some((rule) => coversPort(rule, port));
  // Through a proxy, the cluster is reached on another port.
  const certain = clusterIds.length > 0 && proxy !== 'in-user-data';
  const advice = `Allow TCP ${port} out of one of them.`;
  return isReached ? undefined : blocked(node, `the cluster on port ${port}`, advice, certain);
}

function servicesObstacle(egress: IpPermission[], node: NodeInNetwork): Obstacle | undefined {
  const { eks, network, subnet, account, proxy } = node;
  const reach = reachOf(egress, HTTPS, node);
  if (!eks || reach.internet) return undefined;
  const reached = (found(network.endpoints) ?? []).filter((endpoint) =>
    endpoint.VpcEndpointType === 'Gateway' ? reach.gatewayEndpoint : reach.inVpc(groupIdsOf(endpoint)),
  );
  const closed = NEEDED_SERVICES.filter((service) => !reached.some((endpoint) => serves(endpoint, service)));
  if (closed.length === 0) return undefined;
  const seesEndpoints = network.endpoints !== 'unchecked' && (subnet.OwnerId ?? account) === account;
  const advice = `Allow TCP ${HTTPS} out of one of them to 0.0.0.0/0, or to a VPC endpoint of each. An S3 gateway is named by its prefix list.`;
  const certain = proxy === 'none' && seesEndpoints && !reach.otherNetworks;
  return blocked(node, `${closed.join(', ')} on port ${HTTPS}`, advice, certain);
}

/** The node's own rules must let it out to the cluster, and to the services that it needs to become Ready. */
export function egressObstacle(node: NodeInNetwork): Obstacle | undefined {
  const egress = described(node.groupIds, node.groups)?.flatMap(({ IpPermissionsEgress = [] }) => IpPermissionsEgress);
  if (!egress) return undefined;
  const obstacles = [clusterObstacle, servicesObstacle].flatMap((rule) => rule(egress, node) ?? []);
  return obstacles.find(({ certain }) => certain) ?? obstacles[0];
}
