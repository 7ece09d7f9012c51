import {
  AuthorizeSecurityGroupEgressCommand,
  AuthorizeSecurityGroupIngressCommand,
  CreateSecurityGroupCommand,
  DeleteNetworkInterfaceCommand,
  DeleteSecurityGroupCommand,
  EC2Client,
  type Filter,
  type NetworkInterface,
  paginateDescribeNetworkInterfaces,
  paginateDescribeSecurityGroups,
  RevokeSecurityGroupIngressCommand,
  type SecurityGroup,
} from '@aws-sdk/client-ec2';
import { isNotFound, unlessMissing } from '../aws/errors.ts';
import { collect } from '../aws/pages.ts';
import type { SecurityGroupPlan } from '../plan/types.ts';
import { Failure } from '../spec/errors.ts';
import { isOwnedBy } from '../spec/ownership.ts';
import { tagMap } from '../spec/tags.ts';
import { diffEc2Tags, retagEc2 } from './ec2-tags.ts';
import type { Lifecycle } from './lifecycle.ts';
import { creating, notVisibleYet, type Scope } from './scope.ts';
import { diffRules } from './security-group-rules.ts';

function findGroups({ aws }: Scope, filter: Filter): Promise<SecurityGroup[]> {
  const pages = paginateDescribeSecurityGroups({ client: aws.client(EC2Client) }, { Filters: [filter] });
  return collect(pages, (page) => page.SecurityGroups);
}

function differences(scope: Scope, live: SecurityGroup, { input, ingress, egress }: SecurityGroupPlan) {
  return {
    ingress: diffRules('Ingress', live.IpPermissions, ingress),
    egress: diffRules('Egress', live.IpPermissionsEgress, egress),
    tags: diffEc2Tags(scope, live, input),
  };
}

export const INTERFACE_LEAKED = 'InterfaceLeaked';

/** As the VPC CNI itself tells them. They carry none of the group's tags, so the member role may not delete them. */
const wasLeakedByCni = ({ Status, Description = '' }: NetworkInterface): boolean =>
  Status === 'available' && Description.startsWith('aws-K8S-');

/** Deletes the detached interfaces that are provably the group's own, and names whatever else holds on. */
async function clearBlockers(
  scope: Scope,
  { GroupId = '' }: SecurityGroup,
): Promise<{ blockers: string[]; hasLeak: boolean }> {
  const ec2 = scope.aws.client(EC2Client);
  const Filters = [{ Name: 'group-id', Values: [GroupId] }];
  const [interfaces, ...referrers] = await Promise.all([
    collect(paginateDescribeNetworkInterfaces({ client: ec2 }, { Filters }), (page) => page.NetworkInterfaces),
    findGroups(scope, { Name: 'ip-permission.group-id', Values: [GroupId] }),
    findGroups(scope, { Name: 'egress.ip-permission.group-id', Values: [GroupId] }),
  ]);
  const others = new Set(referrers.flat().flatMap((group) => (group.GroupId === GroupId ? [] : [group.GroupId])));
  const blockers = [...others].map((id) => `a rule in ${id}`);
  for (const { NetworkInterfaceId, Status, TagSet, Description } of interfaces) {
    if (Status === 'available' && isOwnedBy(tagMap(TagSet), scope.owner)) {
      await unlessMissing(ec2.send(new DeleteNetworkInterfaceCommand({ NetworkInterfaceId })));
    } else {
      blockers.push(`the interface ${NetworkInterfaceId} (${[Status, Description].filter(Boolean).join(', ')})`);
    }
  }
  return { blockers, hasLeak: interfaces.some(wasLeakedByCni) };
}

export const securityGroup: Lifecycle<SecurityGroupPlan, SecurityGroup> = {
  kind: 'security-group',
  nameOf: ({ input }) => input.GroupName ?? '',
  shown: ({ input, ingress, egress }) => ({ input, related: { ingress, egress } }),
  tagsOf: ({ Tags }) => tagMap(Tags),
  compare: (scope, live, wanted) => Object.values(differences(scope, live, wanted)).flatMap(({ fields }) => fields),

  async observe(scope, name) {
    const groups = await findGroups(scope, { Name: 'group-name', Values: [name] });
    return groups.find(({ Tags }) => isOwnedBy(tagMap(Tags), scope.owner)) ?? groups[0];
  },

  async create({ aws }, { input }) {
    const { GroupId } = await aws.client(EC2Client).send(new CreateSecurityGroupCommand(input));
    return { GroupId, GroupName: input.GroupName, Tags: input.TagSpecifications?.[0]?.Tags };
  },

  async update(scope, live, wanted) {
    const ec2 = scope.aws.client(EC2Client);
    const { GroupId = '' } = live;
    const { ingress, egress, tags } = differences(scope, live, wanted);
    const addRules = (call: Promise<unknown>) =>
      creating(`rules of ${GroupId}`, call).catch((error: Error) => {
        throw isNotFound(error) && error.message.includes(GroupId) ? notVisibleYet(`security group ${GroupId}`) : error;
      });

    if (ingress.add.length > 0) {
      await addRules(ec2.send(new AuthorizeSecurityGroupIngressCommand({ GroupId, IpPermissions: ingress.add })));
    }
    if (egress.add.length > 0) {
      await addRules(ec2.send(new AuthorizeSecurityGroupEgressCommand({ GroupId, IpPermissions: egress.add })));
    }
    if (ingress.remove.length > 0) {
      await unlessMissing(ec2.send(new RevokeSecurityGroupIngressCommand({ GroupId, IpPermissions: ingress.remove })));
    }
    await retagEc2(scope, [GroupId], tags);
  },

  async remove(scope, live) {
    try {
      await unlessMissing(scope.aws.client(EC2Client).send(new DeleteSecurityGroupCommand({ GroupId: live.GroupId })));
    } catch (cause) {
      if ((cause as Error).name !== 'DependencyViolation') throw cause;
      const { blockers, hasLeak } = await clearBlockers(scope, live);
      const holders = blockers.slice(0, 10).join(', ') || 'interfaces that are going away';
      const message = `The security group ${live.GroupId} is held by ${holders}.`;
      throw new Failure('Conflict', hasLeak ? INTERFACE_LEAKED : 'StillInUse', message, {
        nextAction: 'Remove what holds it, then repeat the command.',
        cause,
      });
    }
  },
};
