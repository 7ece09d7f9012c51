import type { Problem } from '../../spec/problem.ts';
import type { Draft } from '../draft.ts';
import { found } from '../facts.ts';
import { dnsObstacle, publicAccessObstacle } from '../join/cluster-endpoint.ts';
import { egressObstacle } from '../join/egress.ts';
import { entryTypeObstacle, policyObstacle } from '../join/node-role.ts';
import type { NodeInNetwork, Obstacle } from '../join/obstacle.ts';
import { proxyOf } from '../join/proxy.ts';
import { securityGroupObstacle } from '../join/security-groups.ts';
import { wayOutObstacle, whyNoInternet } from '../join/way-out.ts';
import { securityGroupIds } from '../network/security-groups.ts';
import type { NodeSubnet } from '../network/subnets.ts';
import { interfaceCount, publicIpOf } from '../template/interfaces.ts';
import type { Plan } from '../types.ts';
import { launchBlocker, type PlanRule, unchecked } from './rule.ts';
import { subnetPath } from './subnets.ts';

function plannedNode(draft: Draft, plan: Plan, { facts: subnet }: NodeSubnet): NodeInNetwork {
  const { spec, facts, cluster } = draft;
  const interfaces = interfaceCount(draft);
  const named = Object.values(facts.references.securityGroups).flatMap((group) => found(group) ?? []);
  return {
    account: spec.cluster.account,
    network: facts.network,
    subnet,
    range: subnet.CidrBlock,
    publicAddress: interfaces === 1 && Boolean(publicIpOf(draft) ?? subnet.MapPublicIpOnLaunch),
    interfaces,
    groupIds: securityGroupIds(draft),
    groups: [...named, ...(facts.network.securityGroups ?? [])],
    proxy: proxyOf(plan),
    eks: facts.cluster && (facts.cluster.resourcesVpcConfig ?? {}),
    endpoint: cluster.access.endpoint,
  };
}

function problemsOf(draft: Draft, obstacle: Obstacle | undefined, path: string, isAsBefore = false): Problem[] {
  if (!obstacle) return [];
  const { code, fact, advice, certain } = obstacle;
  const report = launchBlocker(draft, { certain, isAsBefore });
  return [report(code, path, `Nodes ${certain ? 'could not' : 'may not'} join: ${fact}. ${advice}`)];
}

const networkLetsNodesJoin: PlanRule = (draft, plan) =>
  draft.site.subnets.flatMap((subnet) => {
    const node = plannedNode(draft, plan, subnet);
    const isAsBefore = draft.context.pins.zones?.subnetIds.includes(subnet.id);
    // Leaving the cluster's group out may be the very change that is planned.
    const hasClusterGroup = draft.spec.network.clusterSecurityGroup !== false;
    const path = subnetPath(draft, subnet);
    const closed = node.eks && node.network.endpoints === 'unchecked' && whyNoInternet(node);
    return [
      ...(closed
        ? [unchecked(path, `the VPC's endpoints, although ${subnet.id} ${closed.why}`, 'ec2:DescribeVpcEndpoints')]
        : []),
      ...problemsOf(draft, wayOutObstacle(node), path, isAsBefore),
      ...problemsOf(draft, egressObstacle(node), 'network.securityGroups', isAsBefore && hasClusterGroup),
      ...problemsOf(draft, securityGroupObstacle(node), 'network.securityGroups', isAsBefore && hasClusterGroup),
      ...problemsOf(draft, publicAccessObstacle(node), 'cluster'),
      ...problemsOf(draft, dnsObstacle(node), 'cluster'),
    ];
  });

const roleLetsNodesJoin: PlanRule = (draft, plan) => {
  const { spec, facts, image } = draft;
  const { Arn: roleArn = '', RoleName } = found(facts.identity.role) ?? {};
  if (spec.kubeadm || !RoleName) return [];
  const path = spec.iam.role ? 'iam.role' : 'iam.instanceProfile';
  const policies = found(facts.identity.attachedPolicies);
  const lacking = policies && policyObstacle(RoleName, policies);
  const type = plan.access?.type ?? (image.family === 'windows' ? 'EC2_WINDOWS' : 'EC2_LINUX');
  return [
    ...problemsOf(draft, lacking && { ...lacking, code: 'RolePolicyMissing' }, path),
    ...problemsOf(draft, entryTypeObstacle({ roleArn, type }, found(facts.identity.accessEntry)?.type), path),
  ];
};

/** The rules of shared/plan/join, which the diagnosis of a node that has not joined runs too. */
export const joiningRules: PlanRule[] = [networkLetsNodesJoin, roleLetsNodesJoin];
