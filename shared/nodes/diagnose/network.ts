import { discoverVpc, securityGroupsWith } from '../../aws/discover/network.ts';
import { dnsObstacle, publicAccessObstacle } from '../../plan/join/cluster-endpoint.ts';
import { egressObstacle } from '../../plan/join/egress.ts';
import type { NodeInNetwork } from '../../plan/join/obstacle.ts';
import { proxyOf } from '../../plan/join/proxy.ts';
import { securityGroupObstacle } from '../../plan/join/security-groups.ts';
import { wayOutObstacle } from '../../plan/join/way-out.ts';
import { type Case, type Check, findingOf } from './finding.ts';

async function runningNode({ aws, plan, instance, eksCluster }: Case): Promise<NodeInNetwork> {
  const { VpcId = '', SubnetId, PrivateIpAddress, PublicIpAddress, NetworkInterfaces = [] } = instance;
  // Only the primary interface carries the kubelet's traffic.
  const primary = NetworkInterfaces.find(({ Attachment }) => !Attachment?.DeviceIndex && !Attachment?.NetworkCardIndex);
  const groupIds = primary?.Groups?.flatMap(({ GroupId }) => GroupId ?? []) ?? [];
  const [network, groups] = await Promise.all([discoverVpc(aws, VpcId, eksCluster), securityGroupsWith(aws, groupIds)]);
  return {
    account: aws.account,
    network,
    subnet: network.subnets.find((subnet) => subnet.SubnetId === SubnetId) ?? { SubnetId },
    range: PrivateIpAddress && `${PrivateIpAddress}/32`,
    publicAddress: PublicIpAddress ?? false,
    interfaces: NetworkInterfaces.length,
    groupIds,
    groups,
    proxy: proxyOf(plan),
    eks: eksCluster && (eksCluster.resourcesVpcConfig ?? {}),
    endpoint: plan.cluster.endpoint,
  };
}

export const checkNetwork: Check = async (subject) => {
  const node = await runningNode(subject);
  const rules = [egressObstacle, securityGroupObstacle, wayOutObstacle, publicAccessObstacle, dnsObstacle];
  const obstacles = rules.flatMap((rule) => rule(node) ?? []);
  return findingOf('Invalid', obstacles.find(({ certain }) => certain) ?? obstacles[0]);
};
