import type { Aws } from '../aws/clients.ts';
import type { Plan } from '../plan/types.ts';
import { accessKind } from '../resources/node-access.ts';
import { roleNameIn } from '../resources/node-role.ts';
import type { Declaration, Scope } from '../resources/scope.ts';
import type { ResourceKind } from '../spec/change.ts';
import type { GroupRecord, ResourceRef } from '../store/group-record.ts';

export const isSameResource = (a: ResourceRef, b: ResourceRef): boolean => a.kind === b.kind && a.name === b.name;

export const without = (refs: ResourceRef[], others: ResourceRef[]): ResourceRef[] =>
  refs.filter((ref) => !others.some((other) => isSameResource(ref, other)));

/** The role that the nodes use, whoever made it. */
export function roleNameOf({ role, access, units: [unit], instanceProfile }: Plan): string | undefined {
  const arn = unit?.type === 'managed' ? unit.input.nodeRole : access?.roleArn;
  return role?.input.RoleName ?? instanceProfile?.roleName ?? (arn && roleNameIn(arn));
}

/** All that a plan needs but its units. A role of the user's is listed too: its last user tidies up after it. */
export function inventoryOf(plan: Plan): ResourceRef[] {
  const refs = (kind: ResourceKind, names: (string | undefined)[]): ResourceRef[] =>
    names.flatMap((name) => (name ? [{ kind, name }] : []));
  const { access } = plan;
  return [
    ...refs(
      'launch-template',
      plan.units.map(({ launchTemplate }) => launchTemplate.LaunchTemplateName),
    ),
    ...refs('resource-group', [plan.capacity.reservationGroup?.name]),
    ...refs('key-pair', [plan.keyPair?.KeyName]),
    ...refs(
      'placement-group',
      plan.placementGroups.map(({ GroupName }) => GroupName),
    ),
    ...refs(
      'security-group',
      plan.securityGroups.map(({ input }) => input.GroupName),
    ),
    ...(access ? [{ kind: accessKind(access), name: access.roleArn, access }] : []),
    ...refs('instance-profile', [plan.instanceProfile?.input.InstanceProfileName]),
    ...refs('node-role', [roleNameOf(plan)]),
  ];
}

export function declaredBy({ units, role, instanceTags, cluster }: Plan): string[] {
  const keys = (tags: { Key?: string }[] = []) => tags.map(({ Key }) => Key);
  const tags = units.flatMap((unit) =>
    unit.type === 'managed' ? [...Object.keys(unit.input.tags ?? {}), ...keys(unit.asgTags)] : keys(unit.input.Tags),
  );
  const balancers = units.flatMap((unit) =>
    unit.type === 'managed' ? [] : [...(unit.input.TargetGroupARNs ?? []), ...(unit.input.LoadBalancerNames ?? [])],
  );
  const policies = [...(role?.policyArns ?? []), ...Object.keys(role?.inlinePolicies ?? {})];
  return [
    ...new Set<Declaration>([
      // EKS puts this one on a managed group's ASG and instances itself.
      `tag kubernetes.io/cluster/${cluster.name}`,
      ...[...Object.keys(instanceTags), ...tags].map((key) => `tag ${key}` as const),
      ...policies.map((policy) => `policy ${policy}` as const),
      ...balancers.map((balancer) => `balancer ${balancer}` as const),
    ]),
  ];
}

/** Without a plan, nothing counts as withdrawn. A group that was never planned holds nothing, and needs no cluster. */
export function scopeFor(aws: Aws, record: GroupRecord, plan?: Plan): Scope {
  const declared = new Set(plan ? declaredBy(plan) : record.declared);
  const unreached = { name: record.spec.cluster.name, endpoint: '', certificateAuthority: '', auth: 'eks' } as const;
  return {
    aws,
    owner: { installation: aws.host.settings.installation, groupId: record.id },
    cluster: plan?.cluster ?? record.cluster ?? unreached,
    seed: `${record.generation} ${record.request.at} ${record.planId}`,
    withdrawn: new Set(record.declared.filter((declaration) => !declared.has(declaration))),
  };
}
