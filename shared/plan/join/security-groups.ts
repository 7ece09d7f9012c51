import type { IpPermission, SecurityGroup } from '@aws-sdk/client-ec2';
import type { VpcConfigResponse } from '@aws-sdk/client-eks';
import { covered, overlap } from '../network/cidr.ts';
import type { NodeInNetwork, Obstacle } from './obstacle.ts';

export const HTTPS = 443;

export const coversPort = ({ IpProtocol, FromPort = 0, ToPort = 0 }: IpPermission, port: number): boolean =>
  IpProtocol === '-1' || (IpProtocol === 'tcp' && FromPort <= port && port <= ToPort);

/** A rule counts where its peer cannot be compared: a prefix list, IPv6 or an unknown address. */
function admits(rule: IpPermission, port: number, groupIds: string[], range?: string): boolean {
  const coversPeer = [
    rule.UserIdGroupPairs?.some(({ GroupId = '' }) => groupIds.includes(GroupId)),
    rule.IpRanges?.some(({ CidrIp }) => !range || !CidrIp || overlap(range, CidrIp)),
    rule.PrefixListIds?.length,
    rule.Ipv6Ranges?.length,
  ];
  return coversPort(rule, port) && coversPeer.some(Boolean);
}

/** All of them or nothing: the rules of a group that does not show could be the ones that matter. */
export function described(ids: string[], known: SecurityGroup[] = []): SecurityGroup[] | undefined {
  const groups = ids.flatMap((id) => known.find(({ GroupId }) => GroupId === id) ?? []);
  return ids.length > 0 && groups.length === ids.length ? groups : undefined;
}

/** The control plane's groups guard only the private endpoint. */
export const controlPlaneGroupIds = (eks: VpcConfigResponse | undefined): string[] =>
  eks?.endpointPrivateAccess ? [eks.clusterSecurityGroupId ?? [], eks.securityGroupIds ?? []].flat() : [];

/** Whether these groups, of the control plane or of a VPC endpoint, are known to turn the node's HTTPS away. */
export function shutOut(ids: string[], { network, groupIds, range }: NodeInNetwork): boolean {
  const rules = described(ids, network.securityGroups)?.flatMap(({ IpPermissions = [] }) => IpPermissions);
  return rules !== undefined && !rules.some((rule) => admits(rule, HTTPS, groupIds, range));
}

/** Whether these groups admit some addresses of the node's subnet and not others, so that it is down to luck. */
export function partlyShutOut(ids: string[], node: NodeInNetwork): boolean {
  const { network, groupIds, range } = node;
  if (!range || shutOut(ids, node)) return false;
  const rules = (described(ids, network.securityGroups) ?? [])
    .flatMap(({ IpPermissions = [] }) => IpPermissions)
    .filter((rule) => coversPort(rule, HTTPS));
  if (rules.length === 0 || rules.some((rule) => admits({ ...rule, IpRanges: [] }, HTTPS, groupIds))) return false;
  return !covered(
    range,
    rules.flatMap(({ IpRanges = [] }) => IpRanges.flatMap(({ CidrIp }) => CidrIp ?? [])),
  );
}

export function securityGroupObstacle(node: NodeInNetwork): Obstacle | undefined {
  const { groupIds, eks, proxy } = node;
  const clusterIds = controlPlaneGroupIds(eks);
  if (groupIds.length === 0) return undefined;
  const code = 'SecurityGroupBlocksCluster';
  const advice = `Allow TCP ${HTTPS} into ${clusterIds[0]} from ${groupIds[0]}.`;
  if (partlyShutOut(clusterIds, node)) {
    const fact = `the cluster's security groups (${clusterIds.join(', ')}) let only part of ${node.range} in on port ${HTTPS}`;
    return { code, fact, advice, certain: false };
  }
  if (!shutOut(clusterIds, node)) return undefined;
  // Through a proxy, the cluster is reached from another address.
  const certain = proxy !== 'in-user-data';
  const fact = `the cluster's security groups (${clusterIds.join(', ')}) do not let the nodes in on port ${HTTPS}`;
  return { code, fact, advice, certain };
}
