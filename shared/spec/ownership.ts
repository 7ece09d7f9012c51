import { tagMap } from './tags.ts';

/** Stored format: these tags must be recognised by every later release. */
export const INSTALLATION_TAG = 'nodeyard:installation';
export const GROUP_TAG = 'nodeyard:group';

export interface Owner {
  installation: string;
  groupId: string;
}

export const ownershipTags = ({ installation, groupId }: Owner): Record<string, string> => ({
  [INSTALLATION_TAG]: installation,
  [GROUP_TAG]: groupId,
});

export const isOwnedBy = (tags: Record<string, string>, { installation, groupId }: Owner): boolean =>
  tags[INSTALLATION_TAG] === installation && tags[GROUP_TAG] === groupId;

export function byGroupTag<T extends { Tags?: { Key?: string; Value?: string }[] }>(resources: T[]): Map<string, T[]> {
  const byGroup = new Map<string, T[]>();
  for (const resource of resources) {
    const id = tagMap(resource.Tags)[GROUP_TAG] ?? '';
    const own = byGroup.get(id) ?? [];
    byGroup.set(id, own);
    own.push(resource);
  }
  return byGroup;
}
