import {
  DescribeKeyPairsCommand,
  DescribePlacementGroupsCommand,
  EC2Client,
  paginateDescribeLaunchTemplates,
  paginateDescribeSecurityGroups,
} from '@aws-sdk/client-ec2';
import { IAMClient, paginateListRoles } from '@aws-sdk/client-iam';
import type { Aws } from '../aws/clients.ts';
import { collect } from '../aws/pages.ts';
import { ownAsgs } from '../resources/cluster-asgs.ts';
import { getRole } from '../resources/node-role.ts';
import type { ResourceKind } from '../spec/change.ts';
import { addressOf } from '../spec/group-id.ts';
import { GROUP_TAG, INSTALLATION_TAG } from '../spec/ownership.ts';
import { type Tags, tagMap } from '../spec/tags.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { getGroup } from '../store/groups.ts';
import { roleUsers } from '../store/role-users.ts';

export interface Owned {
  kind: ResourceKind;
  name: string;
  groupId: string;
}

const owned = (kind: ResourceKind, name: string | undefined, tags: Tags): Owned => ({
  kind,
  name: name ?? '',
  groupId: tags[GROUP_TAG] ?? '',
});

async function taggedResources(aws: Aws): Promise<Owned[]> {
  const ec2 = { client: aws.client(EC2Client) };
  const Filters = [{ Name: `tag:${INSTALLATION_TAG}`, Values: [aws.host.settings.installation] }];
  const [asgs, templates, securityGroups, { PlacementGroups = [] }, { KeyPairs = [] }] = await Promise.all([
    ownAsgs(aws),
    collect(paginateDescribeLaunchTemplates(ec2, { Filters }), (page) => page.LaunchTemplates),
    collect(paginateDescribeSecurityGroups(ec2, { Filters }), (page) => page.SecurityGroups),
    ec2.client.send(new DescribePlacementGroupsCommand({ Filters })),
    ec2.client.send(new DescribeKeyPairsCommand({ Filters })),
  ]);
  const ofEks = (tags: Tags) => tags['eks:nodegroup-name'];
  return [
    ...asgs.map(({ AutoScalingGroupName, Tags }) => {
      const tags = tagMap(Tags);
      return ofEks(tags)
        ? owned('managed-node-group', ofEks(tags), tags)
        : owned('auto-scaling-group', AutoScalingGroupName, tags);
    }),
    // EKS's own copy of a template goes with its group.
    ...templates.flatMap(({ LaunchTemplateName, Tags }) =>
      ofEks(tagMap(Tags)) ? [] : [owned('launch-template', LaunchTemplateName, tagMap(Tags))],
    ),
    ...securityGroups.map(({ GroupName, Tags }) => owned('security-group', GroupName, tagMap(Tags))),
    ...PlacementGroups.map(({ GroupName, Tags }) => owned('placement-group', GroupName, tagMap(Tags))),
    ...KeyPairs.map(({ KeyName, Tags }) => owned('key-pair', KeyName, tagMap(Tags))),
  ];
}

/** IAM cannot filter by tag, so only the roles that no known group claims are read. */
async function unclaimedRoles(aws: Aws, groups: GroupRecord[]): Promise<Owned[]> {
  const claimed = new Set(groups.flatMap(({ inventory }) => inventory.resources.map(({ name }) => name)));
  const pages = paginateListRoles({ client: aws.client(IAMClient) }, { PathPrefix: '/nodeyard/' });
  const found: Owned[] = [];
  for (const { RoleName = '' } of await collect(pages, (page) => page.Roles)) {
    const tags = tagMap(claimed.has(RoleName) ? [] : (await getRole({ aws }, RoleName))?.Tags);
    const role = owned('node-role', RoleName, tags);
    const isHere =
      tags[INSTALLATION_TAG] === aws.host.settings.installation && addressOf(role.groupId).region === aws.region;
    if (isHere && (await roleUsers(aws.host, RoleName, role.groupId)).length === 0) found.push(role);
  }
  return found;
}

const claims = (record: GroupRecord | undefined, { name }: Owned): boolean =>
  Boolean(record?.owner) ||
  [...(record?.inventory.resources ?? []), ...(record?.inventory.units ?? [])].some((ref) => ref.name === name);

/** The installation's resources in one account and region that no group claims. They are reported, never removed. */
export async function findOrphans(aws: Aws, groups: GroupRecord[]): Promise<Owned[]> {
  const byId = new Map(groups.map((record) => [record.id, record]));
  const found = (await Promise.all([taggedResources(aws), unclaimedRoles(aws, groups)])).flat();
  const orphans: Owned[] = [];
  for (const suspect of found.filter((resource) => !claims(byId.get(resource.groupId), resource))) {
    // The list came from an index, which lags.
    if (!claims(await getGroup(aws.host, suspect.groupId), suspect)) orphans.push(suspect);
  }
  return orphans;
}
