import type { IpPermission, Vpc } from '@aws-sdk/client-ec2';
import { tagList } from '../../spec/tags.ts';
import { compact, unique, unlessEmpty } from '../compact.ts';
import type { Draft, ImagedDraft } from '../draft.ts';
import { found } from '../facts.ts';
import { supportName } from '../names.ts';
import { pendingId } from '../pending-id.ts';
import { securityGroupTags } from '../tags.ts';
import type { SecurityGroupPlan } from '../types.ts';

type Purpose = 'efa' | 'ssh';

const SSH_PORT = 22;
const REMOTE_DESKTOP_PORT = 3389;

const purposesOf = ({ spec }: Draft): Purpose[] => (['efa', 'ssh'] as const).filter((purpose) => spec[purpose]);

/** A security group cannot move, and without EKS the request's subnets can take the nodes to another VPC. */
const ownName = ({ spec, facts }: Draft, purpose: Purpose): string =>
  supportName(spec, [spec.kubeadm && facts.network.vpcId, purpose]);

const ownId = (draft: Draft, purpose: Purpose): string => pendingId('security-group', ownName(draft, purpose));

export const clusterGroupId = ({ spec, cluster }: Draft): string | undefined =>
  spec.network.clusterSecurityGroup === false ? undefined : cluster.securityGroupId;

/** One group in a launch template stops EKS from attaching the cluster's, so that is listed too. */
export function securityGroupIds(draft: Draft): string[] {
  const existing = [clusterGroupId(draft) ?? [], draft.spec.network.securityGroups?.toSorted() ?? []].flat();
  return unique([...existing, ...purposesOf(draft).map((purpose) => ownId(draft, purpose))]);
}

/** EFA traffic is not IP traffic, so only rules that name the group itself let it through. */
function efaRules(draft: Draft): Omit<SecurityGroupPlan, 'input'> {
  const withItself: IpPermission = { IpProtocol: '-1', UserIdGroupPairs: [{ GroupId: ownId(draft, 'efa') }] };
  return { ingress: [withItself], egress: [withItself] };
}

export function rangesOf(vpc: Vpc | undefined): string[] {
  const ipv4 = vpc?.CidrBlockAssociationSet?.filter((block) => block.CidrBlockState?.State === 'associated') ?? [];
  const ipv6 = vpc?.Ipv6CidrBlockAssociationSet?.filter((block) => block.Ipv6CidrBlockState?.State === 'associated');
  const ranges = [
    vpc?.CidrBlock,
    ...ipv4.map((block) => block.CidrBlock),
    ...(ipv6 ?? []).map((block) => block.Ipv6CidrBlock),
  ];
  return ranges.flatMap((range) => range ?? []);
}

function sshRules({ spec, facts, image }: ImagedDraft): Omit<SecurityGroupPlan, 'input'> {
  const { sourceCidrs, sourceSecurityGroups = [] } = spec.ssh ?? {};
  const byDefault = sourceSecurityGroups.length > 0 ? [] : rangesOf(found(facts.network.vpc));
  const ranges = unique(unlessEmpty(sourceCidrs) ?? byDefault);
  const sources: IpPermission = compact({
    IpRanges: unlessEmpty(ranges.filter((range) => !range.includes(':')).map((CidrIp) => ({ CidrIp }))),
    Ipv6Ranges: unlessEmpty(ranges.filter((range) => range.includes(':')).map((CidrIpv6) => ({ CidrIpv6 }))),
    UserIdGroupPairs: unlessEmpty(unique(sourceSecurityGroups).map((GroupId) => ({ GroupId }))),
  });
  const ports = image.family === 'windows' ? [SSH_PORT, REMOTE_DESKTOP_PORT] : [SSH_PORT];
  return {
    ingress: ports.map((port) => ({ IpProtocol: 'tcp', FromPort: port, ToPort: port, ...sources })),
    egress: [],
  };
}

const KINDS = {
  efa: { title: 'EFA traffic between', rules: efaRules },
  ssh: { title: 'Remote access to', rules: sshRules },
};

export const planSecurityGroups = (draft: ImagedDraft): SecurityGroupPlan[] =>
  purposesOf(draft).map((purpose) => ({
    input: {
      GroupName: ownName(draft, purpose),
      Description: `${KINDS[purpose].title} the nodes of ${draft.spec.cluster.name}/${draft.spec.name}`,
      VpcId: draft.facts.network.vpcId,
      TagSpecifications: [{ ResourceType: 'security-group', Tags: tagList(securityGroupTags(draft)) }],
    },
    ...KINDS[purpose].rules(draft),
  }));
