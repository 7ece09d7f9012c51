import { DescribeLaunchTemplatesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { EKSClient, TagResourceCommand, UntagResourceCommand } from '@aws-sdk/client-eks';
import {
  IAMClient,
  TagInstanceProfileCommand,
  TagRoleCommand,
  UntagInstanceProfileCommand,
  UntagRoleCommand,
} from '@aws-sdk/client-iam';
import {
  GetGroupCommand,
  GetTagsCommand,
  ResourceGroupsClient,
  TagCommand,
  UntagCommand,
} from '@aws-sdk/client-resource-groups';
import { unlessMissing } from '../aws/errors.ts';
import type { ResourceKind } from '../spec/change.ts';
import { isOwnedBy, ownershipTags } from '../spec/ownership.ts';
import type { Tags } from '../spec/tags.ts';
import { tagList, tagMap } from '../spec/tags.ts';
import { observeAccessEntry } from './access-entry.ts';
import { retagEc2 } from './ec2-tags.ts';
import { instanceProfile } from './instance-profile.ts';
import { keyPair } from './key-pair.ts';
import { getRole } from './node-role.ts';
import { placementGroup } from './placement-group.ts';
import type { Scope } from './scope.ts';
import { securityGroup } from './security-group.ts';

/** A resource whose ownership tags can be set and taken off. */
export interface Tagged {
  tags: Tags;
  tag(tags: Tags): Promise<unknown>;
  untag(keys: string[]): Promise<unknown>;
}

const inEc2 = (scope: Scope, id: string | undefined, list: Parameters<typeof tagMap>[0]): Tagged | undefined =>
  id === undefined
    ? undefined
    : {
        tags: tagMap(list),
        tag: (set) => retagEc2(scope, [id], { set, remove: [] }),
        untag: (remove) => retagEc2(scope, [id], { set: {}, remove }),
      };

export const inEks = ({ aws }: Scope, resourceArn: string | undefined, tags: Tags = {}): Tagged => ({
  tags,
  tag: (set) => aws.client(EKSClient).send(new TagResourceCommand({ resourceArn, tags: set })),
  untag: (tagKeys) => aws.client(EKSClient).send(new UntagResourceCommand({ resourceArn, tagKeys })),
});

const FINDERS: Partial<Record<ResourceKind, (scope: Scope, name: string) => Promise<Tagged | undefined>>> = {
  async 'launch-template'(scope, name) {
    const describe = new DescribeLaunchTemplatesCommand({ LaunchTemplateNames: [name] });
    const live = (await unlessMissing(scope.aws.client(EC2Client).send(describe)))?.LaunchTemplates?.[0];
    return inEc2(scope, live?.LaunchTemplateId, live?.Tags);
  },
  'security-group': (scope, name) =>
    securityGroup.observe(scope, name).then((live) => inEc2(scope, live?.GroupId, live?.Tags)),
  'placement-group': (scope, name) =>
    placementGroup.observe(scope, name).then((live) => inEc2(scope, live?.GroupId, live?.Tags)),
  'key-pair': (scope, name) => keyPair.observe(scope, name).then((live) => inEc2(scope, live?.KeyPairId, live?.Tags)),
  'access-entry': (scope, arn) =>
    observeAccessEntry(scope, arn).then((live) => live && inEks(scope, live.accessEntryArn, live.tags)),
  async 'node-role'(scope, RoleName) {
    const iam = scope.aws.client(IAMClient);
    const live = await getRole(scope, RoleName);
    return (
      live && {
        tags: tagMap(live.Tags),
        tag: (set) => iam.send(new TagRoleCommand({ RoleName, Tags: tagList(set) })),
        untag: (TagKeys) => iam.send(new UntagRoleCommand({ RoleName, TagKeys })),
      }
    );
  },
  async 'instance-profile'(scope, InstanceProfileName) {
    const iam = scope.aws.client(IAMClient);
    const live = await instanceProfile.observe(scope, InstanceProfileName);
    return (
      live && {
        tags: tagMap(live.Tags),
        tag: (set) => iam.send(new TagInstanceProfileCommand({ InstanceProfileName, Tags: tagList(set) })),
        untag: (TagKeys) => iam.send(new UntagInstanceProfileCommand({ InstanceProfileName, TagKeys })),
      }
    );
  },
  async 'resource-group'({ aws }, Group) {
    const client = aws.client(ResourceGroupsClient);
    const Arn = (await unlessMissing(client.send(new GetGroupCommand({ Group }))))?.Group?.GroupArn;
    if (!Arn) return undefined;
    return {
      tags: (await client.send(new GetTagsCommand({ Arn }))).Tags ?? {},
      tag: (set) => client.send(new TagCommand({ Arn, Tags: set })),
      untag: (Keys) => client.send(new UntagCommand({ Arn, Keys })),
    };
  },
};

export const findTagged = async (
  scope: Scope,
  { kind, name }: { kind: ResourceKind; name: string },
): Promise<Tagged | undefined> => FINDERS[kind]?.(scope, name);

/** Takes the ownership tags off what is the group's. */
export async function disown({ owner }: Scope, resource: Tagged | undefined): Promise<void> {
  if (resource && isOwnedBy(resource.tags, owner)) await resource.untag(Object.keys(ownershipTags(owner)));
}
