import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import type { Nodegroup } from '@aws-sdk/client-eks';
import { compact, unlessEmpty } from '../plan/compact.ts';
import { HINT_PREFIX } from '../plan/units/autoscaler.ts';
import { hasAllMetrics, suspendedIn } from '../resources/asg-attachments.ts';
import { isToolsTag } from '../resources/inheritance.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { tenthOf } from '../spec/policy.ts';
import { tags } from '../spec/request/labels.ts';
import type { ImageFamily } from '../spec/request/machine.ts';
import { API_EFFECTS } from '../spec/request/taints.ts';
import type { Tags } from '../spec/tags.ts';
import { tagMap } from '../spec/tags.ts';
import type { FoundUnit } from './inspect.ts';

/** Part of a request. It is checked once it is whole. */
export type Fields = Record<string, unknown>;

const unless = <T>(usual: T, value: T | undefined): T | undefined => (value === usual ? undefined : value);

const countOr = (count: number | undefined, percentage: number | undefined): number | string | undefined =>
  percentage ? `${percentage}%` : count;

export function typesOf({ live: { nodegroup, asg }, data }: FoundUnit): string[] {
  const overrides = asg?.MixedInstancesPolicy?.LaunchTemplate?.Overrides?.flatMap(
    ({ InstanceType }) => InstanceType ?? [],
  );
  return (
    unlessEmpty(nodegroup?.instanceTypes) ??
    (nodegroup && data.InstanceType ? [data.InstanceType] : undefined) ??
    unlessEmpty(overrides) ??
    [data.InstanceType ?? []].flat()
  );
}

export const subnetsOf = ({ nodegroup, asg }: LiveUnit): string[] =>
  (nodegroup?.subnets ?? asg?.VPCZoneIdentifier?.split(',') ?? [])
    .map((id) => id.trim())
    .filter(Boolean)
    .sort();

function repairOf({ nodeRepairConfig: repair }: Nodegroup): unknown {
  if (!repair?.enabled) return undefined;
  const settings = compact({
    maxUnhealthy: countOr(repair.maxUnhealthyNodeThresholdCount, repair.maxUnhealthyNodeThresholdPercentage),
    maxParallel: countOr(repair.maxParallelNodesRepairedCount, repair.maxParallelNodesRepairedPercentage),
    overrides: unlessEmpty(repair.nodeRepairConfigOverrides)?.map((override) => ({
      condition: override.nodeMonitoringCondition,
      reason: override.nodeUnhealthyReason,
      waitMinutes: override.minRepairWaitTimeMins,
      action: override.repairAction,
    })),
  });
  return unlessEmpty(settings) ?? true;
}

const KUBERNETES_EFFECTS = Object.fromEntries(Object.entries(API_EFFECTS).map(([effect, ofEks]) => [ofEks, effect]));

export function managedFields(nodegroup: Nodegroup): Fields {
  const { labels, taints, updateConfig, capacityType, remoteAccess, nodeRole } = nodegroup;
  const batch = countOr(updateConfig?.maxUnavailable, updateConfig?.maxUnavailablePercentage);
  const sources = unlessEmpty(remoteAccess?.sourceSecurityGroups);
  return {
    labels,
    taints: taints?.map(
      ({ key, value, effect = '' }) => `${key}${value ? `=${value}` : ''}:${KUBERNETES_EFFECTS[effect]}`,
    ),
    capacity: { spot: capacityType === 'SPOT' || undefined },
    // Without source groups, EKS opens the port to every address.
    ssh: remoteAccess?.ec2SshKey && {
      keyName: remoteAccess.ec2SshKey,
      sourceSecurityGroups: sources,
      sourceCidrs: sources ? undefined : ['0.0.0.0/0'],
    },
    nodeRepair: repairOf(nodegroup),
    update: {
      // Left out, it would be a tenth of the group.
      maxUnavailable: batch === 1 && tenthOf(nodegroup.scalingConfig?.maxSize ?? 0) <= 1 ? undefined : batch,
      maxSurge: updateConfig?.updateStrategy === 'MINIMAL' ? 0 : undefined,
    },
    iam: { role: nodeRole },
  };
}

function purchaseOf({ MixedInstancesPolicy: policy, CapacityRebalance }: AutoScalingGroup): Fields {
  if (!policy) return {};
  const {
    OnDemandPercentageAboveBaseCapacity: percentage = 100,
    OnDemandBaseCapacity: base = 0,
    ...mix
  } = policy.InstancesDistribution ?? {};
  const overrides = policy.LaunchTemplate?.Overrides ?? [];
  const strategy = mix.SpotAllocationStrategy ?? 'lowest-price';
  const spot = compact({
    strategy: unless('price-capacity-optimized', strategy),
    pools: strategy === 'lowest-price' ? mix.SpotInstancePools : undefined,
    maxPrice: Number(mix.SpotMaxPrice) || undefined,
    rebalance: CapacityRebalance || undefined,
  });
  const buysSpot = percentage < 100 || CapacityRebalance || spot.maxPrice;
  const weighted = overrides.filter(({ WeightedCapacity }) => WeightedCapacity);
  return {
    spot: buysSpot ? (unlessEmpty(spot) ?? true) : undefined,
    onDemand: {
      base: base || undefined,
      // With one type, only this keeps the policy.
      percentage: buysSpot ? percentage || undefined : overrides.length > 1 ? undefined : percentage,
      strategy: unless('prioritized', mix.OnDemandAllocationStrategy),
    },
    weights: Object.fromEntries(
      weighted.map(({ InstanceType, WeightedCapacity }) => [InstanceType, Number(WeightedCapacity)]),
    ),
  };
}

export function selfManagedFields({ live: { asg }, data }: FoundUnit): Fields {
  if (!asg) return {};
  const metrics = asg.EnabledMetrics?.flatMap(({ Metric }) => Metric ?? []) ?? [];
  const suspended = suspendedIn(asg).sort();
  const role = asg.ServiceLinkedRoleARN;
  return {
    capacity: purchaseOf(asg),
    autoScalingGroup: {
      targetGroups: asg.TargetGroupARNs,
      loadBalancers: asg.LoadBalancerNames,
      suspendedProcesses: suspended.join() === 'AZRebalance' ? undefined : suspended,
      metrics: hasAllMetrics(metrics) || metrics,
      scaleInProtection: asg.NewInstancesProtectedFromScaleIn || undefined,
      serviceLinkedRole: role?.endsWith('/AWSServiceRoleForAutoScaling') ? undefined : role,
      maxInstanceLifetime: asg.MaxInstanceLifetime || undefined,
    },
    iam: { instanceProfile: data.IamInstanceProfile?.Arn ?? data.IamInstanceProfile?.Name },
  };
}

export function reservationFields({ data }: FoundUnit): Fields {
  const { CapacityReservationPreference: preference, CapacityReservationTarget: target } =
    data.CapacityReservationSpecification ?? {};
  const { CapacityReservationId: reservation, CapacityReservationResourceGroupArn: resourceGroup } = target ?? {};
  if (reservation) return { reservation };
  if (preference === 'capacity-reservations-only') return { resourceGroup, mode: 'reserved-only' };
  return resourceGroup ? { resourceGroup } : { preference };
}

/** The settings that people look for first. The rest stay in the template. */
export function machineFields({ data, image, version }: FoundUnit, family: ImageFamily | undefined): Fields {
  const device = family === 'bottlerocket' ? '/dev/xvdb' : image?.RootDeviceName;
  const disk = data.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === device)?.Ebs ?? {};
  const { HttpTokens: tokens, HttpPutResponseHopLimit: hopLimit, HttpEndpoint: endpoint } = data.MetadataOptions ?? {};
  const root = { size: disk.VolumeSize, type: unless('standard', disk.VolumeType) };
  return {
    volumes: {
      root: version ? root : { ...root, iops: disk.Iops, throughput: disk.Throughput, encrypted: disk.Encrypted },
    },
    metadata: { endpoint: version ? undefined : endpoint, tokens, hopLimit },
  };
}

export const hintsIn = ({ asg }: LiveUnit, kind: 'label' | 'taint' | 'resources'): Tags => {
  const prefix = `${HINT_PREFIX}${kind}/`;
  const hints = Object.entries(tagMap(asg?.Tags)).filter(([key]) => key.startsWith(prefix));
  return Object.fromEntries(hints.map(([key, value]) => [key.slice(prefix.length), value]));
};

/** Those that the unit and its nodes both carry. Any other stays where it is, and goes no further. */
export function sharedTags({ live, data, version }: FoundUnit, cluster: string): Tags {
  const ofAsg = tagMap(live.asg?.Tags);
  const ofTemplate = tagMap(data.TagSpecifications?.find(({ ResourceType }) => ResourceType === 'instance')?.Tags);
  const onNodes = {
    ...(version && ofTemplate),
    ...tagMap(live.asg?.Tags?.filter(({ PropagateAtLaunch }) => PropagateAtLaunch)),
  };
  const isShared = ([key, value]: [string, string]) =>
    onNodes[key] === value &&
    (ofAsg[key] ?? value) === value &&
    (data.TagSpecifications ?? []).every(({ Tags }) => (tagMap(Tags)[key] ?? value) === value);
  const isUsers = ([key, value]: [string, string]) =>
    !isToolsTag(key) &&
    !key.startsWith('k8s.io/cluster-autoscaler/') &&
    !(key === `kubernetes.io/cluster/${cluster}` && value === 'owned') &&
    tags.safeParse({ [key]: value }).success;
  return Object.fromEntries(Object.entries(live.tags).filter(isShared).filter(isUsers));
}
