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
  /** What goes with those modules, beside the groups and their templates and attachments. */
  alsoForgotten: string[];
  /** Modules that stay, since they hold something that no node group is made of. */
  keptModules: { module: string; holds: string[] }[];
  blocks: string;
}

const isGroup = ({ type }: StateResource): boolean => type === 'aws_eks_node_group' || type === 'aws_autoscaling_group';

/** What a module for node groups makes for them. */
const GROUP_PART =
  /^(aws_(eks_(node_group|access_)|autoscaling|launch_template|iam_(role|policy|instance_profile)|(vpc_)?security_group|placement_group|key_pair)|null_resource|terraform_data|random_|time_)/;

/** Names repeat from one region or account to the next. Unset where the resource does not show its own. */
function isAt({ values: { arn, region: own } }: StateResource, { region, account }: Place): boolean | undefined {
  if (typeof arn === 'string') return arn.includes(`:${region}:${account}:`);
  return typeof own === 'string' && own !== region ? false : undefined;
}

function isUnit(resource: StateResource, unit: FoundGroup['units'][number], place: Place): boolean {
  const { type, values } = resource;
  if (isAt(resource, place) === false) return false;
  if (unit.type === 'self-managed') return type === 'aws_autoscaling_group' && values.name === unit.name;
  return type === 'aws_eks_node_group' && values.cluster_name === place.cluster && values.node_group_name === unit.name;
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

/** Hooks, policies, schedules and tags would be destroyed once their ASG has left the configuration. */
function attachmentsOf(
  state: StateResource[],
  adopted: StateResource[],
  groups: FoundGroup[],
  place: Place,
): StateResource[] {
  const units = groups.flatMap((group) => group.units);
  const namesOf = (group: StateResource) => [asgNameOf(group), units.find((unit) => isUnit(group, unit, place))?.asg];
  const namesakes = state.filter((resource) => isGroup(resource) && isAt(resource, place) === false);
  // Without an ARN, its provider and then its module tell which of two ASGs of one name it is on.
  const nearness = (one: StateResource, group: StateResource) =>
    2 * Number(one.provider === group.provider) + Number(one.module === group.module);
  return state.filter((one) => {
    const names = [one.values.autoscaling_group_name, one.values.group_names].flat().filter(Boolean);
    const isOn = (group: StateResource) => namesOf(group).some((name) => names.includes(name));
    const own = adopted.find(isOn);
    if (!own) return false;
    return isAt(one, place) ?? namesakes.filter(isOn).every((other) => nearness(one, own) >= nearness(one, other));
  });
}

/** A module that holds no more than adopted groups goes whole, with their roles. Elsewhere, those stay Terraform's. */
function addressesFor(state: StateResource[], groups: FoundGroup[], place: Place): Omit<Handover, 'groups' | 'blocks'> {
  const adopted = groups.flatMap((group) => heldIn(state, group, place));
  const kept = state.filter(
    (resource) => resource.type === 'aws_eks_cluster' || (isGroup(resource) && !adopted.includes(resource)),
  );
  const modules = unique(adopted.map(({ module }) => module)).filter(
    (module) => module && !kept.some((other) => isWithin(other, module)),
  );
  const strangersIn = (module: string) =>
    state.filter((one) => isWithin(one, module) && !GROUP_PART.test(one.type)).map(({ address }) => address);
  const whole = modules.filter((module) => strangersIn(module).length === 0);
  const outermost = whole.filter((module) => !whole.some((other) => module.startsWith(`${other}.module.`)));
  const [ofAdopted, ofKept] = [adopted, kept.filter((one) => isAt(one, place) !== false)].map(
    (some) => new Set(some.flatMap(({ values }) => templatesIn(values))),
  );
  const isTemplate = (one: StateResource) => {
    const isIn = (used?: Set<unknown>) => used?.has(one.values.id) || used?.has(one.values.name);
    return one.type === 'aws_launch_template' && isAt(one, place) !== false && isIn(ofAdopted) && !isIn(ofKept);
  };
  const attachments = attachmentsOf(state, adopted, groups, place);
  const isOfGroup = (one: StateResource) => adopted.includes(one) || isTemplate(one) || attachments.includes(one);
  const goesWithModule = (one: StateResource) => outermost.some((module) => isWithin(one, module));
  return {
    addresses: [
      ...outermost,
      ...state.filter((one) => isOfGroup(one) && !goesWithModule(one)).map(({ address }) => address),
    ],
    alsoForgotten: state.filter((one) => goesWithModule(one) && !isOfGroup(one)).map(({ address }) => address),
    keptModules: modules
      .filter((module) => !whole.includes(module))
      .map((module) => ({ module, holds: strangersIn(module) })),
  };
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
  const { addresses, ...remarks } = addressesFor(state, groups, place);
  const typeAt = (address: string) => state.find((resource) => resource.address === address)?.type ?? 'module';
  return {
    groups: groups.filter((group) => heldIn(state, group, place).length > 0).map(({ name }) => name),
    addresses,
    ...remarks,
    blocks: addresses.map((address) => blocksFor(address, typeAt(address))).join('\n'),
  };
}
