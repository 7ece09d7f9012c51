import type { Host } from '../aws/host.ts';
import type { AccessPlan } from '../plan/types.ts';
import { addressOf } from '../spec/group-id.ts';
import { deleteItem, type ItemKey, queryItems, updateItem } from './items.ts';

/** A group whose nodes use an IAM role. A role and its access to a cluster stay until their last user goes. */
export interface RoleUser {
  groupId: string;
  /** Set for self-managed nodes, which the pipeline lets in itself. */
  access?: AccessPlan;
}

const keyOf = (groupId: string, roleName: string): ItemKey => ({
  pk: `role#${addressOf(groupId).account}#${roleName}`,
  sk: groupId,
});

export async function addRoleUser(host: Host, roleName: string, user: RoleUser): Promise<void> {
  await updateItem<RoleUser>(host, keyOf(user.groupId, roleName), () => user);
}

export const removeRoleUser = (host: Host, roleName: string, groupId: string): Promise<unknown> =>
  deleteItem(host, keyOf(groupId, roleName));

/** The role's users in the account of `groupId`, that group too. */
export const roleUsers = (host: Host, roleName: string, groupId: string): Promise<RoleUser[]> =>
  queryItems(host, keyOf(groupId, roleName).pk);
