import {
  CreateAutoScalingGroupCommand,
  type CreateAutoScalingGroupType,
  DeleteAutoScalingGroupCommand,
  DescribeAutoScalingGroupsCommand,
  DescribeScalingActivitiesCommand,
  SetDesiredCapacityCommand,
  UpdateAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import { fail } from '../aws-error.ts';
import { arnOf, type Context, newUuid } from '../context.ts';
import { type Filtering, matcherOf, select } from '../ec2/filters.ts';
import { nameInArn } from '../iam/entities.ts';
import { AUTO_SCALING_ROLE, ensureServiceLinkedRole, findServiceLinkedRole } from '../iam/service-linked.ts';
import { page } from '../paging.ts';
import { operation, type Service } from '../service.ts';
import type { AutoScalingGroup } from '../state/compute.ts';
import { own, type Wire } from '../state/wire.ts';
import { store } from '../table-index.ts';
import { describeActivity, getGroup, invalid, liveMembersOf, membersOf, terminateMember, wake } from './members.ts';
import { resolveSettings, type Settings } from './settings.ts';
import { readGroup } from './stale-reads.ts';
import { addGroupTags } from './tags.ts';

function launcherArnFor(context: Context, named: string | undefined): string {
  if (!named || nameInArn(named) === AUTO_SCALING_ROLE.name)
    return ensureServiceLinkedRole(context, AUTO_SCALING_ROLE).Arn;
  return findServiceLinkedRole(context, nameInArn(named))
    ? named
    : invalid(`The service-linked role ${named} does not exist.`);
}

export function createGroup(context: Context, input: Wire<CreateAutoScalingGroupType>): AutoScalingGroup {
  const {
    Tags = [],
    LifecycleHookSpecificationList,
    TargetGroupARNs = [],
    LoadBalancerNames = [],
    ...settings
  } = input;
  const name = input.AutoScalingGroupName;
  if (!/^[!-9;-~ ]{1,255}$/.test(name)) invalid('A name has 1 to 255 printable ASCII characters, and no colon.');
  const held = own(context.region.autoScalingGroups, name);
  if (held)
    fail('AlreadyExists', `AutoScalingGroup by this name already exists${held.Status ? ' and is pending delete' : ''}`);
  if (!input.LaunchTemplate && !input.MixedInstancesPolicy)
    invalid('Valid requests must contain LaunchTemplate or MixedInstancesPolicy.');
  if (!input.VPCZoneIdentifier) invalid('At least one Availability Zone or VPC Subnet is required.');
  if (LifecycleHookSpecificationList?.length) invalid('The sandbox takes lifecycle hooks only from PutLifecycleHook.');

  const group = {
    AutoScalingGroupARN: arnOf(
      context,
      'autoscaling',
      `autoScalingGroup:${newUuid(context)}:autoScalingGroupName/${name}`,
    ),
    CreatedTime: context.now,
    DefaultCooldown: 300,
    HealthCheckType: 'EC2',
    HealthCheckGracePeriod: 0,
    TerminationPolicies: ['Default'],
    NewInstancesProtectedFromScaleIn: false,
    AvailabilityZoneDistribution: { CapacityDistributionStrategy: 'balanced-best-effort' },
    CapacityReservationSpecification: { CapacityReservationPreference: 'default' },
    ...resolveSettings(context, settings, {}),
    Tags: addGroupTags(name, [], Tags),
    ServiceLinkedRoleARN: launcherArnFor(context, input.ServiceLinkedRoleARN),
    TargetGroupARNs,
    LoadBalancerNames,
    SuspendedProcesses: [],
    EnabledMetrics: [],
    members: {},
    activities: [],
  } as AutoScalingGroup;
  wake(context, group);
  return store(context.region.autoScalingGroups, name, group);
}

export function updateGroup(context: Context, settings: Settings): undefined {
  const group = getGroup(context, settings.AutoScalingGroupName);
  if (group.Status) invalid(`AutoScalingGroup ${group.AutoScalingGroupName} is pending delete.`);
  Object.assign(group, resolveSettings(context, settings, group));
  wake(context, group);
}

const deleteGroup = operation(DeleteAutoScalingGroupCommand, ({ AutoScalingGroupName, ForceDelete }, context) => {
  const group = getGroup(context, AutoScalingGroupName);
  const live = liveMembersOf(context, group);
  if (!ForceDelete && live.length > 0) {
    fail('ResourceInUse', 'You cannot delete an AutoScalingGroup while there are instances still in the group.');
  }
  if (!ForceDelete && Object.keys(group.members).length > 0) {
    fail(
      'ScalingActivityInProgress',
      'You cannot delete an AutoScalingGroup while there are scaling activities in progress for that group.',
    );
  }
  Object.assign(group, { Status: 'Delete in progress', MinSize: 0, MaxSize: 0, DesiredCapacity: 0 });
  for (const { instance } of membersOf(context, group).filter((one) => one.instance.terminatedAt === undefined))
    terminateMember(context, group, instance, 'call');
  wake(context, group);
  return {};
});

const FILTERS: Filtering<AutoScalingGroup> = {
  tagsOf: (group) => group.Tags,
  fixed: { 'tag-value': (group) => group.Tags.map(({ Value }) => Value) },
};

const describeGroups = operation(DescribeAutoScalingGroupsCommand, (input, context) => {
  const { AutoScalingGroupNames: names = [], Filters, MaxRecords = 50, IncludeInstances = true } = input;
  if (MaxRecords > 100 || names.length > MaxRecords)
    invalid('A call takes at most MaxRecords names, and that is at most 100.');
  const { autoScalingGroups } = context.region;
  const groups =
    names.length > 0
      ? names.flatMap((name) => own(autoScalingGroups, name) ?? []).filter(matcherOf(FILTERS, Filters))
      : select(autoScalingGroups, FILTERS, Filters);
  const { items, next } = page(context, groups, { token: input.NextToken, limit: MaxRecords });
  const AutoScalingGroups = items.map((group) => ({
    ...readGroup(context, group),
    ...(!IncludeInstances && { Instances: undefined }),
  }));
  return { AutoScalingGroups, NextToken: next };
});

const describeActivities = operation(DescribeScalingActivitiesCommand, (input, context) => {
  const { AutoScalingGroupName, ActivityIds, MaxRecords = 100 } = input;
  const all = own(context.region.autoScalingGroups, AutoScalingGroupName)?.activities ?? [];
  const activities = all.filter(({ ActivityId }) => ActivityIds?.includes(ActivityId) ?? true);
  const { items, next } = page(context, activities, { token: input.NextToken, limit: MaxRecords });
  return { Activities: items.map((activity) => describeActivity(context, activity)), NextToken: next };
});

const operations = [
  operation(CreateAutoScalingGroupCommand, (input, context) => {
    createGroup(context, input);
    return {};
  }),
  operation(UpdateAutoScalingGroupCommand, (input, context) => updateGroup(context, input)),
  operation(SetDesiredCapacityCommand, ({ AutoScalingGroupName, DesiredCapacity }, context) =>
    updateGroup(context, { AutoScalingGroupName, DesiredCapacity }),
  ),
  deleteGroup,
  describeGroups,
  describeActivities,
];

export const groups: Service = { name: 'autoscaling', protocol: 'awsQuery', operations };
