import type { LaunchTemplateVersion } from '@aws-sdk/client-ec2';
import {
  DescribeKeyPairsCommand,
  DescribeLaunchTemplateVersionsCommand,
  DescribePlacementGroupsCommand,
  DescribeSecurityGroupsCommand,
  DescribeSnapshotsCommand,
  EC2Client,
  type PlacementGroup,
  paginateDescribeInstances,
  type ResponseLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import { baseVersion } from '../../plan/base-template.ts';
import { type Facts, found, type Lookup, type ReferenceFacts } from '../../plan/facts.ts';
import { isPlacementGroupId } from '../../plan/network/placement.ts';
import { isAwsEbsKey } from '../../plan/template/volume-keys.ts';
import type { Pins } from '../../plan/types.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { Aws } from '../clients.ts';
import { collect } from '../pages.ts';
import { lookUpRole } from './identity.ts';
import { discoverKey } from './keys.ts';
import { forEachKey, LIFETIMES, lookUp } from './lookup.ts';

/** Each is described alone, since one missing id fails a call for several. */
const describeOne = <T>(
  aws: Aws,
  key: string,
  describe: (ec2: EC2Client) => Promise<T[] | undefined>,
): Promise<Lookup<T>> => lookUp(aws, key, LIFETIMES.changing, async () => (await describe(aws.client(EC2Client)))?.[0]);

const securityGroup = (aws: Aws, id: string) =>
  describeOne(aws, `security group ${id}`, async (ec2) => {
    return (await ec2.send(new DescribeSecurityGroupsCommand({ GroupIds: [id] }))).SecurityGroups;
  });

const snapshot = (aws: Aws, id: string) =>
  describeOne(aws, `snapshot ${id}`, async (ec2) => {
    return (await ec2.send(new DescribeSnapshotsCommand({ SnapshotIds: [id] }))).Snapshots;
  });

const keyPair = (aws: Aws, name: string) =>
  describeOne(aws, `key pair ${name}`, async (ec2) => {
    return (await ec2.send(new DescribeKeyPairsCommand({ KeyNames: [name] }))).KeyPairs;
  });

const placementGroup = (aws: Aws, nameOrId: string) =>
  describeOne(aws, `placement group ${nameOrId}`, async (ec2) => {
    const input = isPlacementGroupId(nameOrId) ? { GroupIds: [nameOrId] } : { GroupNames: [nameOrId] };
    return (await ec2.send(new DescribePlacementGroupsCommand(input))).PlacementGroups;
  });

/** A cluster placement group has no zone of its own: its first instance decides. */
async function zoneOfGroup(aws: Aws, { GroupName = '', Strategy }: PlacementGroup = {}): Promise<string | undefined> {
  if (Strategy !== 'cluster') return undefined;
  const Filters = [
    { Name: 'placement-group-name', Values: [GroupName] },
    { Name: 'instance-state-name', Values: ['pending', 'running'] },
  ];
  const member = await describeOne(aws, `placed in ${GroupName}`, (client) =>
    collect(paginateDescribeInstances({ client }, { Filters }), (page) => page.Reservations),
  );
  return found(member)?.Instances?.[0]?.Placement?.AvailabilityZone;
}

export async function discoverBaseTemplate(aws: Aws, spec: Spec, pins: Pins): Promise<Facts['baseTemplate']> {
  if (!spec.launchTemplate) return undefined;
  return lookUpVersion(aws, spec.launchTemplate, `${baseVersion(spec, pins) ?? '$Default'}`);
}

export function lookUpVersion(
  aws: Aws,
  { id, name }: { id?: string; name?: string },
  version: string,
): Promise<Lookup<LaunchTemplateVersion>> {
  const input = { LaunchTemplateId: id, LaunchTemplateName: name, Versions: [version] };
  return describeOne(aws, `launch template ${JSON.stringify(input)}`, async (ec2) => {
    return (await ec2.send(new DescribeLaunchTemplateVersionsCommand(input))).LaunchTemplateVersions;
  });
}

type DiskSources = Pick<Facts, 'images' | 'defaults'> & { base: ResponseLaunchTemplateData };

/** The snapshots that volumes start from, and every key that one of those volumes may be encrypted with. */
async function discoverDisks(aws: Aws, { volumes }: Spec, { base, images, defaults }: DiskSources) {
  const requested = [volumes.root ?? {}, ...(volumes.data ?? [])];
  const ofBase = base.BlockDeviceMappings?.flatMap(({ Ebs }) => Ebs ?? []) ?? [];
  const ofImages = Object.values(images).flatMap((answer) => found(answer)?.image.BlockDeviceMappings ?? []);
  const snapshotIds = [
    ...requested.map((volume) => volume.snapshot),
    ...ofBase.map(({ SnapshotId }) => SnapshotId),
    ...ofImages.map(({ Ebs }) => (Ebs?.Encrypted ? Ebs.SnapshotId : undefined)),
  ].filter((id) => id !== undefined);
  const snapshots = await forEachKey(snapshotIds, (id) => snapshot(aws, id));

  const keyIds = [
    ...requested.map(({ kmsKey }) => kmsKey),
    ...ofBase.map(({ KmsKeyId }) => KmsKeyId),
    ...Object.values(snapshots).map((answer) => found(answer)?.KmsKeyId),
    found(defaults.ebsKey),
  ].flatMap((id) => (id && !isAwsEbsKey(id) ? id : []));
  return { snapshots, keys: await forEachKey(keyIds, (id) => discoverKey(aws, id)) };
}

export async function discoverReferences(aws: Aws, spec: Spec, sources: DiskSources): Promise<ReferenceFacts> {
  const { network, ssh, placement, autoScalingGroup } = spec;
  const groupIds = [...(network.securityGroups ?? []), ...(ssh?.sourceSecurityGroups ?? [])];
  const [securityGroups, disks, pair, group] = await Promise.all([
    forEachKey(groupIds, (id) => securityGroup(aws, id)),
    discoverDisks(aws, spec, sources),
    ssh?.keyName ? keyPair(aws, ssh.keyName) : undefined,
    placement.group ? placementGroup(aws, placement.group) : undefined,
  ]);

  const usesKeys = Object.keys(disks.keys).length > 0;
  const role = autoScalingGroup.serviceLinkedRole ?? (usesKeys ? 'AWSServiceRoleForAutoScaling' : undefined);
  const [autoScalingRole, placementZone] = await Promise.all([
    role ? lookUpRole(aws, role) : undefined,
    zoneOfGroup(aws, found(group)),
  ]);
  return { securityGroups, ...disks, keyPair: pair, placementGroup: group, placementZone, autoScalingRole };
}
