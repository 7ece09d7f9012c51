import { type Problem, problem, warning } from '../../spec/problem.ts';
import { tagMap } from '../../spec/tags.ts';
import { clusterTagKey } from '../cluster.ts';
import { unique } from '../compact.ts';
import type { Draft } from '../draft.ts';
import { found } from '../facts.ts';
import { clusterGroupId, securityGroupIds } from '../network/security-groups.ts';
import { mustExist, type Rule } from './rule.ts';

const USUAL_GROUPS_PER_INTERFACE = 5;
const MOST_GROUPS_PER_INTERFACE = 16;

function existing({ facts }: Draft, id: string, path: string): Problem[] {
  const what = `the security group ${id}`;
  const action = 'ec2:DescribeSecurityGroups';
  return mustExist(facts.references.securityGroups[id], { code: 'SecurityGroupNotFound', path, what, action });
}

const extraGroupsFit: Rule = (draft) =>
  (draft.spec.network.securityGroups ?? []).flatMap((id, index) => {
    const { facts } = draft;
    const path = `network.securityGroups[${index}]`;
    const group = found(facts.references.securityGroups[id]);
    if (!group) return existing(draft, id, path);
    if (group.VpcId && facts.network.vpcId && group.VpcId !== facts.network.vpcId) {
      const message = `${id} belongs to ${group.VpcId}, and the nodes are in ${facts.network.vpcId}.`;
      return [problem('SecurityGroupInOtherVpc', path, message)];
    }
    return [];
  });

/** The load balancer controllers look for the one group of a node that has the cluster's tag. */
const oneGroupHasTheClusterTag: Rule = (draft) => {
  const { spec, facts } = draft;
  const named = spec.network.securityGroups ?? [];
  const hasTag = (id: string) => clusterTagKey(spec) in tagMap(found(facts.references.securityGroups[id])?.Tags);
  const [first, ...others] = unique([clusterGroupId(draft) ?? [], named.filter(hasTag)].flat());
  const advice = clusterGroupId(draft)
    ? 'remove the tag, or set network.clusterSecurityGroup: false'
    : 'remove one tag';
  return others.map((id) =>
    warning(
      'ClusterTagOnTwoGroups',
      `network.securityGroups[${named.indexOf(id)}]`,
      `${id} is tagged ${clusterTagKey(spec)}, as ${first} is. Load balancers fail on nodes with two such groups: ${advice}.`,
    ),
  );
};

const groupsFitAnInterface: Rule = (draft) => {
  const { length } = securityGroupIds(draft);
  if (length <= USUAL_GROUPS_PER_INTERFACE) return [];
  const limits = `An interface takes ${USUAL_GROUPS_PER_INTERFACE}, or up to ${MOST_GROUPS_PER_INTERFACE} with a raised quota.`;
  const message = `With the cluster's and the pipeline's own, nodes get ${length} security groups. ${limits}`;
  return [
    (length > MOST_GROUPS_PER_INTERFACE ? problem : warning)(
      'TooManySecurityGroups',
      'network.securityGroups',
      message,
    ),
  ];
};

/** With none in the template, EKS would attach the cluster's after all, and EC2 the VPC's default group. */
const someGroupIsLeft: Rule = ({ spec: { network, kubeadm } }) => {
  if (kubeadm || network.clusterSecurityGroup !== false || network.securityGroups?.length) return [];
  const message = "Without the cluster's security group, nodes need one of yours. Name it in network.securityGroups.";
  return [problem('NoSecurityGroup', 'network.clusterSecurityGroup', message)];
};

const kubeadmNodesAreReachable: Rule = ({ spec }) => {
  if (!spec.kubeadm || spec.network.securityGroups?.length) return [];
  const message = 'No security group is named, so the control plane and other nodes may not reach these nodes.';
  return [warning('NoSecurityGroup', 'network.securityGroups', message)];
};

const sshSourcesExist: Rule = (draft) => {
  const { ssh } = draft.spec;
  const isOpenToVpc = ssh && !ssh.sourceCidrs?.length && !ssh.sourceSecurityGroups?.length;
  if (isOpenToVpc && typeof draft.facts.network.vpc === 'string') {
    const message =
      "SSH is open to the VPC's range by default, which could not be read. Allow ec2:DescribeVpcs, or set ssh.sourceCidrs.";
    return [problem('VpcRangeUnknown', 'ssh', message)];
  }
  const sources = ssh?.sourceSecurityGroups ?? [];
  return sources.flatMap((id, index) => existing(draft, id, `ssh.sourceSecurityGroups[${index}]`));
};

const keyPairExists: Rule = ({ spec, facts }) =>
  mustExist(facts.references.keyPair, {
    code: 'KeyPairNotFound',
    path: 'ssh.keyName',
    what: `the key pair ${spec.ssh?.keyName}`,
    action: 'ec2:DescribeKeyPairs',
  });

export const accessRules: Rule[] = [
  extraGroupsFit,
  oneGroupHasTheClusterTag,
  groupsFitAnInterface,
  someGroupIsLeft,
  kubeadmNodesAreReachable,
  sshSourcesExist,
  keyPairExists,
];
