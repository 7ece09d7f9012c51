import { ListStackResourcesCommand, type StackResource, StackResource$ } from '@aws-sdk/client-cloudformation';
import { isStated } from './assume.ts';
import { fail } from './aws-error.ts';
import type { Context } from './context.ts';
import { extension } from './context.ts';
import { page } from './paging.ts';
import { tagsIn } from './policy/targets.ts';
import { operation, type Service } from './service.ts';
import type { Having, Table } from './state/wire.ts';
import { own } from './state/wire.ts';
import { facts } from './world/facts.ts';

type Held = Having<Partial<StackResource>, 'StackName' | 'LogicalResourceId' | 'ResourceType'>;

const statedIn = ({ region }: Context): Table<Held> => extension(region, 'stack-resources', () => ({}));

/** Until a world states any, the stack that a group's tags name is taken to hold it. eksctl names its stacks itself. */
function assumedIn({ region }: Context): Held[] {
  const held = (tags: Table<string>, ResourceType: string, PhysicalResourceId: string): Held[] => {
    const [cluster, group] = ['cluster-name', 'nodegroup-name'].map((key) => own(tags, `alpha.eksctl.io/${key}`));
    const StackName = own(tags, 'aws:cloudformation:stack-name') ?? (group && `eksctl-${cluster}-nodegroup-${group}`);
    return StackName ? [{ StackName, LogicalResourceId: 'NodeGroup', ResourceType, PhysicalResourceId }] : [];
  };
  return [
    ...Object.values(region.autoScalingGroups).flatMap(({ Tags, AutoScalingGroupName }) =>
      held(tagsIn(Tags), 'AWS::AutoScaling::AutoScalingGroup', AutoScalingGroupName),
    ),
    ...Object.values(region.clusters)
      .flatMap(({ nodegroups }) => Object.values(nodegroups))
      .flatMap(({ tags, clusterName, nodegroupName }) =>
        held(tags, 'AWS::EKS::Nodegroup', `${clusterName}/${nodegroupName}`),
      ),
  ];
}

const listResources = operation(ListStackResourcesCommand, ({ StackName, NextToken }, context) => {
  const all = isStated(context, 'StackResources') ? Object.values(statedIn(context)) : assumedIn(context);
  const resources = all.filter((resource) => resource.StackName === StackName);
  if (resources.length === 0) fail('ValidationError', `Stack with id ${StackName} does not exist`);
  const { items, next } = page(context, resources, { token: NextToken, limit: 100 });
  const StackResourceSummaries = items.map((resource) => ({
    ResourceStatus: 'CREATE_COMPLETE' as const,
    LastUpdatedTimestamp: context.now,
    ...resource,
  }));
  return { StackResourceSummaries, NextToken: next };
});

const stateResources = facts<Held>(
  StackResource$,
  ['StackName', 'LogicalResourceId', 'ResourceType'],
  (context, resource) => {
    statedIn(context)[`${resource.StackName} ${resource.LogicalResourceId}`] = resource;
  },
);

/** Only what a stack holds. Nothing is made or deleted through one. */
export const stacks: Service = {
  name: 'cloudformation',
  protocol: 'awsQuery',
  operations: [listResources],
  world: { StackResources: stateResources },
};
