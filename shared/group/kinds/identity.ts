import { DescribeClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import pMap from 'p-map';
import { describeCluster } from '../../aws/discover/discover.ts';
import { classify, unlessMissing } from '../../aws/errors.ts';
import { removeRoleMapping } from '../../kube/aws-auth.ts';
import { openCluster } from '../../kube/cluster.ts';
import type { AccessPlan, Plan } from '../../plan/types.ts';
import { observeAccessEntry, removeAccessEntry } from '../../resources/access-entry.ts';
import { othersLaunchingWith } from '../../resources/cluster-asgs.ts';
import { instanceProfile, profilesHolding } from '../../resources/instance-profile.ts';
import { findInstances } from '../../resources/instances.ts';
import type { Removal } from '../../resources/lifecycle.ts';
import { removeOwned } from '../../resources/lifecycle.ts';
import { accessChange, accessCreation, accessKind, grantAccess } from '../../resources/node-access.ts';
import { getRole, nodeRole, roleNameIn } from '../../resources/node-role.ts';
import type { Scope } from '../../resources/scope.ts';
import { notVisibleYet } from '../../resources/scope.ts';
import type { PlannedRun } from '../../runs/run.ts';
import { addressOf } from '../../spec/group-id.ts';
import { INSTALLATION_TAG } from '../../spec/ownership.ts';
import type { Tags } from '../../spec/tags.ts';
import { tagMap } from '../../spec/tags.ts';
import type { ResourceRef } from '../../store/group-record.ts';
import type { RoleUser } from '../../store/role-users.ts';
import { addRoleUser, roleUsers } from '../../store/role-users.ts';
import { roleNameOf } from '../inventory.ts';
import type { Kind } from './kind.ts';
import { kindOf } from './kind.ts';

/** A cluster that was made again under the same name has another endpoint, and none of the group's nodes. */
export async function isClusterGone({ aws, cluster }: Scope): Promise<boolean> {
  if (cluster.auth !== 'eks') return false;
  const found = await unlessMissing(aws.client(EKSClient).send(new DescribeClusterCommand({ name: cluster.name })));
  return found?.cluster?.endpoint !== cluster.endpoint;
}

/** A role and its access pass to whichever of the installation's groups uses them last. */
const isTheInstallations = ({ owner }: Scope, tags: Tags = {}): boolean =>
  tags[INSTALLATION_TAG] === owner.installation;

async function otherUsers({ aws, owner }: Scope, roleName: string): Promise<RoleUser[]> {
  return (await roleUsers(aws.host, roleName, owner.groupId)).filter(({ groupId }) => groupId !== owner.groupId);
}

function sharesCluster({ aws, cluster }: Scope, { groupId }: RoleUser): boolean {
  const address = addressOf(groupId);
  return address.region === aws.region && address.cluster === cluster.name;
}

/** Whether any instance runs with one of the profiles, be it nodeyard's or another tool's. */
async function haveInstances({ aws }: Scope, profiles: { Arn?: string }[], cluster?: string): Promise<boolean> {
  if (profiles.length === 0) return false;
  const withProfile = { Name: 'iam-instance-profile.arn', Values: profiles.flatMap(({ Arn }) => Arn ?? []) };
  const inCluster = cluster ? [{ Name: 'tag-key', Values: [`kubernetes.io/cluster/${cluster}`] }] : [];
  return (await findInstances(aws, [withProfile, ...inCluster])).length > 0;
}

const haveOtherAsgs = async (scope: Scope, profiles: { InstanceProfileName?: string }[]): Promise<boolean> =>
  (await othersLaunchingWith(scope, profiles)).length > 0;

async function isProfileInUse(scope: Scope, name: string): Promise<boolean> {
  const profile = await instanceProfile.observe(scope, name);
  if (!profile) return false;
  const roleName = profile.Roles?.[0]?.RoleName;
  return (
    (roleName !== undefined && (await otherUsers(scope, roleName)).length > 0) ||
    (await haveInstances(scope, [profile])) ||
    haveOtherAsgs(scope, [profile])
  );
}

/** Takes a role's nodes' access to the cluster away, unless other nodes still rely on it. */
async function releaseAccess(scope: Scope, { name: roleArn, access, made }: ResourceRef): Promise<Removal> {
  const roleName = roleNameIn(roleArn);
  // A group that has turned managed keeps the role, and EKS relies on the same entry.
  const users = await roleUsers(scope.aws.host, roleName, scope.owner.groupId);
  const isNeeded = (user: RoleUser) =>
    sharesCluster(scope, user) && (user.groupId !== scope.owner.groupId || !user.access);
  if (users.some(isNeeded)) return 'kept';
  const holders = await profilesHolding(scope, roleName);
  if ((await haveInstances(scope, holders, scope.cluster.name)) || (await haveOtherAsgs(scope, holders))) return 'kept';

  if (access?.via === 'aws-auth') {
    if (await isClusterGone(scope)) return 'removed';
    await removeRoleMapping(openCluster(scope.aws, scope.cluster), access).catch((error) => {
      // A run that was never let at aws-auth has written nothing there.
      if (made || classify(error)?.code !== 'ClusterAccessDenied') throw error;
    });
    return 'removed';
  }
  const entry = await observeAccessEntry(scope, roleArn);
  if (!entry) return 'missing';
  if (!isTheInstallations(scope, entry.tags)) return 'kept';
  await removeAccessEntry(scope, roleArn);
  return 'removed';
}

async function releaseRole(scope: Scope, { name }: ResourceRef): Promise<Removal> {
  if ((await otherUsers(scope, name)).length > 0) return 'kept';
  const [live, holders] = await Promise.all([nodeRole.observe(scope, name), profilesHolding(scope, name)]);
  if (!live) return 'missing';
  if (!isTheInstallations(scope, tagMap(live.role.Tags))) return 'kept';

  const profiles = await Promise.all(
    holders.map(({ InstanceProfileName = '' }) => instanceProfile.observe(scope, InstanceProfileName)),
  );
  const isAnothers = profiles.some((profile) => profile && !isTheInstallations(scope, tagMap(profile.Tags)));
  if (isAnothers || (await haveInstances(scope, holders)) || (await haveOtherAsgs(scope, holders))) return 'kept';

  // The entry that EKS makes for a managed group outlives the group.
  const { Arn = '' } = live.role;
  if (scope.cluster.auth === 'eks' && (await observeAccessEntry(scope, Arn))) await removeAccessEntry(scope, Arn);
  for (const profile of profiles) if (profile) await instanceProfile.remove(scope, profile);
  await nodeRole.remove(scope, live);
  return 'removed';
}

/** What the self-managed nodes of another installation or tool need, if they use the role and it has no access entry. */
async function accessOfOthers(scope: Scope, roleName: string): Promise<AccessPlan | undefined> {
  // EKS names the profile of a managed group so, and sees to that group's access itself.
  const holders = (await profilesHolding(scope, roleName)).filter(
    ({ InstanceProfileName = '' }) => !/^eks-[0-9a-f-]{36}$/.test(InstanceProfileName),
  );
  const [asg] = await othersLaunchingWith(scope, holders);
  const roleArn = holders[0]?.Roles?.[0]?.Arn;
  if (!asg || !roleArn || (await observeAccessEntry(scope, roleArn))) return undefined;
  const cluster = await describeCluster(scope.aws, scope.cluster.name);
  const via = cluster?.accessConfig?.authenticationMode === 'API' ? 'access-entry' : 'aws-auth';
  const instances = await findInstances(scope.aws, [
    { Name: 'tag:aws:autoscaling:groupName', Values: [asg.AutoScalingGroupName ?? ''] },
  ]);
  const type = instances.some(({ Platform }) => Platform?.toLowerCase() === 'windows') ? 'EC2_WINDOWS' : 'EC2_LINUX';
  return cluster && { via, roleArn, type };
}

/** When the last managed group of a role goes, EKS takes the role's access along, from self-managed nodes too. */
export async function restoreSharedAccess(
  scope: Scope,
  inventory: ResourceRef[],
  includingOwn: boolean,
): Promise<void> {
  for (const { name } of inventory.filter(({ kind }) => kind === 'node-role')) {
    const users = includingOwn
      ? await roleUsers(scope.aws.host, name, scope.owner.groupId)
      : await otherUsers(scope, name);
    const access =
      users.find((user) => user.access && sharesCluster(scope, user))?.access ?? (await accessOfOthers(scope, name));
    if (access) await grantAccess(scope, access);
  }
}

/** EKS makes an entry for a new managed group only where the role has none, and one from a deleted role admits nobody. */
async function dropStaleEntry({ scope, plan, record }: PlannedRun): Promise<void> {
  const [unit] = plan.units;
  const isSuccessor = record.inventory.units.some(({ leaving }) => leaving);
  if (!isSuccessor || unit?.type !== 'managed' || !plan.role || scope.cluster.auth !== 'eks') return;
  const [entry, role] = await Promise.all([
    observeAccessEntry(scope, unit.input.nodeRole ?? ''),
    getRole(scope, plan.role.input.RoleName ?? ''),
  ]);
  if (!entry?.createdAt) return;
  if (!role?.CreateDate) throw notVisibleYet(`role ${unit.input.nodeRole}`);
  if (entry.createdAt < role.CreateDate) await removeAccessEntry(scope, unit.input.nodeRole ?? '');
}

const ownRoles = kindOf(nodeRole, (plan) => [plan.role]);

export const nodeRoles: Kind = {
  ...ownRoles,
  outlives: ['instance-profile'],
  // A role of the user's is listed too: its last user tidies up after it.
  refsIn: (plan) => [roleNameOf(plan) ?? []].flat().map((name) => ({ kind: 'node-role', name })),
  async converge(run) {
    const roleName = roleNameOf(run.plan);
    if (roleName) await addRoleUser(run.host, roleName, { groupId: run.record.id, access: run.plan.access });
    const outcome = await ownRoles.converge(run);
    await dropStaleEntry(run);
    return outcome;
  },
  remove: releaseRole,
};

export const instanceProfiles: Kind = {
  ...kindOf(instanceProfile, (plan) => [plan.instanceProfile]),
  outlives: ['access-entry', 'aws-auth-mapping'],
  remove: async (scope, { name }) =>
    (await isProfileInUse(scope, name)) ? 'kept' : removeOwned(scope, instanceProfile, name),
};

export const clusterAccess = (['access-entry', 'aws-auth-mapping'] as const).map((kind): Kind => {
  const wantedIn = ({ access }: Plan) => (access && accessKind(access) === kind ? [access] : []);
  return {
    kind,
    refsIn: (plan) => wantedIn(plan).map((access) => ({ kind, name: access.roleArn, access })),
    compare: ({ scope, plan, isNew }) =>
      pMap(wantedIn(plan), (access) =>
        isNew && plan.role ? accessCreation(scope, access) : accessChange(scope, access),
      ),
    async converge({ scope, plan }) {
      for (const access of wantedIn(plan)) await grantAccess(scope, access);
      return undefined;
    },
    remove: releaseAccess,
  };
});
