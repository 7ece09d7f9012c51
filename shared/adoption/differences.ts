import type { RequestLaunchTemplateData, ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import { idsIn } from '../group/kinds/security.ts';
import { keepsItsSource } from '../plan/adoption.ts';
import { compact, unlessEmpty } from '../plan/compact.ts';
import { withIds } from '../plan/pending-id.ts';
import type { Plan, Unit } from '../plan/types.ts';
import { decodeBase } from '../plan/user-data/base-template.ts';
import { atVersion, compareAsg } from '../resources/auto-scaling-group.ts';
import { profileNameIn } from '../resources/cluster-asgs.ts';
import { diffAll, diffTags, diffWanted } from '../resources/diff.ts';
import { diffConfig } from '../resources/managed-config.ts';
import { diffVersions } from '../resources/managed-node-group.ts';
import type { Scope } from '../resources/scope.ts';
import { userDataDigest } from '../resources/template-versions.ts';
import type { FieldChange } from '../spec/change.ts';
import { ownershipTags } from '../spec/ownership.ts';
import type { Tags } from '../spec/tags.ts';
import { tagMap } from '../spec/tags.ts';
import { subnetsOf } from './found-fields.ts';
import type { FoundUnit, Inspected } from './inspect.ts';

type TemplateData = RequestLaunchTemplateData | ResponseLaunchTemplateData;

/** One form for all the ways of asking EC2 for the same instance. `groups` are those that an interface has by default. */
function launchSettings(data: TemplateData, groups: string[]): Record<string, unknown> {
  const {
    NetworkInterfaces,
    SecurityGroupIds,
    BlockDeviceMappings = [],
    Placement,
    UserData,
    TagSpecifications: _tags,
    Operator: _operator,
    ...rest
  } = data;
  const interfaces = unlessEmpty(NetworkInterfaces) ?? [{ Groups: SecurityGroupIds }];
  const { CapacityReservationTarget: target, CapacityReservationPreference: preference } =
    data.CapacityReservationSpecification ?? {};
  const byPlace = interfaces.map(
    ({
      NetworkCardIndex = 0,
      DeviceIndex = 0,
      Groups,
      AssociatePublicIpAddress,
      DeleteOnTermination = true,
      ...settings
    }) => [
      `${NetworkCardIndex}/${DeviceIndex}`,
      {
        ...settings,
        DeleteOnTermination,
        Groups: (unlessEmpty(Groups) ?? groups).toSorted().join(),
        AssociatePublicIpAddress: interfaces.length > 1 ? undefined : AssociatePublicIpAddress,
      },
    ],
  );
  return {
    ...rest,
    NetworkInterfaces: Object.fromEntries(byPlace),
    BlockDeviceMappings: Object.fromEntries(
      BlockDeviceMappings.map(({ DeviceName, Ebs, ...more }) => [
        DeviceName,
        { ...more, Ebs: Ebs && { DeleteOnTermination: true, ...compact(Ebs) } },
      ]),
    ),
    // The subnets decide the zone, and a name says as much as an id.
    Placement: {
      ...Placement,
      AvailabilityZone: undefined,
      AvailabilityZoneId: undefined,
      GroupId: Placement?.GroupName ? undefined : Placement?.GroupId,
    },
    MetadataOptions: { ...data.MetadataOptions, State: undefined },
    IamInstanceProfile: profileNameIn(data),
    CapacityReservationSpecification: target?.CapacityReservationId ?? { target, preference },
    UserData: UserData && userDataDigest(UserData),
  };
}

const ONLY_SSH = /^\[settings\.host-containers\.admin\]\s+enabled = true\s*$/;

/** How the template that nodeyard would write for the next roll differs from the one in use. */
function ofTemplate(group: Inspected, { live, data, version }: FoundUnit, unit: Unit): FieldChange[] {
  if (version?.VersionDescription === unit.nodeHash) return [];
  const { nodegroup, asg } = live;
  const byDefault = nodegroup ? [group.clusterSecurityGroupId ?? ''] : [];
  const { LaunchTemplateData: wanted = {} } = withIds(unit.launchTemplate, idsIn(group.resources));
  const settledElsewhere = [
    // The group lists the types.
    (nodegroup ? !wanted.InstanceType : asg?.MixedInstancesPolicy) && 'InstanceType',
    data.ImageId?.startsWith('resolve:ssm:') && 'ImageId',
    // EKS turns Bottlerocket's admin container on for remote access too.
    nodegroup?.remoteAccess && ONLY_SSH.test(decodeBase(wanted.UserData ?? '') ?? '') && 'UserData',
    // EKS fills these into the template that it makes, and makes the security group for remote access.
    ...(version
      ? []
      : ['ImageId', 'InstanceType', 'IamInstanceProfile', nodegroup?.remoteAccess && 'NetworkInterfaces']),
  ];
  return diffAll(launchSettings(data, byDefault), launchSettings(wanted, byDefault)).filter(
    ({ path }) => !settledElsewhere.includes(path.split('.')[0]),
  );
}

function ofUnit(scope: Scope, { live, version: inUse }: FoundUnit, unit: Unit): FieldChange[] {
  const { nodegroup, size } = live;
  const asg = live.asg && atVersion(live.asg, keepsItsSource(unit) ? (inUse?.VersionNumber ?? 0) : 0);
  const version = keepsItsSource(unit) ? 0 : (live.templateVersion ?? 0);
  const bounds = diffWanted(size, { min: unit.size.min, max: unit.size.max }, 'size');
  if (unit.type === 'self-managed')
    return [
      ...bounds,
      ...(asg ? compareAsg(scope, asg, unit, version).filter(({ path }) => !path.startsWith('Tags.')) : []),
    ];
  const { subnets, instanceTypes, amiType = 'CUSTOM', capacityType, nodeRole } = unit.input;
  const shape = { subnets: subnets?.join(), instanceTypes: instanceTypes?.join(), amiType, capacityType, nodeRole };
  const found = { ...nodegroup, subnets: subnetsOf(live).join(), instanceTypes: nodegroup?.instanceTypes?.join() };
  // The strategy of a group in a reservation follows the free slots.
  const config = diffConfig(nodegroup ?? {}, unit, false).fields.filter(
    ({ path }) => unit.asFound || !path.endsWith('updateStrategy'),
  );
  return [...bounds, ...diffWanted(found, shape), ...diffVersions(nodegroup ?? {}, unit, version), ...config];
}

const MOST_TAGS = 50;

/** Adoption adds tags, and changes the value of none but its own. */
function ofTags(scope: Scope, group: Inspected, { live }: FoundUnit, unit: Unit, plan: Plan): FieldChange[] {
  const instances = live.instances.flatMap(({ InstanceId }) => group.instances.get(InstanceId) ?? []);
  const pairs: [path: string, live: Tags, wanted: Tags][] = [
    ['tags', live.nodegroup?.tags ?? {}, unit.type === 'managed' ? (unit.input.tags ?? {}) : {}],
    ['asgTags', tagMap(live.asg?.Tags), tagMap(unit.type === 'managed' ? unit.asgTags : unit.input.Tags)],
    ...instances.map(({ Tags }): [string, Tags, Tags] => ['instanceTags', tagMap(Tags), ownershipTags(scope.owner)]),
  ];
  return pairs.flatMap(([path, tags, wanted]) => {
    const count = Object.keys({ ...tags, ...wanted, ...(path === 'instanceTags' && plan.instanceTags) }).filter(
      (key) => !key.startsWith('aws:'),
    ).length;
    const changed = diffTags(scope, tags, wanted, path).fields.filter(
      (field) => field.live !== undefined && !/\.nodeyard:/.test(field.path),
    );
    return count > MOST_TAGS
      ? [{ path: `the number of ${path}`, live: `at most ${MOST_TAGS}`, wanted: count }]
      : changed;
  });
}

/** Where the plan is not what runs. Without any, nothing but tags changes now, and the next roll loses nothing. */
export function differencesOf(scope: Scope, group: Inspected, plan: Plan): FieldChange[] {
  const names = (units: { type: string; name: string }[]) =>
    units
      .map(({ type, name }) => `${name} (${type})`)
      .sort()
      .join(', ');
  if (names(plan.units) !== names(group.units))
    return [{ path: 'groups in AWS', live: names(group.units), wanted: names(plan.units) }];
  return plan.units.flatMap((unit) => {
    const found = group.found.find(({ live }) => live.name === unit.name) as FoundUnit;
    return [
      ...ofTemplate(group, found, unit),
      ...ofUnit(scope, found, unit),
      ...ofTags(scope, group, found, unit, plan),
    ];
  });
}
