import type { AccessEntry } from '../aws/state/clusters.ts';
import { own } from '../aws/state/wire.ts';
import { lookUp } from '../aws/table-index.ts';
import { type Mapping, mappingsOf, NODE_USERNAME, nodeGroups, withoutPath } from './aws-auth.ts';
import type { Kube } from './state.ts';

const namesRole = (arn: string, account: string, roleName: string): boolean =>
  arn.toLowerCase().endsWith(`:iam::${account}:role/${roleName}`.toLowerCase());

const roleNamesOf = ({ principalArn }: AccessEntry): string[] => principalArn.toLowerCase().split('/').slice(-1);

/** How an EKS cluster knows a role, if it does. An access entry takes precedence over aws-auth. */
export function lookUpRole(kube: Kube, account: string, roleName: string): { entry?: AccessEntry; mapping?: Mapping } {
  const { eks, context } = kube;
  const mode = eks?.accessConfig.authenticationMode;
  const role = own(own(context.cloud.accounts, account)?.roles ?? {}, roleName);
  const propagation = context.cloud.timings.accessEntryPropagation * 1000;
  const works = ({ principalArn, roleId, createdAt }: AccessEntry) =>
    namesRole(withoutPath(principalArn), account, roleName) &&
    (roleId === undefined || roleId === role?.RoleId) &&
    createdAt + propagation <= context.now;

  const namesakes = lookUp(eks?.accessEntries ?? {}, 'role', roleNamesOf, roleName.toLowerCase());
  const entry = mode === 'CONFIG_MAP' ? undefined : namesakes.find(works);
  if (entry || mode === 'API') return { entry };
  // A mapping is compared as it is written, so one that keeps the role's path matches nobody.
  return { mapping: mappingsOf(kube).findLast(({ rolearn }) => namesRole(`${rolearn}`, account, roleName)) };
}

export function admitsNode(kube: Kube, roleName: string, isWindows: boolean, isNamedById = false): boolean {
  const { entry, mapping } = lookUpRole(kube, kube.context.account.id, roleName);
  if (entry) return entry.type === (isNamedById ? 'EC2' : isWindows ? 'EC2_WINDOWS' : 'EC2_LINUX');
  const username = isNamedById ? 'system:node:{{SessionName}}' : NODE_USERNAME;
  const groups = nodeGroups(isWindows);
  return mapping?.username === username && groups.every((group) => mapping.groups?.includes(group));
}
