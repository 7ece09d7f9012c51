import { BlockList, isIPv4 } from 'node:net';
import { EC2Client, type IpPermission, paginateDescribeSecurityGroups } from '@aws-sdk/client-ec2';
import { collect } from '../../aws/pages.ts';
import type { Case, Check, Finding } from './finding.ts';

function isWithin(address: string, cidr = ''): boolean {
  const [network = '', bits] = cidr.split('/');
  const range = new BlockList();
  range.addSubnet(network, Number(bits));
  return range.check(address);
}

/** A rule counts where its peer cannot be compared: a prefix list, IPv6 or an unknown address. */
function admits(rule: IpPermission, port: number, groupIds: string[], address = ''): boolean {
  const { IpProtocol, FromPort = 0, ToPort = 0 } = rule;
  const coversPort = IpProtocol === '-1' || (IpProtocol === 'tcp' && FromPort <= port && port <= ToPort);
  const coversPeer = [
    rule.UserIdGroupPairs?.some(({ GroupId = '' }) => groupIds.includes(GroupId)),
    rule.IpRanges?.some(({ CidrIp }) => !isIPv4(address) || isWithin(address, CidrIp)),
    rule.PrefixListIds?.length,
    rule.Ipv6Ranges?.length,
  ];
  return coversPort && coversPeer.some(Boolean);
}

function primaryGroups({ instance }: Case): string[] {
  const primary = instance.NetworkInterfaces?.find(
    ({ Attachment }) => !Attachment?.DeviceIndex && !Attachment?.NetworkCardIndex,
  );
  return primary?.Groups?.flatMap(({ GroupId }) => GroupId ?? []) ?? [];
}

const blocked = (message: string, nextAction: string, certain: boolean): Finding => ({
  class: 'Invalid',
  code: 'SecurityGroupBlocksCluster',
  message,
  nextAction,
  certain,
});

export const checkSecurityGroups: Check = async (subject) => {
  const { aws, plan, instance, eksCluster } = subject;
  const vpc = eksCluster?.resourcesVpcConfig;
  const port = Number(new URL(plan.cluster.endpoint).port || 443);
  const nodeIds = primaryGroups(subject);
  if (nodeIds.length === 0) return undefined;
  // The control plane's groups guard only the private endpoint.
  const clusterIds = vpc?.endpointPrivateAccess
    ? [vpc.clusterSecurityGroupId ?? [], vpc.securityGroupIds ?? []].flat()
    : [];

  const ids = [...new Set([...nodeIds, ...clusterIds])];
  const Filters = [{ Name: 'group-id', Values: ids }];
  const pages = paginateDescribeSecurityGroups({ client: aws.client(EC2Client) }, { Filters });
  const groups = await collect(pages, ({ SecurityGroups }) => SecurityGroups);
  // A new group may not show yet, and its rules could be the ones that matter.
  if (groups.length < ids.length) return undefined;
  const among = (wanted: string[]) => groups.filter(({ GroupId = '' }) => wanted.includes(GroupId));

  const egress = among(nodeIds).flatMap(({ IpPermissionsEgress }) => IpPermissionsEgress ?? []);
  if (!egress.some((rule) => admits(rule, port, clusterIds))) {
    const message = `its security groups (${nodeIds.join(', ')}) let nothing out to the cluster on port ${port}.`;
    // A public endpoint may be reached through a proxy on another port.
    return blocked(message, `Allow TCP ${port} out of one of them, then apply again.`, clusterIds.length > 0);
  }
  const ingress = among(clusterIds).flatMap(({ IpPermissions }) => IpPermissions ?? []);
  if (clusterIds.length > 0 && !ingress.some((rule) => admits(rule, 443, nodeIds, instance.PrivateIpAddress))) {
    const message = `the cluster's security groups (${clusterIds.join(', ')}) do not let it in on port 443.`;
    return blocked(message, `Allow TCP 443 into ${clusterIds[0]} from ${nodeIds[0]}, then apply again.`, true);
  }
  return undefined;
};
