import type { Aws } from '../aws/clients.ts';
import type { Plan } from '../plan/types.ts';
import { roleNameIn } from '../resources/node-role.ts';
import type { Declaration, Scope } from '../resources/scope.ts';
import { addressOf } from '../spec/group-id.ts';
import type { ResourceRef, RunRecord } from '../store/group-record.ts';

export const isSameResource = (a: ResourceRef, b: ResourceRef): boolean => a.kind === b.kind && a.name === b.name;

export const without = (refs: ResourceRef[], others: ResourceRef[]): ResourceRef[] =>
  refs.filter((ref) => !others.some((other) => isSameResource(ref, other)));

/** The role that the nodes use, whoever made it. */
export function roleNameOf({ role, access, units: [unit], instanceProfile }: Plan): string | undefined {
  const arn = unit?.type === 'managed' ? unit.input.nodeRole : access?.roleArn;
  return role?.input.RoleName ?? instanceProfile?.roleName ?? (arn && roleNameIn(arn));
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
export function scopeFor(aws: Aws, { id, desired, inventory }: RunRecord, plan?: Plan): Scope {
  const declared = new Set(plan ? declaredBy(plan) : inventory.declared);
  const unreached = { name: addressOf(id).cluster, endpoint: '', certificateAuthority: '', auth: 'eks' } as const;
  return {
    aws,
    owner: { installation: aws.host.settings.installation, groupId: id },
    cluster: plan?.cluster ?? inventory.cluster ?? unreached,
    seed: `${desired.generation} ${desired.request.at} ${inventory.planId}`,
    withdrawn: new Set(inventory.declared.filter((declaration) => !declared.has(declaration))),
  };
}
