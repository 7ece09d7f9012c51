import { AwsError } from '../aws-error.ts';
import type { Context } from '../context.ts';
import { conditionOf } from '../context.ts';
import { get } from '../ec2/kind.ts';
import { launchInstance } from '../ec2/launch.ts';
import { getVersion, LAUNCH_TEMPLATES } from '../ec2/launch-templates.ts';
import { SUBNETS } from '../ec2/network.ts';
import { chance } from '../lag.ts';
import type { AutoScalingGroup, ReservationRequest, TemplateData } from '../state/compute.ts';
import { capacityOf, type Member, recordActivity, templateOf } from './members.ts';

type Override = NonNullable<
  NonNullable<NonNullable<AutoScalingGroup['MixedInstancesPolicy']>['LaunchTemplate']>['Overrides']
>[number];

/** The group's own setting beats the template's, unless it is `default`. */
function reservationRequestOf(group: AutoScalingGroup, data: TemplateData): ReservationRequest {
  const marketType = data.InstanceMarketOptions?.MarketType;
  const { CapacityReservationPreference: ofGroup = 'default', CapacityReservationTarget: targets } =
    group.CapacityReservationSpecification ?? {};
  const { CapacityReservationPreference: ofTemplate, CapacityReservationTarget: target } =
    data.CapacityReservationSpecification ?? {};
  const inherited = ofGroup === 'none' ? undefined : target;
  return {
    preference: ofGroup === 'default' ? ofTemplate : ofGroup,
    reservationIds: targets ? (targets.CapacityReservationIds ?? []) : [inherited?.CapacityReservationId ?? []].flat(),
    groupArns: targets
      ? (targets.CapacityReservationResourceGroupArns ?? [])
      : [inherited?.CapacityReservationResourceGroupArn ?? []].flat(),
    marketType,
  };
}

/** The base is On-Demand. Above it the percentage holds, rounded in favour of On-Demand. */
function isNextSpot({ MixedInstancesPolicy }: AutoScalingGroup, members: Member[]): boolean {
  const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: percentage = 100 } =
    MixedInstancesPolicy?.InstancesDistribution ?? {};
  if (percentage === 100) return false;
  const onDemand = capacityOf(members.filter(({ instance }) => instance.InstanceLifecycle !== 'spot'));
  const aboveBase = Math.max(capacityOf(members) + 1 - base, 0);
  return onDemand >= base + Math.ceil((aboveBase * percentage) / 100);
}

function launchAs(
  context: Context,
  group: AutoScalingGroup,
  override: Override,
  subnetId: string,
  isSpot: boolean,
): Member {
  const reference = override.LaunchTemplateSpecification ?? templateOf(group);
  const template = get(context, LAUNCH_TEMPLATES, reference.LaunchTemplateId);
  const { LaunchTemplateId, LaunchTemplateName } = template;
  const { number, data } = getVersion(template, reference.Version);
  const instance = launchInstance(
    context,
    {
      data: group.PlacementGroup
        ? { ...data, Placement: { ...data.Placement, GroupName: group.PlacementGroup } }
        : data,
      instanceType: override.InstanceType ?? data.InstanceType ?? '',
      subnet: get(context, SUBNETS, subnetId),
      isSpot: isSpot || data.InstanceMarketOptions?.MarketType === 'spot',
      tags: group.Tags.filter(({ PropagateAtLaunch }) => PropagateAtLaunch),
      reservationRequest: reservationRequestOf(group, data),
      launcherArn: group.ServiceLinkedRoleARN ?? '',
    },
    [
      { Key: 'aws:autoscaling:groupName', Value: group.AutoScalingGroupName },
      { Key: 'aws:ec2launchtemplate:id', Value: LaunchTemplateId },
      { Key: 'aws:ec2launchtemplate:version', Value: `${number}` },
    ],
  );
  instance.groupName = group.AutoScalingGroupName;
  instance.managed = group.managed;
  const member = {
    instanceId: instance.InstanceId,
    template: { LaunchTemplateId, LaunchTemplateName, Version: `${number}` },
    weight: override.WeightedCapacity ? Number(override.WeightedCapacity) : undefined,
    isProtected: group.NewInstancesProtectedFromScaleIn ?? false,
  };
  group.members[instance.InstanceId] = member;
  return { ...member, instance };
}

export function countByZone(members: Member[]): (zone: string | undefined) => number {
  const counts = new Map<string | undefined, number>();
  for (const { instance } of members) {
    counts.set(instance.Placement.AvailabilityZone, (counts.get(instance.Placement.AvailabilityZone) ?? 0) + 1);
  }
  return (zone) => counts.get(zone) ?? 0;
}

/** Tries the emptiest zone first, and in it the types in their order. Gives the first error if nothing launches. */
export function launchMember(context: Context, group: AutoScalingGroup, members: Member[]): Member | AwsError {
  const countIn = countByZone(members);
  const load = (subnetId: string) => countIn(context.region.subnets[subnetId]?.AvailabilityZone);
  const tie = (id: string) => (conditionOf(context, 'scaleInVictim') === 'any' ? chance(context, id, 1000) : 0);
  const subnetIds = (group.VPCZoneIdentifier ?? '').split(',').sort((a, b) => load(a) - load(b) || tie(a) - tie(b));
  const overrides = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
  const isSpot = isNextSpot(group, members);
  const errors: AwsError[] = [];
  for (const subnetId of subnetIds) {
    for (const override of overrides.length > 0 ? overrides : [{}]) {
      try {
        const member = launchAs(context, group, override, subnetId, isSpot);
        const Description = `Launching a new EC2 instance: ${member.instanceId}`;
        recordActivity(context, group, context.cloud.timings.launch, { Description });
        return member;
      } catch (error) {
        if (!(error instanceof AwsError)) throw error;
        errors.push(error);
      }
    }
  }
  return errors[0] as AwsError;
}
