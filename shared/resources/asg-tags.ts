import {
  AutoScalingClient,
  type AutoScalingGroup,
  CreateOrUpdateTagsCommand,
  DeleteTagsCommand,
  type Tag,
} from '@aws-sdk/client-auto-scaling';
import { ownershipTags } from '../spec/ownership.ts';
import { tagList, tagMap } from '../spec/tags.ts';
import { batches, diffTags, type TagChange } from './diff.ts';
import type { Scope } from './scope.ts';

const TAGS_PER_CALL = 25;

export const diffAsgTags = (scope: Scope, asg: AutoScalingGroup, wanted: Tag[] = [], path = 'Tags'): TagChange =>
  diffTags(scope, tagMap(asg.Tags), tagMap(wanted), path);

/** The group as if every tag were wrong, for a read that may be older than the last change. */
export const withTagsInDoubt = ({ withdrawn }: Scope, asg: AutoScalingGroup): AutoScalingGroup => ({
  ...asg,
  Tags: [...withdrawn].flatMap((declared) =>
    declared.startsWith('tag ') ? { Key: declared.slice('tag '.length) } : [],
  ),
});

export async function retagAsg(scope: Scope, asg: AutoScalingGroup, wanted: Tag[] = []): Promise<void> {
  const client = scope.aws.client(AutoScalingClient);
  const resource = { ResourceId: asg.AutoScalingGroupName, ResourceType: 'auto-scaling-group' };
  const { set, remove } = diffAsgTags(scope, asg, wanted);
  for (const keys of batches(remove, TAGS_PER_CALL)) {
    await client.send(new DeleteTagsCommand({ Tags: keys.map((Key) => ({ ...resource, Key })) }));
  }
  const changed = wanted.filter(({ Key = '' }) => Object.hasOwn(set, Key));
  for (const tags of batches(changed, TAGS_PER_CALL)) {
    await client.send(new CreateOrUpdateTagsCommand({ Tags: tags.map((tag) => ({ ...tag, ...resource })) }));
  }
}

/** The member role may not touch the ASG that EKS has made until it has these. */
export async function tagAsOwned(scope: Scope, asg: AutoScalingGroup): Promise<void> {
  const wanted = tagList(ownershipTags(scope.owner)).map((tag) => ({ ...tag, PropagateAtLaunch: true }));
  await retagAsg({ ...scope, withdrawn: new Set() }, asg, wanted);
}
