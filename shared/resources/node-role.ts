import {
  AttachRolePolicyCommand,
  CreateRoleCommand,
  DeleteRoleCommand,
  DeleteRolePermissionsBoundaryCommand,
  DeleteRolePolicyCommand,
  DetachRolePolicyCommand,
  GetRoleCommand,
  GetRolePolicyCommand,
  IAMClient,
  PutRolePermissionsBoundaryCommand,
  PutRolePolicyCommand,
  paginateListAttachedRolePolicies,
  paginateListRolePolicies,
  type Role,
  TagRoleCommand,
  UntagRoleCommand,
} from '@aws-sdk/client-iam';
import { isNotFound, unlessMissing } from '../aws/errors.ts';
import { collect } from '../aws/pages.ts';
import type { RolePlan } from '../plan/types.ts';
import { tagList, tagMap } from '../spec/tags.ts';
import { diffAll, diffSets, diffTags, setFields } from './diff.ts';
import type { Lifecycle } from './lifecycle.ts';
import { notVisibleYet, type Scope, wasWithdrawn } from './scope.ts';

export interface LiveRole {
  role: Partial<Role>;
  policyArns: string[];
  inlinePolicies: Record<string, string>;
}

export async function getRole({ aws }: Pick<Scope, 'aws'>, RoleName: string): Promise<Role | undefined> {
  return (await unlessMissing(aws.client(IAMClient).send(new GetRoleCommand({ RoleName }))))?.Role;
}

/**
 * For some seconds, IAM may answer that what it has just made does not exist. A managed policy that does not exist has
 * the same code, and stays an error: the pipeline makes none.
 */
export async function onceVisible<T>(what: string, call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    const isEarly = isNotFound(error) && !/:policy\//.test((error as Error).message);
    throw isEarly ? notVisibleYet(what) : error;
  }
}

export const roleNameIn = (arn: string): string => arn.slice(arn.lastIndexOf('/') + 1);

async function readInlinePolicies(client: IAMClient, RoleName: string): Promise<Record<string, string>> {
  const names = await collect(paginateListRolePolicies({ client }, { RoleName }), (page) => page.PolicyNames);
  const read = async (PolicyName: string) => {
    const { PolicyDocument = '' } = await client.send(new GetRolePolicyCommand({ RoleName, PolicyName }));
    return [PolicyName, decodeURIComponent(PolicyDocument)];
  };
  return Object.fromEntries(await Promise.all(names.map(read)));
}

function differences(scope: Scope, live: LiveRole, { input, policyArns, inlinePolicies }: RolePlan) {
  const isWithdrawn = (policy: string) => wasWithdrawn(scope, `policy ${policy}`);
  const parsed = (policies: Record<string, string>, name: string): unknown => JSON.parse(policies[name] ?? 'null');
  const names = Object.keys(inlinePolicies);
  return {
    managed: diffSets(live.policyArns, policyArns, isWithdrawn),
    inline: {
      add: names.filter((name) => diffAll(parsed(live.inlinePolicies, name), parsed(inlinePolicies, name)).length > 0),
      remove: diffSets(Object.keys(live.inlinePolicies), names, isWithdrawn).remove,
    },
    boundary: diffAll(live.role.PermissionsBoundary?.PermissionsBoundaryArn, input.PermissionsBoundary, 'Boundary'),
    tags: diffTags(scope, tagMap(live.role.Tags), tagMap(input.Tags)),
  };
}

async function dropPolicies(iam: IAMClient, RoleName: string | undefined, arns: string[], names: string[]) {
  for (const PolicyArn of arns) await unlessMissing(iam.send(new DetachRolePolicyCommand({ RoleName, PolicyArn })));
  for (const PolicyName of names) await unlessMissing(iam.send(new DeleteRolePolicyCommand({ RoleName, PolicyName })));
}

async function updateRole(scope: Scope, live: LiveRole, wanted: RolePlan): Promise<void> {
  const iam = scope.aws.client(IAMClient);
  const { RoleName, PermissionsBoundary } = wanted.input;
  const { managed, inline, boundary, tags } = differences(scope, live, wanted);

  if (boundary.length > 0) {
    await (PermissionsBoundary
      ? iam.send(new PutRolePermissionsBoundaryCommand({ RoleName, PermissionsBoundary }))
      : unlessMissing(iam.send(new DeleteRolePermissionsBoundaryCommand({ RoleName }))));
  }
  for (const PolicyArn of managed.add) await iam.send(new AttachRolePolicyCommand({ RoleName, PolicyArn }));
  for (const PolicyName of inline.add) {
    const PolicyDocument = wanted.inlinePolicies[PolicyName];
    await iam.send(new PutRolePolicyCommand({ RoleName, PolicyName, PolicyDocument }));
  }
  await dropPolicies(iam, RoleName, managed.remove, inline.remove);
  if (tags.remove.length > 0) await iam.send(new UntagRoleCommand({ RoleName, TagKeys: tags.remove }));
  if (Object.keys(tags.set).length > 0) await iam.send(new TagRoleCommand({ RoleName, Tags: tagList(tags.set) }));
}

export const nodeRole: Lifecycle<RolePlan, LiveRole> = {
  kind: 'node-role',
  nameOf: ({ input }) => input.RoleName ?? '',
  shown: ({ input, policyArns, inlinePolicies }) => ({ input, related: { policyArns, inlinePolicies } }),
  tagsOf: ({ role }) => tagMap(role.Tags),

  compare(scope, live, wanted) {
    const { managed, inline, boundary, tags } = differences(scope, live, wanted);
    return [...setFields('Policies', managed), ...setFields('InlinePolicies', inline), ...boundary, ...tags.fields];
  },

  async observe(scope, RoleName) {
    const client = scope.aws.client(IAMClient);
    const role = await getRole(scope, RoleName);
    if (!role) return undefined;
    const policies = Promise.all([
      collect(paginateListAttachedRolePolicies({ client }, { RoleName }), (page) => page.AttachedPolicies),
      readInlinePolicies(client, RoleName),
    ]);
    const [attached, inlinePolicies] = await onceVisible(`role ${RoleName}`, policies);
    return { role, policyArns: attached.flatMap(({ PolicyArn }) => PolicyArn ?? []), inlinePolicies };
  },

  async create({ aws }, { input }) {
    const { Role } = await aws.client(IAMClient).send(new CreateRoleCommand(input));
    const PermissionsBoundary = { PermissionsBoundaryArn: input.PermissionsBoundary };
    return { role: { ...Role, PermissionsBoundary, Tags: input.Tags }, policyArns: [], inlinePolicies: {} };
  },

  update: (scope, live, wanted) => onceVisible(`role ${wanted.input.RoleName}`, updateRole(scope, live, wanted)),

  async remove({ aws }, { role: { RoleName }, policyArns, inlinePolicies }) {
    const iam = aws.client(IAMClient);
    await dropPolicies(iam, RoleName, policyArns, Object.keys(inlinePolicies));
    await unlessMissing(iam.send(new DeleteRoleCommand({ RoleName })));
  },
};
