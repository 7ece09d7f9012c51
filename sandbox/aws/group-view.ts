import { silences } from '../kube/controllers/faults.ts';
import { openKube } from '../kube/open.ts';
import type { Kube } from '../kube/state.ts';
import type { Member } from './autoscaling/members.ts';
import { liveMembersOf } from './autoscaling/members.ts';
import type { Context } from './context.ts';
import { contextIn, extension } from './context.ts';
import { GROUP_TAG } from './leftovers.ts';
import type { AutoScalingGroup, Instance } from './state/compute.ts';

/** A node group as AWS and its cluster have it, found by its ownership tag alone. */
export interface GroupView {
  asgs: AutoScalingGroup[];
  /** Without those that are in Standby or shutting down. */
  members: Member[];
  ready: Member[];
  desired: number;
}

export const groupIdOf = ({ Tags }: Pick<Instance, 'Tags'>): string | undefined =>
  Tags.find(({ Key }) => Key === GROUP_TAG)?.Value;

export function groupIdOfAsg({ region }: Context, asg: AutoScalingGroup): string | undefined {
  const nodegroup = asg.managed && region.clusters[asg.managed.cluster]?.nodegroups[asg.managed.nodegroup];
  return nodegroup ? nodegroup.tags[GROUP_TAG] : groupIdOf(asg);
}

export const clustersIn = (context: Context): Kube[] =>
  Object.keys(extension(context.region, 'kubernetes', () => ({}))).map((name) => openKube(context, name));

export const placesIn = (moment: Pick<Context, 'cloud' | 'now'>): Context[] =>
  Object.values(moment.cloud.accounts).flatMap(({ id, regions }) =>
    Object.keys(regions).map((region) => contextIn(moment, id, region)),
  );

export function isServing(context: Context, { node, fault, PrivateDnsName }: Instance): boolean {
  return (
    node !== undefined &&
    !silences(fault) &&
    openKube(context, node.cluster).state.machines[PrivateDnsName]?.silentSince === undefined
  );
}

export function viewOf(context: Context, asgs: AutoScalingGroup[]): GroupView {
  const members = asgs.flatMap((asg) => liveMembersOf(context, asg));
  const ready = members.filter(({ instance }) => isServing(context, instance));
  return { asgs, members, ready, desired: asgs.reduce((sum, { DesiredCapacity }) => sum + DesiredCapacity, 0) };
}

export const viewGroup = (context: Context, id: string): GroupView =>
  viewOf(
    context,
    Object.values(context.region.autoScalingGroups).filter((asg) => groupIdOfAsg(context, asg) === id),
  );
