import {
  AutoScalingClient,
  type AutoScalingGroup,
  type Filter,
  paginateDescribeAutoScalingGroups,
} from '@aws-sdk/client-auto-scaling';
import pMap from 'p-map';
import { cached } from '../aws/cache.ts';
import type { Aws } from '../aws/clients.ts';
import { LIFETIMES } from '../aws/discover/lookup.ts';
import { lookUpVersion } from '../aws/discover/references.ts';
import { collect } from '../aws/pages.ts';
import { found } from '../plan/facts.ts';
import { INSTALLATION_TAG, isOwnedBy } from '../spec/ownership.ts';
import { tagMap } from '../spec/tags.ts';
import { templateOf } from './live-unit.ts';
import type { Scope } from './scope.ts';

/** Without their instances, and without those that are being deleted. */
export async function findAsgs(aws: Aws, Filters?: Filter[]): Promise<AutoScalingGroup[]> {
  const pages = paginateDescribeAutoScalingGroups(
    { client: aws.client(AutoScalingClient), pageSize: 100 },
    { Filters, IncludeInstances: false },
  );
  return (await collect(pages, (page) => page.AutoScalingGroups)).filter(({ Status }) => !Status);
}

/** All of the installation's, with their instances. */
export function ownAsgs(aws: Aws): Promise<AutoScalingGroup[]> {
  const Filters = [{ Name: `tag:${INSTALLATION_TAG}`, Values: [aws.host.settings.installation] }];
  const pages = paginateDescribeAutoScalingGroups(
    { client: aws.client(AutoScalingClient), pageSize: 100 },
    { Filters },
  );
  return collect(pages, (page) => page.AutoScalingGroups);
}

/** The ASGs that are tagged for a cluster, whoever made them. */
export const asgsOfCluster = (aws: Aws, cluster: string): Promise<AutoScalingGroup[]> =>
  findAsgs(aws, [{ Name: 'tag-key', Values: [`kubernetes.io/cluster/${cluster}`] }]);

/** Whether an ASG that is not the group's launches from the template. No filter finds those, so groups share one list. */
export async function isTemplateBorrowed({ aws, owner }: Scope, name: string): Promise<boolean> {
  const asgs = await cached(aws, 'asgs of the region', LIFETIMES.changing, () => findAsgs(aws));
  return asgs.some((asg) => templateOf(asg)?.LaunchTemplateName === name && !isOwnedBy(tagMap(asg.Tags), owner));
}

export const profileNameIn = (
  data: { IamInstanceProfile?: { Arn?: string; Name?: string } } = {},
): string | undefined => (data.IamInstanceProfile?.Arn ?? data.IamInstanceProfile?.Name)?.split('/').at(-1);

/**
 * The cluster's ASGs that launch with one of the profiles and are not the installation's. The table knows nothing of them, and
 * one that is empty just now has no instance to show for it.
 */
export async function othersLaunchingWith(
  { aws, cluster, owner }: Scope,
  profiles: { InstanceProfileName?: string }[],
): Promise<AutoScalingGroup[]> {
  if (profiles.length === 0) return [];
  const others = (await asgsOfCluster(aws, cluster.name)).filter(
    ({ Tags }) => tagMap(Tags)[INSTALLATION_TAG] !== owner.installation,
  );
  const isUser = async (asg: AutoScalingGroup) => {
    const { LaunchTemplateId: id, Version = '$Default' } = templateOf(asg) ?? {};
    const name = id && profileNameIn(found(await lookUpVersion(aws, { id }, Version))?.LaunchTemplateData);
    return profiles.some(({ InstanceProfileName }) => InstanceProfileName === name) ? [asg] : [];
  };
  return (await pMap(others, isUser, { concurrency: 8 })).flat();
}
