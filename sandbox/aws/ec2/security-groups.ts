import {
  CreateSecurityGroupCommand,
  DeleteSecurityGroupCommand,
  DescribeSecurityGroupsCommand,
  SecurityGroup$,
} from '@aws-sdk/client-ec2';
import { fail } from '../aws-error.ts';
import { arnOf, type Context, newId } from '../context.ts';
import { operation, type Service } from '../service.ts';
import type { SecurityGroup } from '../state/network.ts';
import { lookUp } from '../table-index.ts';
import { facts } from '../world/facts.ts';
import { homeVpcId } from './assumed-network.ts';
import { withValue } from './filters.ts';
import { INTERFACES } from './interfaces.ts';
import { create, describe, get, type Kind, put, remove } from './kind.ts';
import { VPCS } from './network.ts';
import { ALLOW_ALL, permissionsOf, rulesOf } from './permissions.ts';
import { tagsOnCreate } from './tag-specifications.ts';

/** A group as EC2 makes it: unless the outline says otherwise, nothing may come in and anything may go out. */
export function newSecurityGroup(context: Context, outline: Partial<SecurityGroup>): SecurityGroup {
  const { IpPermissions = [], IpPermissionsEgress = [ALLOW_ALL], GroupId = newId(context, 'sg'), ...rest } = outline;
  return {
    GroupId,
    GroupName: `assumed-${GroupId}`,
    Description: '',
    OwnerId: context.account.id,
    SecurityGroupArn: arnOf(context, 'ec2', `security-group/${GroupId}`),
    ...rest,
    VpcId: rest.VpcId ?? homeVpcId(context),
    rules: [
      ...rulesOf(context, GroupId, false, IpPermissions),
      ...rulesOf(context, GroupId, true, IpPermissionsEgress),
    ],
  };
}

const peersOf = ({ rules }: SecurityGroup, isEgress: boolean) =>
  rules.map((rule) => (rule.IsEgress === isEgress ? rule.ReferencedGroupInfo?.GroupId : undefined));

/** The assumed group of a VPC endpoint lets HTTPS in, as that of a working one does. */
function assumedIngress({ region }: Context, id: string | undefined): SecurityGroup['IpPermissions'] {
  const guards = Object.values(region.vpcEndpoints).some(({ Groups }) => Groups?.some(({ GroupId }) => GroupId === id));
  return guards ? [{ ...ALLOW_ALL, IpProtocol: 'tcp', FromPort: 443, ToPort: 443 }] : [];
}

export const SECURITY_GROUPS: Kind<SecurityGroup> = {
  key: 'SecurityGroups',
  noun: 'security group',
  prefix: 'sg',
  idFilter: 'group-id',
  missingCode: 'InvalidGroup.NotFound',
  tableOf: (region) => region.securityGroups,
  idOf: (group) => group.GroupId,
  tagsOf: (group) => group.Tags,
  fixed: {
    'group-id': (group) => group.GroupId,
    'group-name': (group) => group.GroupName,
    'vpc-id': (group) => group.VpcId,
    'ip-permission.group-id': (group) => peersOf(group, false),
    'egress.ip-permission.group-id': (group) => peersOf(group, true),
  },
  invent: (context, { id }) => newSecurityGroup(context, { GroupId: id, IpPermissions: assumedIngress(context, id) }),
};

const VALID_TEXT = /^[a-zA-Z0-9 ._\-:/()#,@[\]+=&;{}!$*]{1,255}$/;

const createGroup = operation(CreateSecurityGroupCommand, (input, context) => {
  const { GroupName, Description, VpcId = fail('VPCIdNotSpecified', 'No default VPC for this user') } = input;
  if (!VALID_TEXT.test(GroupName) || GroupName.startsWith('sg-'))
    fail('InvalidParameterValue', 'Invalid security group name.');
  if (!VALID_TEXT.test(Description)) fail('InvalidParameterValue', 'Invalid security group description.');
  get(context, VPCS, VpcId);
  const keyOf = (group: { VpcId: string; GroupName: string }) => `${group.VpcId} ${group.GroupName.toLowerCase()}`;
  const namesakes = lookUp(
    context.region.securityGroups,
    'key',
    (group) => [keyOf(group)],
    keyOf({ VpcId, GroupName }),
  );
  if (namesakes.length > 0) {
    fail('InvalidGroup.Duplicate', `The security group '${GroupName}' already exists for VPC '${VpcId}'`);
  }
  const Tags = tagsOnCreate(input, 'security-group');
  const group = create(context, SECURITY_GROUPS, newSecurityGroup(context, { GroupName, Description, VpcId, Tags }));
  return { GroupId: group.GroupId, SecurityGroupArn: group.SecurityGroupArn, Tags };
});

const describeGroups = operation(DescribeSecurityGroupsCommand, (input, context) => {
  if (input.GroupNames) fail('VPCIdNotSpecified', 'No default VPC for this user');
  const { items, next } = describe(context, SECURITY_GROUPS, input, input.GroupIds);
  const SecurityGroups = items.map((group) => ({
    ...group,
    IpPermissions: permissionsOf(group.rules, false),
    IpPermissionsEgress: permissionsOf(group.rules, true),
  }));
  return { SecurityGroups, NextToken: next };
});

const deleteGroup = operation(DeleteSecurityGroupCommand, ({ GroupId = '' }, context) => {
  const { securityGroups, networkInterfaces } = context.region;
  const group = get(context, SECURITY_GROUPS, GroupId);
  const dependants = [
    ...withValue(networkInterfaces, INTERFACES, 'group-id', GroupId),
    ...withValue(securityGroups, SECURITY_GROUPS, 'ip-permission.group-id', GroupId),
    ...withValue(securityGroups, SECURITY_GROUPS, 'egress.ip-permission.group-id', GroupId),
  ];
  if (dependants.some((dependant) => dependant !== group)) {
    fail('DependencyViolation', `resource ${GroupId} has a dependent object`);
  }
  remove(context, SECURITY_GROUPS, group);
  return { Return: true, GroupId };
});

const statedGroups = facts<SecurityGroup>(SecurityGroup$, ['GroupId'], (context, fact) => {
  put(context, SECURITY_GROUPS, newSecurityGroup(context, fact));
});

export const securityGroups: Service = {
  name: 'ec2',
  protocol: 'ec2Query',
  operations: [createGroup, describeGroups, deleteGroup],
  world: { SecurityGroups: statedGroups },
};
