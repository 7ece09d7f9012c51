import { ownershipTags } from '../spec/ownership.ts';
import { type Tags, tagMap } from '../spec/tags.ts';
import { clusterTagKey } from './cluster.ts';
import { digest } from './digest.ts';
import type { Draft } from './draft.ts';
import { idOf } from './names.ts';

export const TAG_KEY_LIMIT = 128;

const without = (tags: Tags, test: (key: string) => boolean): Tags =>
  Object.fromEntries(Object.entries(tags).filter(([key]) => !test(key)));

/** A label's characters are all legal in a tag, but its key can be longer. */
const asTagKey = (key: string): string =>
  key.length <= TAG_KEY_LIMIT ? key : `${key.slice(0, TAG_KEY_LIMIT - 9)}-${digest(key, 8)}`;

/** For everything that the group owns. Ownership comes first, and nothing of the user's overrides it. */
export function groupTags({ spec, context }: Draft): Tags {
  const ownership = ownershipTags({ installation: context.installation, groupId: idOf(spec) });
  const labels = spec.autoscaler.labelsAsTags ? Object.entries(spec.labels) : [];
  const labelTags = Object.fromEntries(labels.map(([key, value]) => [asTagKey(key), value]));
  return { ...ownership, ...labelTags, ...spec.tags, ...ownership };
}

export function instanceTags(draft: Draft): Tags {
  const { spec, base } = draft;
  const inherited = tagMap(base.TagSpecifications?.find(({ ResourceType }) => ResourceType === 'instance')?.Tags);
  const own = groupTags(draft);
  // EKS tags a managed group's instances for the cluster itself.
  const membership = spec.type === 'self-managed' && { [clusterTagKey(spec)]: 'owned' };
  // An adopted group's template keeps its tags to itself.
  if (spec.adopted) return { ...own, ...membership, ...own };
  return { ...own, Name: `${spec.cluster.name}-${spec.name}`, ...membership, ...inherited, ...own };
}

/** The load balancer controller fails on a node with two security groups tagged for the cluster. */
export const securityGroupTags = (draft: Draft): Tags =>
  without(groupTags(draft), (key) => key.startsWith('kubernetes.io/cluster/'));

/** IAM takes keys that differ only in case for duplicates. */
export function iamTags(draft: Draft): Tags {
  const tags = groupTags(draft);
  const keys = Object.keys(tags);
  return without(tags, (key) => keys.find((other) => other.toLowerCase() === key.toLowerCase()) !== key);
}
