import type { Tags } from './targets.ts';

export interface TemplateReference {
  LaunchTemplateId?: string;
  LaunchTemplateName?: string;
  Version?: string;
}

type TagList = { Key?: string; Value?: string; ResourceId?: string }[];

/** The members of a call's input on which IAM's questions depend. */
export type CallInput = Partial<
  Record<
    | 'AutoScalingGroupName'
    | 'Arn'
    | 'FunctionName'
    | 'Group'
    | 'GroupId'
    | 'GroupName'
    | 'IndexName'
    | 'InstanceId'
    | 'InstanceProfileName'
    | 'KeyName'
    | 'KeyPairId'
    | 'LaunchTemplateId'
    | 'LaunchTemplateName'
    | 'Name'
    | 'NetworkInterfaceId'
    | 'Path'
    | 'PermissionsBoundary'
    | 'RoleArn'
    | 'RoleName'
    | 'RoleSessionName'
    | 'ServiceLinkedRoleARN'
    | 'SourceCapacityReservationId'
    | 'SourceIdentity'
    | 'TableName'
    | 'VpcId'
    | 'clusterName'
    | 'executionArn'
    | 'nodeRole'
    | 'nodegroupName'
    | 'principalArn'
    | 'resourceArn'
    | 'stateMachineArn'
    | 'type',
    string
  >
> & {
  InstanceIds?: string[];
  Entries?: { EventBusName?: string }[];
  LaunchTemplate?: TemplateReference;
  LifecycleHookSpecificationList?: { RoleARN?: string }[];
  MixedInstancesPolicy?: { LaunchTemplate?: { LaunchTemplateSpecification?: TemplateReference } };
  Resources?: string[];
  TagSpecifications?: { Tags?: TagList }[];
  Tags?: TagList | Tags;
  WithDecryption?: boolean;
  launchTemplate?: { id?: string; name?: string; version?: string };
  tags?: Tags;
};
