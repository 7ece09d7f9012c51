import { arnOf, type Context } from '../context.ts';
import type { TemplateData } from '../state/compute.ts';
import type { CallInput, TemplateReference } from './call-input.ts';
import type { Demand } from './statements.ts';
import { autoScalingGroup, role } from './targets.ts';

// Permissions that AWS checks against the caller of one operation, although nobody makes the call that they name.

type Implied = (input: CallInput, context: Context) => Demand[];

const anywhere = (...actions: string[]): Demand[] => actions.map((action) => ({ action, resource: '*' }));

const passRole = (resource: string | undefined, service: string): Demand[] =>
  resource ? [{ action: 'iam:PassRole', resource, keys: { 'iam:PassedToService': `${service}.amazonaws.com` } }] : [];

const tagWhile = (operation: string): Demand => ({
  action: 'ec2:CreateTags',
  resource: '*',
  keys: { 'ec2:CreateAction': operation },
});

const serviceLinkedRole = (context: Context, service: string): Demand => ({
  action: 'iam:CreateServiceLinkedRole',
  resource: arnOf(context, 'iam', `role/aws-service-role/${service}.amazonaws.com/*`),
  keys: { 'iam:AWSServiceName': `${service}.amazonaws.com` },
});

function dataOf({ region }: Context, reference: TemplateReference): TemplateData | undefined {
  const { LaunchTemplateId = '', LaunchTemplateName, Version = '' } = reference;
  const template =
    region.launchTemplates[LaunchTemplateId] ??
    Object.values(region.launchTemplates).find((other) => other.LaunchTemplateName === LaunchTemplateName);
  return (template?.versions[Version] ?? template?.versions[template.LatestVersionNumber])?.data;
}

function launchFrom(context: Context, reference: TemplateReference | undefined): Demand[] {
  if (!reference) return [];
  const { Name, Arn } = dataOf(context, reference)?.IamInstanceProfile ?? {};
  const roleName = context.account.instanceProfiles[Name ?? Arn?.split('/').at(-1) ?? '']?.roleName;
  const nodeRole = passRole(roleName && role(context, roleName).arn, 'ec2');
  return [...anywhere('ec2:RunInstances'), tagWhile('RunInstances'), ...nodeRole];
}

const launchByAsg: Implied = ({ LaunchTemplate, MixedInstancesPolicy, ServiceLinkedRoleARN }, context) => [
  ...launchFrom(context, LaunchTemplate ?? MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification),
  ...passRole(ServiceLinkedRoleARN, 'autoscaling'),
];

const launchByEks: Implied = ({ launchTemplate: template }, context) =>
  launchFrom(context, template && { LaunchTemplateId: template.id, LaunchTemplateName: template.name });

/** EKS has asked this of the cluster, and of what it is about to create. A policy that passes both is right either way. */
const tagInCluster: Implied = ({ clusterName, nodegroupName, tags }, context) => {
  const created = nodegroupName ? `nodegroup/${clusterName}/${nodegroupName}/*` : `access-entry/${clusterName}/*`;
  const resources = tags ? [`cluster/${clusterName}`, created] : [];
  return resources.map((resource) => ({ action: 'eks:TagResource', resource: arnOf(context, 'eks', resource) }));
};

/** If Auto Scaling asks this, it asks before the group has tags. */
const tagNewAsg: Implied = ({ AutoScalingGroupName, Tags }, context) =>
  Tags
    ? [{ action: 'autoscaling:CreateOrUpdateTags', resource: autoScalingGroup(context, AutoScalingGroupName).arn }]
    : [];

const tagIdentity =
  (action: string, kind: string): Implied =>
  ({ Tags, Path = '/', RoleName, InstanceProfileName }, context) =>
    Tags ? [{ action, resource: arnOf(context, 'iam', `${kind}${Path}${RoleName ?? InstanceProfileName}`) }] : [];

const BY_ACTION: Record<string, Implied> = {
  'sts:AssumeRole': ({ RoleArn = '', SourceIdentity }) =>
    SourceIdentity ? [{ action: 'sts:SetSourceIdentity', resource: RoleArn }] : [],
  'eks:CreateNodegroup': (input, context) => [
    ...passRole(input.nodeRole, 'eks'),
    ...anywhere('iam:GetRole', 'iam:ListAttachedRolePolicies', 'ec2:DescribeSubnets'),
    serviceLinkedRole(context, 'eks-nodegroup'),
    ...launchByEks(input, context),
    ...tagInCluster(input, context),
  ],
  'eks:UpdateNodegroupVersion': launchByEks,
  'eks:CreateAccessEntry': tagInCluster,
  'autoscaling:CreateAutoScalingGroup': (input, context) => [
    serviceLinkedRole(context, 'autoscaling'),
    ...launchByAsg(input, context),
    ...tagNewAsg(input, context),
    ...(input.LifecycleHookSpecificationList ?? []).flatMap(({ RoleARN }) => passRole(RoleARN, 'autoscaling')),
  ],
  'autoscaling:UpdateAutoScalingGroup': launchByAsg,
  'ec2:CreateSecurityGroup': ({ VpcId }, context) => [
    { action: 'ec2:CreateSecurityGroup', resource: arnOf(context, 'ec2', `vpc/${VpcId}`), keys: {} },
  ],
  'iam:AddRoleToInstanceProfile': ({ RoleName }, context) => passRole(role(context, RoleName).arn, 'ec2'),
  'iam:CreateRole': tagIdentity('iam:TagRole', 'role'),
  'iam:CreateInstanceProfile': tagIdentity('iam:TagInstanceProfile', 'instance-profile'),
  'ssm:GetParameter': ({ WithDecryption }, { region }) =>
    WithDecryption
      ? [{ action: 'kms:Decrypt', resource: '*', keys: { 'kms:ViaService': `ssm.${region.name}.amazonaws.com` } }]
      : [],
  'resource-groups:CreateGroup': ({ Name }, context) => [
    { action: 'resource-groups:Tag', resource: arnOf(context, 'resource-groups', `group/${Name}`) },
  ],
  'resource-groups:ListGroupResources': () =>
    anywhere('tag:GetResources', 'cloudformation:DescribeStacks', 'cloudformation:ListStackResources'),
};

/** A demand without keys of its own sees the tags of the request. */
export function impliedBy(service: string, operation: string, input: CallInput, context: Context): Demand[] {
  const tagging = service === 'ec2' && input.TagSpecifications ? [tagWhile(operation)] : [];
  return [...tagging, ...(BY_ACTION[`${service}:${operation}`]?.(input, context) ?? [])];
}
