import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import { digest } from '../plan/digest.ts';
import { isMadeFor, unitNames } from '../plan/names.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { templateOf } from '../resources/live-unit.ts';
import type { OldOwner } from '../spec/api-adoption.ts';
import { addressOf, type GroupAddress, groupId } from '../spec/group-id.ts';
import { GROUP_TAG, INSTALLATION_TAG } from '../spec/ownership.ts';
import type { Tags } from '../spec/tags.ts';
import { tagMap } from '../spec/tags.ts';

export type ClusterAddress = Omit<GroupAddress, 'name'>;

const LONGEST_NAME = 63;

export const eksctlNameIn = (tags: Tags): string | undefined =>
  tags['alpha.eksctl.io/nodegroup-name'] ?? tags['eksctl.io/v1alpha2/nodegroup-name'];

/** An ASG's name may hold nearly anything, and be four times as long as a group's. */
export function asGroupName(name: string): string {
  const plain = name.replace(/[^\w-]+/g, '-').replace(/^[_-]+/, '');
  return plain.length > 0 && plain.length <= LONGEST_NAME
    ? plain
    : `${plain.slice(0, LONGEST_NAME - 9) || 'group'}-${digest(name, 8)}`;
}

export const templateNameOf = ({ nodegroup, asg }: Pick<LiveUnit, 'nodegroup' | 'asg'>): string | undefined =>
  nodegroup ? nodegroup.launchTemplate?.name : templateOf(asg)?.LaunchTemplateName;

/** The group that nodeyard made the unit for. A released one has lost its tags, but not the hash in its template's name. */
export function formerName(place: ClusterAddress, unit: LiveUnit): string | undefined {
  const { name: tagged } = addressOf(unit.tags[GROUP_TAG] ?? '');
  if (tagged && unit.tags[GROUP_TAG] === groupId({ ...place, name: tagged })) return tagged;
  const bare = unit.nodegroup ? unit.name : unit.name.slice(place.cluster.length + 1);
  const starts = bare.split('-').map((_, index, words) => words.slice(0, index + 1).join('-'));
  // Another's group may launch from the same template, under a name that only begins alike.
  const isNamedFor = (name: string) => {
    const group = { name, type: unit.type, cluster: { ...place, name: place.cluster } };
    const generation = Number(/-r(\d+)$/.exec(unit.name)?.[1] ?? 1);
    return [undefined, ...(unit.asg?.AvailabilityZones ?? [])].some((zone) =>
      [1, generation].some((number) => unitNames(group, zone, number).unit === unit.name),
    );
  };
  return starts.find((name) => isMadeFor(groupId({ ...place, name }), templateNameOf(unit)) && isNamedFor(name));
}

/** The name under which a unit is adopted. */
export const groupNameOf = (place: ClusterAddress, unit: LiveUnit): string =>
  formerName(place, unit) ?? (unit.nodegroup ? unit.name : asGroupName(eksctlNameIn(unit.tags) ?? unit.name));

/** Set for a unit that nodeyard made under `layout: per-zone`. */
export function ownZoneOf(id: string, unit: LiveUnit): string | undefined {
  const template = templateNameOf(unit) ?? '';
  return isMadeFor(id, template)
    ? unit.asg?.AvailabilityZones?.find((zone) => template.replace(/-r\d+$/, '').endsWith(`-${zone}`))
    : undefined;
}

export const isOfEks = ({ Tags }: AutoScalingGroup): boolean => 'eks:nodegroup-name' in tagMap(Tags);

/** The pool of a controller that launches its own instances. Auto Mode's also carry Karpenter's tag. */
export function nodePoolIn(tags: Tags): OldOwner | undefined {
  const ofAutoMode = tags['eks:kubernetes-node-pool-name'];
  const ofKarpenter = tags['karpenter.sh/nodepool'] ?? tags['karpenter.sh/provisioner-name'];
  if (ofAutoMode) return { tool: 'Auto Mode', name: ofAutoMode };
  return ofKarpenter ? { tool: 'Karpenter', name: ofKarpenter } : undefined;
}

/** A managed group may lack its stack's tags, so eksctl's stack is also known by its name. */
export function stackOf(cluster: string, unit: LiveUnit): string | undefined {
  const ofEksctl = eksctlNameIn(unit.tags);
  return unit.tags['aws:cloudformation:stack-name'] ?? (ofEksctl && `eksctl-${cluster}-nodegroup-${ofEksctl}`);
}

const CONTROLLER_TAGS: [RegExp, OldOwner['tool']][] = [
  [/^services\.k8s\.aws\//, 'ACK'],
  [/^crossplane-/, 'Crossplane'],
  [/^sigs\.k8s\.io\/cluster-api-provider-aws\//, 'Cluster API'],
  [/^terraform(-aws-modules)?$/i, 'Terraform'],
];

/** What Terraform appends to a `name_prefix`. */
const TERRAFORM_SUFFIX = /20\d{16}[0-9a-f]{8}$/;

/** Only its state proves that Terraform has a group. */
export function oldOwnerOf(place: ClusterAddress, unit: LiveUnit): OldOwner {
  const { tags } = unit;
  const stack = stackOf(place.cluster, unit);
  const [, controller] = CONTROLLER_TAGS.find(([pattern]) => Object.keys(tags).some((key) => pattern.test(key))) ?? [];
  const pool = nodePoolIn(tags);
  if (pool) return pool;
  if (stack) return { tool: eksctlNameIn(tags) ? 'eksctl' : 'CloudFormation', name: stack };
  if (tags[INSTALLATION_TAG]) return { tool: 'nodeyard', name: tags[INSTALLATION_TAG] };
  if (controller) return { tool: controller };
  const isTerraforms = [unit.name, templateNameOf(unit) ?? ''].some((name) => TERRAFORM_SUFFIX.test(name));
  return { tool: isTerraforms ? 'Terraform' : 'unknown' };
}
