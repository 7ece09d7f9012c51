import {
  AutoScalingClient,
  type AutoScalingGroup,
  paginateDescribeAutoScalingGroups,
} from '@aws-sdk/client-auto-scaling';
import pMap from 'p-map';
import type { Aws } from '../aws/clients.ts';
import { lookUpVersion } from '../aws/discover/references.ts';
import { collect } from '../aws/pages.ts';
import { found } from '../plan/facts.ts';
import { INSTALLATION_TAG } from '../spec/ownership.ts';
import { tagMap } from '../spec/tags.ts';
import { templateOf } from './live-unit.ts';
import type { Scope } from './scope.ts';

/** The ASGs that are tagged for a cluster, whoever made them, without their instances. */
export async function asgsOfCluster(aws: Aws, cluster: string): Promise<AutoScalingGroup[]> {
  const Filters = [{ Name: 'tag-key', Values: [`kubernetes.io/cluster/${cluster}`] }];
  const pages = paginateDescribeAutoScalingGroups(
    { client: aws.client(AutoScalingClient), pageSize: 100 },
    { Filters, IncludeInstances: false },
  );
  return (await collect(pages, (page) => page.AutoScalingGroups)).filter(({ Status }) => !Status);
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
