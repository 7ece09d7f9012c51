import { arnOf, type Context } from '../context.ts';
import type { CallInput } from './call-input.ts';
import {
  accessEntry,
  autoScalingGroup,
  ec2Resource,
  ec2ResourceNamed,
  instanceProfile,
  nodegroup,
  role,
  type Target,
  tagsIn,
} from './targets.ts';

type Locate = (input: CallInput, context: Context, operation: string) => Target[];

/** For what is about to be created, and for calls whose policies do not look at tags. */
export const untagged = (arn = '*', keys?: Target['keys']): Target => ({ arn, tags: {}, keys });

const EC2_CREATES: Record<string, string> = {
  CreateSecurityGroup: 'security-group',
  CreatePlacementGroup: 'placement-group',
  CreateLaunchTemplate: 'launch-template',
  ImportKeyPair: 'key-pair',
};

const ec2: Locate = (input, context, operation) => {
  if (EC2_CREATES[operation]) return [untagged(arnOf(context, 'ec2', `${EC2_CREATES[operation]}/*`))];
  const ids = input.Resources ?? input.InstanceIds;
  if (ids) return ids.map((id) => ec2Resource(context, id));
  const { SourceCapacityReservationId: reservation } = input;
  if (reservation) return [untagged(arnOf(context, 'ec2', `capacity-reservation/${reservation}`))];
  const id = input.GroupId ?? input.LaunchTemplateId ?? input.KeyPairId ?? input.NetworkInterfaceId;
  if (id) return [ec2Resource(context, id)];
  if (input.KeyName) return [ec2ResourceNamed(context, 'key', 'KeyName', input.KeyName)];
  if (input.GroupName) return [ec2ResourceNamed(context, 'pg', 'GroupName', input.GroupName)];
  return [ec2ResourceNamed(context, 'lt', 'LaunchTemplateName', input.LaunchTemplateName)];
};

const autoscaling: Locate = ({ AutoScalingGroupName, InstanceId = '', Tags }, context) => {
  const tagged = Array.isArray(Tags) ? Tags[0]?.ResourceId : undefined;
  return [autoScalingGroup(context, AutoScalingGroupName ?? tagged ?? context.region.instances[InstanceId]?.groupName)];
};

const eks: Locate = (
  { clusterName, nodegroupName, principalArn, resourceArn, type = 'STANDARD' },
  context,
  operation,
) => {
  if (operation.startsWith('Create')) {
    return [untagged(arnOf(context, 'eks', `cluster/${clusterName}`), { 'eks:accessEntryType': type })];
  }
  if (principalArn) return [accessEntry(context, clusterName, principalArn)];
  const [, cluster = clusterName, name = nodegroupName] = resourceArn?.split('/') ?? [];
  return [nodegroup(context, cluster, name)];
};

const iam: Locate = ({ RoleName, InstanceProfileName, Path = '/', PermissionsBoundary }, context, operation) => {
  const keys = { 'iam:PermissionsBoundary': PermissionsBoundary };
  if (operation.startsWith('Create')) {
    const resource = RoleName ? `role${Path}${RoleName}` : `instance-profile${Path}${InstanceProfileName}`;
    return [untagged(arnOf(context, 'iam', resource), keys)];
  }
  if (InstanceProfileName) return [instanceProfile(context, InstanceProfileName)];
  return [{ ...role(context, RoleName), ...(PermissionsBoundary && { keys }) }];
};

const resourceGroups: Locate = ({ Name, Group = Name, Arn }, context) => [
  { arn: Arn ?? arnOf(context, 'resource-groups', `group/${Group}`) },
];

/** Reads of these services are granted on every resource. */
const WRITES: Record<string, Locate> = { ec2, autoscaling, eks, iam, 'resource-groups': resourceGroups };

const ALL_CALLS: Record<string, Locate> = {
  dynamodb: ({ TableName, IndexName }, context) => [
    untagged(arnOf(context, 'dynamodb', `table/${TableName}${IndexName ? `/index/${IndexName}` : ''}`)),
  ],
  states: ({ stateMachineArn, executionArn }) => [untagged(stateMachineArn ?? executionArn ?? '*')],
  events: ({ Entries }, context) =>
    Entries?.map(({ EventBusName = 'default' }) => untagged(arnOf(context, 'events', `event-bus/${EventBusName}`))) ?? [
      untagged(),
    ],
  lambda: ({ FunctionName }, context) => [untagged(arnOf(context, 'lambda', `function:${FunctionName}`))],
  sts: ({ RoleArn, RoleSessionName }) => [untagged(RoleArn, { 'sts:RoleSessionName': RoleSessionName })],
  ssm: ({ Name = '' }, context) => {
    const arn = Name.startsWith('arn:') ? Name : arnOf(context, 'ssm', `parameter/${Name.replace(/^\//, '')}`);
    // AWS's public parameters belong to no account.
    return [untagged(Name.startsWith('/aws/service/') ? arn.replace(context.account.id, '') : arn)];
  },
};

export function targetsOf(
  service: string,
  operation: string,
  isWrite: boolean,
  input: CallInput,
  context: Context,
): Target[] {
  const locate = ALL_CALLS[service] ?? (isWrite ? WRITES[service] : undefined);
  return locate?.(input, context, operation) ?? [untagged()];
}

export const requestTagsOf = ({ TagSpecifications, Tags, tags }: CallInput): Record<string, string> =>
  tagsIn(TagSpecifications?.[0]?.Tags ?? Tags ?? tags);
