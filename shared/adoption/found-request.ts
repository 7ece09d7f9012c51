import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import { compact, unlessEmpty } from '../plan/compact.ts';
import { isMadeFor } from '../plan/names.ts';
import type { Size } from '../plan/types.ts';
import { discoveryTags, EBS_ZONE_LABEL } from '../plan/units/autoscaler.ts';
import { securityGroupsIn } from '../resources/template-versions.ts';
import { counted } from '../spec/counted.ts';
import { isMapping } from '../spec/request/checking/schema-walk.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { sum } from '../spec/sum.ts';
import type { Tags } from '../spec/tags.ts';
import { tagMap } from '../spec/tags.ts';
import type { Fields } from './found-fields.ts';
import {
  hintsIn,
  machineFields,
  managedFields,
  reservationFields,
  selfManagedFields,
  sharedTags,
  subnetsOf,
  typesOf,
} from './found-fields.ts';
import { familyFound, imageFields } from './found-image.ts';
import type { Inspected } from './inspect.ts';

/** Without what is unset or empty. No suspended process at all is a setting, since the default has one. */
function pruned(value: unknown, key = ''): unknown {
  if (Array.isArray(value)) return value.length > 0 || key === 'suspendedProcesses' ? value : undefined;
  if (!isMapping(value)) return value;
  return unlessEmpty(
    compact(Object.fromEntries(Object.entries(value).map(([name, item]) => [name, pruned(item, name)]))),
  );
}

const without = (values: Tags, others: Tags): Tags =>
  Object.fromEntries(Object.entries(values).filter(([key]) => !Object.hasOwn(others, key)));

function commonFields(group: Inspected, types: InstanceTypeInfo[]): Fields {
  const {
    place,
    units,
    found: [unit],
  } = group;
  const { live } = unit;
  const isPerZone = live.key !== 'all';
  const own = live.nodegroup ? managedFields(live.nodegroup) : selfManagedFields(unit);
  const total = (bound: keyof Size) => sum(units.map(({ size }) => size[bound]));
  const tags = sharedTags(unit, place.cluster);
  const groups = securityGroupsIn(unit.data);
  // EKS attaches the cluster's group where a template names none.
  const hasClusterGroup =
    groups.includes(group.clusterSecurityGroupId ?? '') || (live.nodegroup && groups.length === 0);
  return {
    apiVersion: 'nodeyard/v1',
    kind: 'NodeGroup',
    name: group.name,
    cluster: { name: place.cluster, region: place.region, account: place.account },
    type: live.type,
    instanceTypes: typesOf(unit),
    size: { min: total('min'), desired: total('desired'), max: total('max') },
    layout: isPerZone ? 'per-zone' : undefined,
    image: imageFields(unit, types),
    network: { subnets: units.flatMap(subnetsOf).sort(), clusterSecurityGroup: hasClusterGroup ? undefined : false },
    ...machineFields(unit, familyFound(unit)),
    ...own,
    labels: without((own.labels ?? {}) as Tags, isPerZone ? { [EBS_ZONE_LABEL]: '' } : {}),
    capacity: { ...(own.capacity as Fields), ...reservationFields(unit) },
    tags: without(tags, tags.Name === `${place.cluster}-${group.name}` ? { Name: '' } : {}),
  };
}

const isDiscovered = ({ units: [{ asg }], place }: Inspected): boolean =>
  Object.keys(discoveryTags(place.cluster)).every((key) => key in tagMap(asg?.Tags));

/** Leaves to the group's template all that the fields do not say. */
function onItsTemplate(group: Inspected, common: Fields): Fields[] {
  const { live, version } = group.found[0];
  const request = {
    ...common,
    adopted: true,
    launchTemplate: version && { id: version.LaunchTemplateId, version: version.VersionNumber },
  };
  const labels = without(hintsIn(live, 'label'), { ...live.nodegroup?.labels, [EBS_ZONE_LABEL]: '' });
  const withHints = { ...request, autoscaler: { hints: { labels, resources: hintsIn(live, 'resources') } } };
  // nodeyard's hints may contradict those that are there, or not fit beside them.
  return [...(isDiscovered(group) ? [withHints] : []), { ...request, autoscaler: { enabled: false } }];
}

/** What somebody may have written for a group that nodeyard made. Its node hash tells whether they did. */
function asOnceWritten(group: Inspected, common: Fields): Fields[] {
  const { live, data } = group.found[0];
  const isOwn = (name?: string) => group.resources.some((ref) => ref.name === name || ref.id === name);
  const efa = data.NetworkInterfaces?.some(({ InterfaceType }) => InterfaceType?.startsWith('efa'));
  const securityGroups = securityGroupsIn(data).filter((id) => id !== group.clusterSecurityGroupId && !isOwn(id));
  const { GroupName: placedIn } = data.Placement ?? {};

  const taints = Object.entries(hintsIn(live, 'taint')).map(([key, value]) => `${key}=${value}`);
  const registration = { labels: without(hintsIn(live, 'label'), { [EBS_ZONE_LABEL]: '' }), taints };
  const request = {
    ...common,
    ...(live.nodegroup ? {} : registration),
    efa: efa || undefined,
    network: { ...(common.network as Fields), securityGroups },
    placement: placedIn && !isOwn(placedIn) ? { group: placedIn } : undefined,
    autoscaler: { enabled: isDiscovered(group) ? undefined : false },
  };
  const { tokens, hopLimit } = common.metadata as Spec['metadata'];
  const plain = { ...request, metadata: tokens === 'required' && hopLimit === 1 ? undefined : common.metadata };
  return [{ ...plain, iam: undefined }, plain];
}

/** Requests that may describe the group, the best first. */
export function requestsFor(group: Inspected, types: InstanceTypeInfo[]): unknown[] {
  const common = commonFields(group, types);
  const [{ version, hasOwnTemplate }] = group.found;
  const isNodeyards = hasOwnTemplate && isMadeFor(group.id, version?.LaunchTemplateName);
  return [...(isNodeyards ? asOnceWritten(group, common) : []), ...onItsTemplate(group, common)].map((request) =>
    pruned(request),
  );
}

/** What the request leaves to its template, or to nobody. */
export function notesOn({ found: [unit] }: Inspected, spec: Spec): string[] {
  const { data, version } = unit;
  const efas = data.NetworkInterfaces?.filter(({ InterfaceType }) => InterfaceType?.startsWith('efa')).length;
  const groups = securityGroupsIn(data);
  const held = [
    data.UserData &&
      (spec.type === 'self-managed' ? "the user data, with the nodes' labels and taints" : 'the user data'),
    groups.length > 0 && `the security groups ${groups.join(' and ')}`,
    efas && counted(efas, 'EFA interface'),
    data.Placement?.GroupName && `the placement group ${data.Placement.GroupName}`,
    data.KeyName && `the key pair ${data.KeyName}`,
  ].filter(Boolean);
  if (!spec.launchTemplate || !version) return [];
  const what = held.length > 0 ? `, and holds ${held.join('; ')}` : '';
  return [
    `Version ${version.VersionNumber} of the template ${version.LaunchTemplateName} is the base of every roll${what}. Do not delete it.`,
  ];
}
