import type { Grant } from '../spec/operator-config/grant.ts';
import { matchesAny } from '../spec/operator-config/pattern.ts';
import { type Problem, problem } from '../spec/problem.ts';
import { keyPath } from '../spec/request/field-path.ts';
import type { Spec } from '../spec/request/node-group.ts';

/** A tag by which a cluster's controllers, or its autoscaler, take a resource for theirs. */
const CLUSTER_TAG = /^(?:kubernetes\.io\/cluster|k8s\.io\/cluster-autoscaler)\/(?!enabled$)([^/]+)$/;

const pairsOf = (tags: Record<string, string>): string[] => Object.entries(tags).map((pair) => pair.join('='));

/** `choices` holds, by field, the names of which one must be allowed. What a launch template holds is not known here. */
function outside(
  grant: Grant,
  list: 'roles' | 'reservations' | 'tags',
  code: string,
  { launchTemplate }: Spec,
  choices: Record<string, string | string[] | undefined>,
): Problem[] {
  const allowed = grant[list];
  if (allowed.includes('*')) return [];
  const refused = Object.entries({ ...choices, launchTemplate: launchTemplate && [] }).filter(
    ([, names]) => names !== undefined && ![names].flat().some((name) => matchesAny(allowed, name)),
  );
  const message = `The grant ${grant.name} allows only these ${list}, named in the request: ${allowed.join(', ')}.`;
  return refused.map(([path]) => problem(code, path, message));
}

export function forbiddenRoles(grant: Grant, spec: Spec): Problem[] {
  const nameIn = (nameOrArn?: string) => nameOrArn?.split('/').at(-1);
  return outside(grant, 'roles', 'RoleNotGranted', spec, {
    'iam.role': nameIn(spec.iam.role),
    'iam.instanceProfile': nameIn(spec.iam.instanceProfile),
    'iam.roleName': spec.iam.roleName,
  });
}

/** A pool's reservations carry all of its tags, so one allowed tag confines it. */
export function forbiddenReservations(grant: Grant, spec: Spec): Problem[] {
  const { reservation, resourceGroup, pool } = spec.capacity;
  return outside(grant, 'reservations', 'ReservationNotGranted', spec, {
    'capacity.reservation': reservation,
    'capacity.resourceGroup': resourceGroup,
    'capacity.pool.tags': pool && pairsOf(pool.tags),
  });
}

export function forbiddenTags(grant: Grant, spec: Spec): Problem[] {
  const sources = { tags: spec.tags, labels: spec.autoscaler.labelsAsTags ? spec.labels : {} };
  const tags = Object.entries(sources).flatMap(([field, pairs]) =>
    Object.entries(pairs).map(([key, value]) => ({ path: keyPath(field, key), key, pair: `${key}=${value}` })),
  );
  const forOtherClusters = tags.flatMap(({ path, key }) => {
    const cluster = CLUSTER_TAG.exec(key)?.[1];
    const message = `This tag hands the nodes to the cluster ${cluster}, which the grant ${grant.name} does not cover.`;
    return cluster && !matchesAny(grant.clusters, cluster) ? [problem('TagNotGranted', path, message)] : [];
  });
  const choices = Object.fromEntries(tags.map(({ path, pair }) => [path, pair]));
  return [...forOtherClusters, ...outside(grant, 'tags', 'TagNotGranted', spec, choices)];
}

export function forbiddenTypes({ name, instanceTypes: allowed }: Grant, spec: Spec): Problem[] {
  if (allowed.includes('*')) return [];
  const refuse = (path: string) =>
    problem(
      'InstanceTypeNotGranted',
      path,
      `The grant ${name} allows only these types, by name: ${allowed.join(', ')}.`,
    );
  const outside = (path: string, types: string[] = []) =>
    types.flatMap((type, index) => (matchesAny(allowed, type) ? [] : [refuse(`${path}[${index}]`)]));

  if (spec.instanceTypes.length === 0 || spec.instanceRequirements) return [refuse('instanceTypes')];
  return [
    ...outside('instanceTypes', spec.instanceTypes),
    ...outside('capacity.fallback.instanceTypes', spec.capacity.fallback?.instanceTypes),
  ];
}

export function overCap({ name, maxNodes = Infinity }: Grant, spec: Spec, bound: 'max' | 'desired'): Problem[] {
  const nodes = spec.size[bound] ?? spec.size.min;
  if (nodes <= maxNodes) return [];
  const message = `The grant ${name} allows ${maxNodes} nodes in a group, not ${nodes}.`;
  return [problem('SizeNotGranted', `size.${bound}`, message)];
}

export function overPriority({ name, maxPoolPriority = Infinity }: Grant, { capacity }: Spec): Problem[] {
  if ((capacity.pool?.priority ?? 0) <= maxPoolPriority) return [];
  const message = `The grant ${name} allows a priority of at most ${maxPoolPriority}.`;
  return [problem('PriorityNotGranted', 'capacity.pool.priority', message)];
}
