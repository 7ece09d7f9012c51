import {
  AutoScalingClient,
  type AutoScalingGroup,
  CreateAutoScalingGroupCommand,
  type CreateAutoScalingGroupCommandInput,
  DeleteAutoScalingGroupCommand,
  type InstancesDistribution,
  SetInstanceProtectionCommand,
  UpdateAutoScalingGroupCommand,
  type UpdateAutoScalingGroupCommandInput,
} from '@aws-sdk/client-auto-scaling';
import { DescribeLaunchTemplateVersionsCommand, EC2Client } from '@aws-sdk/client-ec2';
import { unlessMissing } from '../aws/errors.ts';
import { keepsItsSource } from '../plan/adoption.ts';
import type { SelfManagedUnit, Size, Unit } from '../plan/types.ts';
import type { FieldChange } from '../spec/change.ts';
import { compareAttachments, updateAttachments } from './asg-attachments.ts';
import { diffAsgTags, retagAsg, withTagsInDoubt } from './asg-tags.ts';
import { batches, diffWanted } from './diff.ts';
import { followsAlias, type LiveUnit, templateOf } from './live-unit.ts';
import { creating, notVisibleYet, type Scope } from './scope.ts';

type AsgInput = CreateAutoScalingGroupCommandInput;

/** A missing group, or a missing instance of one, is a `ValidationError` that only its text tells apart. */
export const isGoneFromAsg = (error: unknown): boolean =>
  error instanceof Error && error.name === 'ValidationError' && /not found/i.test(error.message);

/**
 * IAM and EC2 show a new profile or template some seconds before Auto Scaling accepts it. An account's first groups
 * also race to make the service-linked role.
 */
const TOO_EARLY =
  /Invalid IAM Instance Profile|launch template.* does not exist|Service-Linked Role.* has been taken/is;

function retryWhilePropagating(error: Error): never {
  throw TOO_EARLY.test(error.message) ? notVisibleYet(`role, profile or launch template (${error.message})`) : error;
}

/** Version 0 leaves the input's own, which is that of an adopted unit's template. */
export function atVersion<Asg extends AsgInput | AutoScalingGroup>(input: Asg, version: number): Asg {
  const copy = structuredClone(input);
  const template = templateOf(copy);
  if (template && version > 0) template.Version = `${version}`;
  return copy;
}

/**
 * Adoption leaves an ASG on `$Latest` or `$Default`, so it is judged by the number that this stands for now. Once that is
 * not the one that was adopted, it differs like any other setting, and the update pins it.
 */
export async function withAliasResolved({ aws }: Scope, live: LiveUnit, unit: Unit): Promise<LiveUnit> {
  const { asg, nodegroup } = live;
  if (!asg || nodegroup || !keepsItsSource(unit) || !followsAlias(asg)) return live;
  const { LaunchTemplateId, Version = '$Default' } = templateOf(asg) ?? {};
  const describe = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId, Versions: [Version] });
  const [resolved] = (await unlessMissing(aws.client(EC2Client).send(describe)))?.LaunchTemplateVersions ?? [];
  return { ...live, asg: atVersion(asg, resolved?.VersionNumber ?? 0) };
}

export const atSize = ({ min, desired, max }: Size): Pick<AsgInput, 'MinSize' | 'DesiredCapacity' | 'MaxSize'> => ({
  MinSize: min,
  DesiredCapacity: desired,
  MaxSize: max,
});

const sortedSubnets = (list = ''): string => list.split(',').sort().join(',');

function withDefaults(distribution: InstancesDistribution = {}): InstancesDistribution {
  const { SpotAllocationStrategy, SpotInstancePools = 2, SpotMaxPrice, OnDemandBaseCapacity = 0 } = distribution;
  return {
    ...distribution,
    OnDemandBaseCapacity,
    SpotInstancePools: SpotAllocationStrategy === 'lowest-price' ? SpotInstancePools : undefined,
    SpotMaxPrice: SpotMaxPrice ? `${Number(SpotMaxPrice)}` : '',
  };
}

/** What `UpdateAutoScalingGroup` can change, sizes aside. It keeps what is left out, so those get their defaults. */
function settingsOf(input: AsgInput, live: AutoScalingGroup): UpdateAutoScalingGroupCommandInput {
  const { MinSize, MaxSize, DesiredCapacity, Tags, TargetGroupARNs, LoadBalancerNames, ...settings } = input;
  const policy = input.MixedInstancesPolicy;
  return {
    CapacityRebalance: false,
    MaxInstanceLifetime: 0,
    NewInstancesProtectedFromScaleIn: false,
    CapacityReservationSpecification: { CapacityReservationPreference: 'default' },
    // The default role is the one without a custom suffix.
    ServiceLinkedRoleARN: live.ServiceLinkedRoleARN?.replace(/(?<=\/AWSServiceRoleForAutoScaling)_.+$/, ''),
    ...settings,
    VPCZoneIdentifier: sortedSubnets(input.VPCZoneIdentifier),
    MixedInstancesPolicy: policy && { ...policy, InstancesDistribution: withDefaults(policy.InstancesDistribution) },
  };
}

function liveSettings(live: AutoScalingGroup): UpdateAutoScalingGroupCommandInput {
  const { Instances, Tags, ...described } = live;
  return settingsOf(described, live);
}

/** Only what differs: Auto Scaling checks the caller's right to each template and role that a call names. */
function changedSettings(
  live: AutoScalingGroup,
  input: AsgInput,
  isInDoubt: boolean,
): Partial<UpdateAutoScalingGroupCommandInput> {
  const current = isInDoubt ? { ServiceLinkedRoleARN: liveSettings(live).ServiceLinkedRoleARN } : liveSettings(live);
  const wanted = Object.entries(settingsOf(input, live));
  return Object.fromEntries(wanted.filter(([name, value]) => diffWanted(current, { [name]: value }).length > 0));
}

export function compareAsg(
  scope: Scope,
  live: AutoScalingGroup,
  unit: SelfManagedUnit,
  version: number,
): FieldChange[] {
  return [
    ...diffWanted(liveSettings(live), settingsOf(atVersion(unit.input, version), live)),
    ...compareAttachments(scope, live, unit),
    ...diffAsgTags(scope, live, unit.input.Tags).fields,
  ];
}

export async function createAsg(scope: Scope, unit: SelfManagedUnit, version: number, size: Size): Promise<void> {
  const input = { ...atVersion(unit.input, version), ...atSize(size) };
  const create = scope.aws.client(AutoScalingClient).send(new CreateAutoScalingGroupCommand(input));
  await creating(`Auto Scaling group ${unit.name}`, create).catch(retryWhilePropagating);
  await updateAttachments(
    scope,
    { TargetGroupARNs: input.TargetGroupARNs, LoadBalancerNames: input.LoadBalancerNames },
    unit,
  );
}

/** Changes all but sizes. Running instances stay as they are. A read that is in doubt spares no write. */
export async function updateAsg(
  scope: Scope,
  live: AutoScalingGroup,
  unit: SelfManagedUnit,
  version: number,
  isInDoubt: boolean,
): Promise<void> {
  const input = atVersion(unit.input, version);
  await updateAttachments(scope, live, unit);
  await retagAsg(scope, isInDoubt ? withTagsInDoubt(scope, live) : live, input.Tags);
  const changed = changedSettings(live, input, isInDoubt);
  if (Object.keys(changed).length === 0) return;
  const update = new UpdateAutoScalingGroupCommand({ ...changed, AutoScalingGroupName: unit.name });
  await scope.aws.client(AutoScalingClient).send(update).catch(retryWhilePropagating);
}

export async function resizeAsg({ aws }: Scope, AutoScalingGroupName: string, size: Partial<Size>): Promise<void> {
  const input = { AutoScalingGroupName, MinSize: size.min, DesiredCapacity: size.desired, MaxSize: size.max };
  await aws.client(AutoScalingClient).send(new UpdateAutoScalingGroupCommand(input));
}

/** A higher minimum raises the desired size and never lowers it, even if the autoscaler has just gone further. */
export async function growAsg(scope: Scope, name: string, desired: number, min: number): Promise<void> {
  await resizeAsg(scope, name, { min: desired });
  if (min < desired) await resizeAsg(scope, name, { min });
}

const PROTECTIONS_PER_CALL = 50;

/** False if an instance is out of service. That makes AWS refuse the whole call, so the others are then taken one by one. */
export async function protectInstances(
  scope: Scope,
  name: string,
  instanceIds: string[],
  isProtected: boolean,
): Promise<boolean> {
  let areInService = true;
  for (const InstanceIds of batches(instanceIds, PROTECTIONS_PER_CALL)) {
    const input = { AutoScalingGroupName: name, InstanceIds, ProtectedFromScaleIn: isProtected };
    try {
      await scope.aws.client(AutoScalingClient).send(new SetInstanceProtectionCommand(input));
    } catch (error) {
      if ((error as Error).name !== 'ValidationError') throw error;
      areInService = false;
      if (InstanceIds.length > 1) for (const id of InstanceIds) await protectInstances(scope, name, [id], isProtected);
    }
  }
  return areInService;
}

/** Ends its instances too, so drain them first. False while AWS is busy with the group. */
export async function deleteAsg({ aws }: Scope, AutoScalingGroupName: string): Promise<boolean> {
  try {
    await aws
      .client(AutoScalingClient)
      .send(new DeleteAutoScalingGroupCommand({ AutoScalingGroupName, ForceDelete: true }));
    return true;
  } catch (error) {
    if (isGoneFromAsg(error)) return true;
    if (/ResourceInUse|ScalingActivityInProgress/.test((error as Error).name)) return false;
    throw error;
  }
}
