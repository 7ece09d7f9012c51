import type { CreateNodegroupCommandInput, NodegroupUpdateConfig, NodeRepairConfig } from '@aws-sdk/client-eks';
import { API_EFFECTS } from '../../spec/request/taints.ts';
import type { CountOrPercent } from '../../spec/request/values.ts';
import { compact, unlessEmpty } from '../compact.ts';
import type { ImagedDraft } from '../draft.ts';
import type { Identity } from '../identity/identity.ts';
import type { UnitNames } from '../names.ts';
import { groupTags } from '../tags.ts';
import { nodeLabels } from './autoscaler.ts';
import { defaultBatch, hasDefaultBatch } from './pace.ts';
import { capacityTypeOf, hasTypeInTemplate } from './purchase.ts';
import { amountOf, type Share } from './shares.ts';

const asCount = (value?: CountOrPercent): number | undefined => (typeof value === 'number' ? value : undefined);
const asPercent = (value?: CountOrPercent): number | undefined =>
  typeof value === 'string' ? amountOf(value) : undefined;

function mustTerminateFirst(draft: ImagedDraft): boolean {
  const { maxSurge } = draft.spec.update;
  return (maxSurge !== undefined && amountOf(maxSurge) === 0) || capacityTypeOf(draft) === 'CAPACITY_BLOCK';
}

/** A reservation's spare slots decide it, once the units' sizes are known. */
export const hasDefaultStrategy = (draft: ImagedDraft): boolean =>
  draft.site.reservation.capacity.freeSlots !== undefined && !mustTerminateFirst(draft);

function updateConfig(draft: ImagedDraft, share: Share): NodegroupUpdateConfig {
  const terminatesFirst = mustTerminateFirst(draft);
  const batch = hasDefaultBatch(draft) && !terminatesFirst ? defaultBatch(draft, share) : share.maxUnavailable;
  return compact({
    maxUnavailable: asCount(batch),
    maxUnavailablePercentage: asPercent(batch),
    updateStrategy: terminatesFirst ? 'MINIMAL' : 'DEFAULT',
  });
}

/** EKS's own default, which it applies only to groups of more than five nodes unless it is stated. */
export const EKS_MAX_UNHEALTHY_PERCENT = 20;

/** Left to itself, EKS replaces all of a small group that is cut off. Where the pipeline repairs too, it is told to stop. */
function repairConfig({ spec, context }: ImagedDraft): NodeRepairConfig | undefined {
  if (!spec.nodeRepair) return spec.nodeRepair === undefined ? undefined : { enabled: false };
  const nodeRepair = spec.nodeRepair === true ? {} : spec.nodeRepair;
  const { maxUnhealthy = context.isLocal ? undefined : `${EKS_MAX_UNHEALTHY_PERCENT}%` } = nodeRepair;
  return compact({
    enabled: true,
    maxUnhealthyNodeThresholdCount: asCount(maxUnhealthy),
    maxUnhealthyNodeThresholdPercentage: asPercent(maxUnhealthy),
    maxParallelNodesRepairedCount: asCount(nodeRepair.maxParallel),
    maxParallelNodesRepairedPercentage: asPercent(nodeRepair.maxParallel),
    nodeRepairConfigOverrides: unlessEmpty(nodeRepair.overrides)?.map(({ condition, reason, waitMinutes, action }) => ({
      nodeMonitoringCondition: condition,
      nodeUnhealthyReason: reason,
      minRepairWaitTimeMins: waitMinutes,
      repairAction: action,
    })),
  });
}

/** The fields that EKS cannot change on a live group. */
export function managedShape(draft: ImagedDraft, share: Share, { roleArn }: Identity) {
  const capacityType = capacityTypeOf(draft);
  return {
    subnets: share.subnetIds,
    nodeRole: roleArn,
    capacityType,
    instanceTypes: hasTypeInTemplate(draft) ? undefined : draft.site.typeNames,
    amiType: draft.image.amiType,
  } satisfies Partial<CreateNodegroupCommandInput>;
}

/** Without these EKS would take the cluster's version and the newest release. With a custom AMI it forbids them. */
export const managedRelease = ({
  image: { amiType, pin },
}: ImagedDraft): { version?: string; releaseVersion?: string } =>
  amiType ? { version: pin.kubernetesVersion, releaseVersion: pin.release } : {};

export function managedInput(
  draft: ImagedDraft,
  share: Share,
  identity: Identity,
  names: UnitNames,
): CreateNodegroupCommandInput {
  const { spec } = draft;
  const { min, desired, max } = share.size;
  const taints = spec.taints.map(({ key, value, effect }) => compact({ key, value, effect: API_EFFECTS[effect] }));
  return compact({
    clusterName: spec.cluster.name,
    nodegroupName: names.unit,
    scalingConfig: { minSize: min, desiredSize: desired, maxSize: max },
    ...managedShape(draft, share, identity),
    ...managedRelease(draft),
    launchTemplate: { name: names.template, version: '1' },
    labels: unlessEmpty(nodeLabels(draft, share)),
    taints: unlessEmpty(taints),
    tags: groupTags(draft),
    updateConfig: updateConfig(draft, share),
    nodeRepairConfig: repairConfig(draft),
  });
}
