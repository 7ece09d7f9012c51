import { ensureRoleMapping, hasRoleMapping, unlessClosed } from '../kube/aws-auth.ts';
import { openCluster } from '../kube/cluster.ts';
import type { AccessPlan } from '../plan/types.ts';
import type { Change, ResourceKind } from '../spec/change.ts';
import { accessEntryAction, accessEntryInput, convergeAccessEntry } from './access-entry.ts';
import type { Scope } from './scope.ts';

export const accessKind = ({ via }: AccessPlan): ResourceKind =>
  via === 'access-entry' ? 'access-entry' : 'aws-auth-mapping';

export function accessCreation(scope: Scope, access: AccessPlan): Change {
  const { via, precaution: _, ...mapping } = access;
  const input = via === 'access-entry' ? { ...accessEntryInput(scope, access) } : mapping;
  return { kind: accessKind(access), name: access.roleArn, action: 'create', input };
}

async function actionFor(scope: Scope, access: AccessPlan): Promise<Change['action']> {
  if (access.via === 'access-entry') return (await accessEntryAction(scope, access)).action;
  const isMapped = await unlessClosed(access, hasRoleMapping(openCluster(scope.aws, scope.cluster), access));
  return isMapped === false ? 'create' : 'none';
}

export async function accessChange(scope: Scope, access: AccessPlan): Promise<Change> {
  const action = await actionFor(scope, access);
  const { input, ...subject } = accessCreation(scope, access);
  return { ...subject, action, input: action === 'none' ? undefined : input };
}

/** Lets the nodes of a role into the cluster. */
export async function grantAccess(scope: Scope, access: AccessPlan): Promise<void> {
  if (access.via === 'access-entry') await convergeAccessEntry(scope, access);
  else await unlessClosed(access, ensureRoleMapping(openCluster(scope.aws, scope.cluster), access));
}
