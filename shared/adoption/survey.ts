import { AutoScalingClient, paginateDescribeAutoScalingGroups } from '@aws-sdk/client-auto-scaling';
import { EC2Client, type Instance, paginateDescribeLaunchTemplates } from '@aws-sdk/client-ec2';
import { EKSClient, paginateListNodegroups } from '@aws-sdk/client-eks';
import pMap from 'p-map';
import type { Aws } from '../aws/clients.ts';
import { describeCluster } from '../aws/discover/discover.ts';
import { lookUpZones } from '../aws/discover/network.ts';
import { classify, unlessFailed, unlessMissing } from '../aws/errors.ts';
import { collect } from '../aws/pages.ts';
import { openCluster } from '../kube/cluster.ts';
import { listNodes } from '../kube/nodes.ts';
import { digest } from '../plan/digest.ts';

import { found } from '../plan/facts.ts';
import { findInstances } from '../resources/instances.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { asgNameOf, describeNodegroup, managedUnitOf, selfManagedUnitOf } from '../resources/live-unit.ts';
import type { OldOwner } from '../spec/api-adoption.ts';
import { Failure, Refusal } from '../spec/errors.ts';
import { groupId } from '../spec/group-id.ts';
import { problem } from '../spec/problem.ts';
import type { Tags } from '../spec/tags.ts';
import { tagMap } from '../spec/tags.ts';
import type { ClusterAddress } from './identify.ts';
import { asGroupName, formerName, groupNameOf, isOfEks, nodePoolIn, ownZoneOf, templateNameOf } from './identify.ts';

/** A group as it runs. Only one that nodeyard made has several units. */
export interface RunningGroup {
  id: string;
  name: string;
  /** The newest of each key. */
  units: [LiveUnit, ...LiveUnit[]];
  /** Those that an unfinished replacement has left. */
  superseded: LiveUnit[];
}

/** What runs in a cluster, whoever made it. */
export interface Survey {
  place: ClusterAddress;
  /** In order of name. */
  groups: RunningGroup[];
  /** Instances that are in no group, because a controller launches them one by one. */
  pools: { owner: OldOwner; nodes: number }[];
  /** By name, the tags of each template, and how many of the region's ASGs and the cluster's managed groups use it. */
  templates: Map<string | undefined, { tags: Tags; users: number }>;
  instances: Map<string | undefined, Instance>;
}

const AT_ONCE = { concurrency: 16 };

async function listNodegroups(aws: Aws, clusterName: string): Promise<string[]> {
  const pages = paginateListNodegroups({ client: aws.client(EKSClient), pageSize: 100 }, { clusterName });
  try {
    return (await unlessMissing(collect(pages, (page) => page.nodegroups))) ?? [];
  } catch (error) {
    if (error instanceof Failure || classify(error)?.name !== 'Denied' || !aws.host.settings.memberRole) throw error;
    const message = `The member role of account ${aws.account} does not allow adoption. Update its stack from deploy/member-account.yml, with AllowAdoption=true.`;
    throw new Refusal('denied', [problem('AdoptionNotAllowed', '', message)]);
  }
}

/** A node needs no tag to join, so the cluster is asked too. */
async function registeredIn(aws: Aws, name: string): Promise<(string | undefined)[]> {
  const { endpoint, certificateAuthority } = (await describeCluster(aws, name)) ?? {};
  if (!endpoint) return [];
  const cluster = openCluster(aws, {
    name,
    endpoint,
    certificateAuthority: certificateAuthority?.data ?? '',
    auth: 'eks',
  });
  const nodes = await unlessFailed(listNodes(cluster, '!eks.amazonaws.com/nodegroup'));
  return nodes?.map(({ instanceId }) => instanceId) ?? [];
}

const createdAt = ({ nodegroup, asg }: LiveUnit): number => (nodegroup?.createdAt ?? asg?.CreatedTime)?.getTime() ?? 0;

function groupOf(
  place: ClusterAddress,
  name: string,
  named: LiveUnit[],
  zoneIds: Map<string | undefined, string | undefined>,
): RunningGroup {
  const id = groupId({ ...place, name });
  const keyed = named
    .map((unit) => ({ ...unit, key: zoneIds.get(ownZoneOf(id, unit)) ?? 'all' }))
    .sort((a, b) => createdAt(b) - createdAt(a));
  const [newest, ...others] = keyed;
  const units: RunningGroup['units'] = [newest as LiveUnit];
  for (const unit of others) {
    const isSibling = units.every(
      ({ type, key }) => type === unit.type && key !== unit.key && key !== 'all' && unit.key !== 'all',
    );
    if (isSibling) units.push(unit);
  }
  units.sort((a, b) => a.name.localeCompare(b.name));
  return { id, name, units, superseded: others.filter((unit) => !units.includes(unit)) };
}

/** nodeyard's own groups keep their names. Of others that would have one name, the later gets a hash of its own after it. */
function named(place: ClusterAddress, units: LiveUnit[]): Map<string, LiveUnit[]> {
  const byName = new Map<string, LiveUnit[]>();
  for (const unit of units) {
    const name = formerName(place, unit);
    if (name) byName.set(name, [...(byName.get(name) ?? []), unit]);
  }
  for (const unit of units.filter((one) => !formerName(place, one))) {
    const name = groupNameOf(place, unit);
    byName.set(byName.has(name) ? asGroupName(`${name}-${digest([unit.type, unit.name], 8)}`) : name, [unit]);
  }
  return byName;
}

function poolsAmong(instances: Instance[], cluster: string): Survey['pools'] {
  const pools = new Map<string, Survey['pools'][number]>();
  for (const tags of instances.map(({ Tags }) => tagMap(Tags))) {
    const owner = nodePoolIn(tags);
    const isHere = `kubernetes.io/cluster/${cluster}` in tags || tags['eks:eks-cluster-name'] === cluster;
    if (!owner || !isHere || 'aws:autoscaling:groupName' in tags) continue;
    const key = JSON.stringify(owner);
    pools.set(key, { owner, nodes: (pools.get(key)?.nodes ?? 0) + 1 });
  }
  return [...pools.values()];
}

/** Finds a cluster's managed groups and its nodes' ASGs. It only reads. */
export async function surveyCluster(aws: Aws, cluster: string): Promise<Survey> {
  const place = { account: aws.account, region: aws.region, cluster };
  const clusterTag = `kubernetes.io/cluster/${cluster}`;
  const names = await listNodegroups(aws, cluster);
  const [described, asgs, templates, instances, registered, zones] = await Promise.all([
    pMap(names, (name) => describeNodegroup(aws, cluster, name), AT_ONCE),
    collect(
      paginateDescribeAutoScalingGroups({ client: aws.client(AutoScalingClient), pageSize: 100 }, {}),
      (page) => page.AutoScalingGroups,
    ),
    collect(paginateDescribeLaunchTemplates({ client: aws.client(EC2Client) }, {}), (page) => page.LaunchTemplates),
    findInstances(aws, [{ Name: 'tag-key', Values: [clusterTag, 'eks:eks-cluster-name'] }]),
    registeredIn(aws, cluster),
    lookUpZones(aws),
  ]);
  const asgsByName = new Map(asgs.map((asg) => [asg.AutoScalingGroupName, asg]));
  const managed = described.flatMap((nodegroup) =>
    nodegroup ? managedUnitOf('all', nodegroup, asgsByName.get(asgNameOf(nodegroup))) : [],
  );
  const plain = asgs.filter((asg) => !isOfEks(asg)).map((asg) => selfManagedUnitOf('all', asg));
  const nodes = new Set([
    ...registered,
    ...instances.filter(({ Tags }) => clusterTag in tagMap(Tags)).map(({ InstanceId }) => InstanceId),
  ]);
  const isMember = (unit: LiveUnit) =>
    clusterTag in unit.tags || unit.instances.some(({ InstanceId }) => nodes.has(InstanceId));

  const byName = named(
    place,
    [...managed, ...plain.filter(isMember)].filter(({ deleting }) => !deleting),
  );
  const zoneIds = new Map(found(zones)?.map(({ ZoneName, ZoneId }) => [ZoneName, ZoneId]));
  const used = [...managed, ...plain].map(templateNameOf);
  return {
    place,
    groups: [...byName]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, units]) => groupOf(place, name, units, zoneIds)),
    pools: poolsAmong(instances, cluster),
    templates: new Map(
      templates.map(({ LaunchTemplateName: name, Tags }) => [
        name,
        { tags: tagMap(Tags), users: used.filter((other) => other === name).length },
      ]),
    ),
    instances: new Map(instances.map((instance) => [instance.InstanceId, instance])),
  };
}
