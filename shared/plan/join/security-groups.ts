import type { IpPermission, SecurityGroup } from '@aws-sdk/client-ec2';
import type { VpcConfigResponse } from '@aws-sdk/client-eks';
import { overlap } from '../network/cidr.ts';
import type { NodeInNetwork, Obstacle } from './obstacle.ts';

const HTTPS = 443;

/** A rule counts where its peer cannot be compared: a prefix list, IPv6 or an unknown address. */
function admits(rule: IpPermission, port: number, groupIds: string[], range?: string): boolean {
  const { IpProtocol, FromPort = 0, ToPort = 0 } = rule;
  const coversPort = IpProtocol === '-1' || (IpProtocol === 'tcp' && FromPort <= port && port <= ToPort);
  const coversPeer = [
    rule.UserIdGroupPairs?.some(({ GroupId = '' }) => groupIds.includes(GroupId)),
    rule.IpRanges?.some(({ CidrIp }) => !range || !CidrIp || overlap(range, CidrIp)),
    rule.PrefixListIds?.length,
    rule.Ipv6Ranges?.length,
  ];
  return coversPort && coversPeer.some(Boolean);
}

/** All of them or nothing: the rules of a group that does not show could be the ones that matter. */
function described(ids: string[], known: SecurityGroup[] = []): SecurityGroup[] | undefined {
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

export function securityGroupObstacle(node: NodeInNetwork): Obstacle | undefined {
  const { groupIds, groups, eks, endpoint, proxy } = node;
  if (groupIds.length === 0) return undefined;
  const code = 'SecurityGroupBlocksCluster';
  const port = Number(URL.canParse(endpoint) && new URL(endpoint).port) || HTTPS;
  const clusterIds = controlPlaneGroupIds(eks);
  // Through a proxy, the cluster is reached on another port and from another address.
  const certain = clusterIds.length > 0 && proxy !== 'in-user-data';

  const egress = described(groupIds, groups)?.flatMap(({ IpPermissionsEgress = [] }) => IpPermissionsEgress);
  if (egress && !egress.some((rule) => admits(rule, port, clusterIds))) {
    const fact = `the nodes' security groups (${groupIds.join(', ')}) let nothing out to the cluster on port ${port}`;
    return { code, fact, advice: `Allow TCP ${port} out of one of them.`, certain };
  }
  if (!shutOut(clusterIds, node)) return undefined;
  const fact = `the cluster's security groups (${clusterIds.join(', ')}) do not let the nodes in on port ${HTTPS}`;
  return { code, fact, advice: `Allow TCP ${HTTPS} into ${clusterIds[0]} from ${groupIds[0]}.`, certain };
}
