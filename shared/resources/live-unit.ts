import {
  AutoScalingClient,
  type AutoScalingGroup,
  type Instance,
  paginateDescribeAutoScalingGroups,
} from '@aws-sdk/client-auto-scaling';
import { DescribeNodegroupCommand, EKSClient, type Nodegroup } from '@aws-sdk/client-eks';
import type { Aws } from '../aws/clients.ts';
import { unlessMissing } from '../aws/errors.ts';
import { collect } from '../aws/pages.ts';
import { keepsItsSource } from '../plan/adoption.ts';
import type { Size, Unit } from '../plan/types.ts';
import type { ResourceKind } from '../spec/change.ts';
import { sum } from '../spec/sum.ts';
import { type Tags, tagMap } from '../spec/tags.ts';
import { described } from './lifecycle.ts';
import { assertOwned, type Scope } from './scope.ts';

export type UnitName = Pick<Unit, 'type' | 'key' | 'name'>;

/** An ASG, or a managed group together with the ASG that EKS runs it on. */
export interface LiveUnit extends UnitName {
  nodegroup?: Nodegroup;
  /** Missing while EKS has yet to make it. */
  asg?: AutoScalingGroup;
  /** From the ASG, since the autoscaler changes it there and EKS's description lags. */
  size: Size;
  instances: Instance[];
  templateVersion?: number;
  tags: Tags;
  deleting: boolean;
}

export const unitKind = ({ type }: Pick<UnitName, 'type'>): ResourceKind =>
  type === 'managed' ? 'managed-node-group' : 'auto-scaling-group';

export const isLeavingAsg = ({ LifecycleState = 'Pending' }: Partial<Instance>): boolean =>
  /^(Terminat|Detach)/.test(LifecycleState);

/** They are on their way out, and run on until their lifecycle hooks are answered. A managed group's are EKS's to drain. */
export const heldByHook = ({ nodegroup, instances }: LiveUnit): Instance[] =>
  nodegroup ? [] : instances.filter(({ LifecycleState }) => LifecycleState === 'Terminating:Wait');

/** Somebody has set it aside. It does not count towards the desired size. */
export const isInStandby = ({ LifecycleState = 'Pending' }: Partial<Instance>): boolean =>
  LifecycleState.endsWith('Standby');

export const runningIn = (unit: LiveUnit): Instance[] =>
  unit.instances.filter((instance) => !isLeavingAsg(instance) && !isInStandby(instance));

export const weightRunningIn = (unit: LiveUnit): number =>
  sum(runningIn(unit).map(({ WeightedCapacity = 1 }) => Number(WeightedCapacity)));

export const isUpdatable = ({ nodegroup }: LiveUnit): boolean =>
  !nodegroup || nodegroup.status === 'ACTIVE' || nodegroup.status === 'DEGRADED';

export const templateOf = (
  asg: Pick<AutoScalingGroup, 'LaunchTemplate' | 'MixedInstancesPolicy'> | undefined,
): AutoScalingGroup['LaunchTemplate'] =>
  asg?.LaunchTemplate ?? asg?.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;

/** Whether the ASG names `$Latest` or `$Default`, so that others choose what it launches. */
export const followsAlias = (asg: AutoScalingGroup | undefined): boolean =>
  templateOf(asg) !== undefined && Number.isNaN(Number(templateOf(asg)?.Version));

export const isOffTemplate = ({ asg }: LiveUnit, { LaunchTemplate }: Instance): boolean =>
  asg !== undefined && LaunchTemplate?.Version !== templateOf(asg)?.Version;

/** A managed node that a failed update has left on another version. With a health issue, it may be the ASG that is off. */
export const isStray = (live: LiveUnit, instance: Instance): boolean =>
  live.nodegroup?.status === 'ACTIVE' && isOffTemplate(live, instance);

/** Whether an instance has to be replaced, once the unit itself is on its template. `current` are versions of that. */
export function isOutdatedIn(live: LiveUnit, unit: Unit, current: number[], instance: Instance): boolean {
  if (unit.asFound?.earlierNodes.includes(instance.InstanceId ?? '')) return false;
  if (live.nodegroup) return isStray(live, instance);
  const own = unit.launchTemplate.LaunchTemplateName;
  const { LaunchTemplateName = keepsItsSource(unit) ? '' : own, Version } = instance.LaunchTemplate ?? {};
  return LaunchTemplateName === own ? !current.includes(Number(Version)) : !keepsItsSource(unit);
}

async function describeAsg({ aws }: Scope, name: string): Promise<AutoScalingGroup | undefined> {
  const pages = paginateDescribeAutoScalingGroups(
    { client: aws.client(AutoScalingClient) },
    { AutoScalingGroupNames: [name] },
  );
  return (await collect(pages, (page) => page.AutoScalingGroups))[0];
}

const sizeOf = ({ MinSize = 0, DesiredCapacity = 0, MaxSize = 0 }: Partial<AutoScalingGroup>): Size => ({
  min: MinSize,
  desired: DesiredCapacity,
  max: MaxSize,
});

export function managedUnitOf(key: string, nodegroup: Nodegroup, asg: AutoScalingGroup | undefined): LiveUnit {
  const { minSize, desiredSize, maxSize } = nodegroup.scalingConfig ?? {};
  return {
    type: 'managed',
    key,
    name: nodegroup.nodegroupName ?? '',
    nodegroup,
    asg,
    size: sizeOf(asg ?? { MinSize: minSize, DesiredCapacity: desiredSize, MaxSize: maxSize }),
    instances: asg?.Instances ?? [],
    templateVersion: Number(nodegroup.launchTemplate?.version),
    tags: nodegroup.tags ?? {},
    deleting: nodegroup.status === 'DELETING',
  };
}

export const selfManagedUnitOf = (key: string, asg: AutoScalingGroup): LiveUnit => ({
  type: 'self-managed',
  key,
  name: asg.AutoScalingGroupName ?? '',
  asg,
  size: sizeOf(asg),
  instances: asg.Instances ?? [],
  templateVersion: Number(templateOf(asg)?.Version),
  tags: tagMap(asg.Tags),
  deleting: Boolean(asg.Status),
});

export async function describeNodegroup(
  aws: Aws,
  clusterName: string,
  nodegroupName: string,
): Promise<Nodegroup | undefined> {
  const describe = new DescribeNodegroupCommand({ clusterName, nodegroupName });
  return (await unlessMissing(aws.client(EKSClient).send(describe)))?.nodegroup;
}

export const asgNameOf = ({ resources }: Nodegroup): string | undefined => resources?.autoScalingGroups?.[0]?.name;

async function observeManaged(scope: Scope, { key, name }: UnitName): Promise<LiveUnit | undefined> {
  const nodegroup = await describeNodegroup(scope.aws, scope.cluster.name, name);
  if (!nodegroup) return undefined;
  const asgName = asgNameOf(nodegroup);
  return managedUnitOf(key, nodegroup, asgName ? await describeAsg(scope, asgName) : undefined);
}

async function observeSelfManaged(scope: Scope, { key, name }: UnitName): Promise<LiveUnit | undefined> {
  const asg = await describeAsg(scope, name);
  return asg && selfManagedUnitOf(key, asg);
}

/** Whatever bears the name, whoever owns it. */
export const observeAnyUnit = (scope: Scope, unit: UnitName): Promise<LiveUnit | undefined> =>
  unit.type === 'managed' ? observeManaged(scope, unit) : observeSelfManaged(scope, unit);

export async function observeUnit(scope: Scope, unit: UnitName): Promise<LiveUnit | undefined> {
  const live = await observeAnyUnit(scope, unit);
  if (live) assertOwned(scope, live.tags, described(unitKind(unit), unit.name));
  return live;
}
