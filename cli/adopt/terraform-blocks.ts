import { unique } from '../../shared/plan/compact.ts';
import { digest } from '../../shared/plan/digest.ts';
import type { FoundGroup } from '../../shared/spec/api-adoption.ts';
import type { Place } from './request-files.ts';
import type { StateResource } from './terraform-state.ts';

/** What a configuration has to forget, so that it neither changes nor destroys some groups. */
export interface Handover {
  /** The groups that it holds, by name. */
  groups: string[];
  /** Modules and resources to take out of the configuration. */
  addresses: string[];
  blocks: string;
}

const isGroup = ({ type }: StateResource): boolean => type === 'aws_eks_node_group' || type === 'aws_autoscaling_group';

function isUnit(
  { type, values }: StateResource,
  unit: FoundGroup['units'][number],
  { cluster, region, account }: Place,
): boolean {
  const isHere = typeof values.arn !== 'string' || values.arn.includes(`:${region}:${account}:`);
  if (unit.type === 'self-managed') return isHere && type === 'aws_autoscaling_group' && values.name === unit.name;
  return (
    isHere && type === 'aws_eks_node_group' && values.cluster_name === cluster && values.node_group_name === unit.name
  );
}

export const heldIn = (state: StateResource[], { units }: FoundGroup, place: Place): StateResource[] =>
  state.filter((resource) => isGroup(resource) && units.some((unit) => isUnit(resource, unit, place)));

const isWithin = (resource: StateResource, module: string): boolean =>
  resource.module === module || resource.module.startsWith(`${module}.module.`);

/** The ids and names of the templates that a group's attributes refer to, at any depth. */
function templatesIn(value: unknown, isInside = false): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    isInside && /^(launch_template_)?(id|name)$/.test(key)
      ? [item]
      : templatesIn(item, isInside || key === 'launch_template'),
  );
}

function asgNameOf({ type, values }: StateResource): unknown {
  const [made] = (values.resources ?? []) as { autoscaling_groups?: { name?: string }[] }[];
  return type === 'aws_autoscaling_group' ? values.name : made?.autoscaling_groups?.[0]?.name;
}

/** A module that holds no more than adopted groups goes whole, with their roles. Elsewhere, those stay Terraform's. */
function addressesFor(state: StateResource[], adopted: StateResource[]): string[] {
  const kept = state.filter(
    (resource) => resource.type === 'aws_eks_cluster' || (isGroup(resource) && !adopted.includes(resource)),
  );
  const modules = unique(adopted.map(({ module }) => module)).filter(
    (module) => module && !kept.some((other) => isWithin(other, module)),
  );
  const outermost = modules.filter((module) => !modules.some((other) => module.startsWith(`${other}.module.`)));
  const [ofAdopted, ofKept] = [adopted, kept].map(
    (groups) => new Set(groups.flatMap(({ values }) => templatesIn(values))),
  );
  const isTemplate = ({ type, values: { id, name } }: StateResource) => {
    const isIn = (used?: Set<unknown>) => used?.has(id) || used?.has(name);
    return type === 'aws_launch_template' && isIn(ofAdopted) && !isIn(ofKept);
  };
  // Hooks, policies, schedules and tags would be destroyed once their ASG has left the configuration.
  const isAttachment = ({ values: { autoscaling_group_name: name } }: StateResource) =>
    name !== undefined && adopted.some((group) => asgNameOf(group) === name);
  const single = state.filter(
    (resource) => adopted.includes(resource) || isTemplate(resource) || isAttachment(resource),
  );
  return [
    ...outermost,
    ...single
      .filter((resource) => !outermost.some((module) => isWithin(resource, module)))
      .map(({ address }) => address),
  ];
}

/** A `removed` block takes no key, so one instance first moves to an address that the configuration does not have. */
function blocksFor(address: string, type: string): string {
  const removed = (from: string) => `removed {\n  from = ${from}\n\n  lifecycle {\n    destroy = false\n  }\n}\n`;
  if (!address.includes('[')) return removed(address);
  const lastKey = [...address.matchAll(/\["(.*?)"\]/g)].at(-1)?.[1] ?? '';
  const aside = `${type}.${['handed_over', lastKey.replace(/\W+/g, '_'), digest(address, 6)].filter(Boolean).join('_')}`;
  return `moved {\n  from = ${address}\n  to   = ${aside}\n}\n\n${removed(aside)}`;
}

export function handoverFrom(state: StateResource[], groups: FoundGroup[], place: Place): Handover {
  const addresses = addressesFor(
    state,
    groups.flatMap((group) => heldIn(state, group, place)),
  );
  const typeAt = (address: string) => state.find((resource) => resource.address === address)?.type ?? 'module';
  return {
    groups: groups.filter((group) => heldIn(state, group, place).length > 0).map(({ name }) => name),
    addresses,
    blocks: addresses.map((address) => blocksFor(address, typeAt(address))).join('\n'),
  };
}
