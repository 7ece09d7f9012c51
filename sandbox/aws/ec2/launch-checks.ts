import { fail } from '../aws-error.ts';
import type { InstanceType } from '../catalogue/catalogue.ts';
import { type Context, conditionOf } from '../context.ts';
import { findUsableProfile } from '../iam/entities.ts';
import type { Image, PlacementGroup, ReservationRequest, TemplateData } from '../state/compute.ts';
import type { InstanceProfile } from '../state/identity.ts';
import type { SecurityGroup, Subnet, Tag } from '../state/network.ts';
import { defaultsOf } from './account-defaults.ts';
import { type Disk, disksOf } from './disks.ts';
import { IMAGES } from './images.ts';
import { type InterfaceRequest, layoutOf } from './interface-layout.ts';
import { KEY_PAIRS } from './key-pairs.ts';
import { get, getByName } from './kind.ts';
import { findInstanceType, zonesOffering } from './offerings.ts';
import { PLACEMENT_GROUPS } from './placement-groups.ts';
import { SECURITY_GROUPS } from './security-groups.ts';
import { addTags, tagsFor } from './tag-specifications.ts';

export interface Launch {
  data: TemplateData;
  instanceType: string;
  subnet: Subnet;
  isSpot: boolean;
  /** The group's, which beat the template's. */
  tags: Tag[];
  reservationRequest: ReservationRequest;
  /** The service-linked role that makes the call. */
  launcherArn: string;
}

/** All that a launch refers to. */
export interface Parts {
  type: InstanceType;
  image: Image;
  interfaces: { request: InterfaceRequest; groups: SecurityGroup[] }[];
  disks: Disk[];
  tags: Tag[];
  profile?: InstanceProfile;
  placementGroup?: PlacementGroup;
}

const MAX_SPREAD_PER_ZONE = 7;

function typeFor(context: Context, { instanceType, subnet, isSpot, data }: Launch): InstanceType {
  const type =
    findInstanceType(context, instanceType) ??
    fail('InvalidParameterValue', `The instance type '${instanceType}' does not exist.`);
  if (!zonesOffering(context, instanceType).some(({ ZoneName }) => ZoneName === subnet.AvailabilityZone)) {
    const zone = `your requested Availability Zone (${subnet.AvailabilityZone})`;
    fail('Unsupported', `Your requested instance type (${instanceType}) is not supported in ${zone}.`);
  }
  const lacksSpot = isSpot && type.SupportedUsageClasses?.includes('spot') === false;
  if (lacksSpot || (data.EbsOptimized && type.EbsInfo?.EbsOptimizedSupport === 'unsupported')) {
    fail('Unsupported', 'The requested configuration is currently not supported.');
  }
  return type;
}

function imageFor(context: Context, type: InstanceType, { ImageId }: TemplateData): Image {
  const image = get(context, IMAGES, ImageId);
  if (image.State === 'deregistered') fail('InvalidAMIID.NotFound', `The image id '[${ImageId}]' does not exist`);
  const architectures = type.ProcessorInfo.SupportedArchitectures ?? [];
  if (!architectures.includes(image.Architecture)) {
    const mismatch = `The architecture '${architectures.join(',')}' of the specified instance type does not match the architecture '${image.Architecture}' of the specified AMI.`;
    fail('InvalidParameterValue', `The requested configuration is currently not supported. ${mismatch}`);
  }
  return image;
}

function placementGroupFor(context: Context, type: InstanceType, { data, subnet }: Launch): PlacementGroup | undefined {
  const { GroupId, GroupName } = data.Placement ?? {};
  if (!GroupId && !GroupName) return undefined;
  const group = GroupId ? get(context, PLACEMENT_GROUPS, GroupId) : getByName(context, PLACEMENT_GROUPS, GroupName);
  if (!type.PlacementGroupInfo?.SupportedStrategies?.some((strategy) => strategy === group.Strategy)) {
    fail(
      'InvalidParameterCombination',
      `Placement groups may not be used with instances of type '${type.InstanceType}'.`,
    );
  }
  const zones = Object.values(group.members);
  if (group.Strategy === 'cluster' && zones.some((zone) => zone !== subnet.AvailabilityZone)) {
    fail(
      'InvalidParameterCombination',
      'Placement groups may not be used across Availability Zones with the cluster strategy.',
    );
  }
  if (
    group.Strategy === 'spread' &&
    zones.filter((zone) => zone === subnet.AvailabilityZone).length >= MAX_SPREAD_PER_ZONE
  ) {
    fail(
      'InstanceLimitExceeded',
      'Placement groups may not be used for more than 7 instances in a zone with the spread strategy.',
    );
  }
  return group;
}

function groupsFor(
  context: Context,
  { Groups = [], Ipv6AddressCount }: InterfaceRequest,
  subnet: Subnet,
): SecurityGroup[] {
  if (Groups.length > 5)
    fail(
      'SecurityGroupsPerInterfaceLimitExceeded',
      'The maximum number of security groups per interface has been reached.',
    );
  if (Ipv6AddressCount && !subnet.unlimited && !subnet.Ipv6CidrBlockAssociationSet?.length) {
    fail(
      'InvalidParameterValue',
      'The requested configuration is currently not supported. The subnet has no IPv6 range.',
    );
  }
  const groups = Groups.map((id) => get(context, SECURITY_GROUPS, id));
  const foreign = groups.find(({ VpcId }) => VpcId !== subnet.VpcId);
  if (foreign)
    fail('InvalidGroup.NotFound', `The security group '${foreign.GroupId}' does not exist in VPC '${subnet.VpcId}'.`);
  return groups;
}

function checkImposedSettings(context: Context, type: InstanceType, { data, subnet }: Launch): void {
  const { HttpTokensEnforced, HttpTokens } = defaultsOf(context).AccountLevel;
  if (HttpTokensEnforced === 'enabled' && (data.MetadataOptions?.HttpTokens ?? HttpTokens) === 'optional') {
    fail(
      'UnsupportedOperation',
      'The requested configuration is currently not supported. The account enforces IMDSv2.',
    );
  }
  const mustEncrypt = context.region.vpcs[subnet.VpcId]?.EncryptionControl?.Mode === 'enforce';
  if (mustEncrypt && type.NetworkInfo.EncryptionInTransitSupported === false) {
    fail(
      'Unsupported',
      'The requested configuration is currently not supported. The VPC enforces encryption in transit.',
    );
  }
}

function tagsOf(context: Context, { data, tags: groupTags }: Launch): Tag[] {
  const tags = addTags(tagsFor(data, 'instance'), groupTags);
  const inMetadata =
    data.MetadataOptions?.InstanceMetadataTags ?? defaultsOf(context).AccountLevel.InstanceMetadataTags;
  const unfit = inMetadata === 'enabled' && tags.find(({ Key = '' }) => /[/ ]/.test(Key));
  if (unfit) fail('InvalidParameterValue', `'${unfit.Key}' is not a valid tag key with tags in instance metadata.`);
  return tags;
}

/** Everything that makes a launch fail, but for capacity. It changes nothing. */
export function checkLaunch(context: Context, launch: Launch): Parts {
  const { data, subnet } = launch;
  const failure = conditionOf(context, 'launchFailure');
  if (failure) fail('LaunchFailure', failure);
  const type = typeFor(context, launch);
  checkImposedSettings(context, type, launch);
  const image = imageFor(context, type, data);
  if (data.KeyName) getByName(context, KEY_PAIRS, data.KeyName);
  const profile = data.IamInstanceProfile && findUsableProfile(context, data.IamInstanceProfile);
  if (data.IamInstanceProfile && !profile) fail('InvalidParameterValue', 'Invalid IAM Instance Profile name.');
  const interfaces = layoutOf(type, data).map((request) => ({ request, groups: groupsFor(context, request, subnet) }));
  const addresses = interfaces.filter(({ request }) => request.InterfaceType !== 'efa-only').length;
  if (subnet.AvailableIpAddressCount < addresses) {
    const message = `There are not enough free addresses in subnet '${subnet.SubnetId}' to satisfy the requested number of instances.`;
    fail('InsufficientFreeAddressesInSubnet', message);
  }
  for (const resourceType of ['volume', 'network-interface']) tagsFor(data, resourceType);
  return {
    type,
    image,
    interfaces,
    profile,
    disks: disksOf(context, image, data, launch.launcherArn),
    tags: tagsOf(context, launch),
    placementGroup: placementGroupFor(context, type, launch),
  };
}
