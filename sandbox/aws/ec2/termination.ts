import { schedule } from '../agenda.ts';
import type { Context } from '../context.ts';
import type { Cloud } from '../state/cloud.ts';
import type { Instance } from '../state/compute.ts';
import { releaseCapacity } from './capacity.ts';

const SHOWN_SECONDS = 3600;

/** The instance's Auto Scaling group, and EKS behind it, look at what has changed. */
export function tellGroup(context: Context, { groupName, managed }: Instance): void {
  if (groupName) schedule(context, 0, 'member-changed', groupName);
  if (managed) schedule(context, 0, 'nodegroup-checks', `${managed.cluster} ${managed.nodegroup}`);
}

/** What ended an instance: a call to Auto Scaling, the ASG itself, EKS in an update or a deletion, EC2, or an incident. */
export type Terminator = 'call' | 'scale-in' | 'eks-update' | 'eks-deadline' | 'eks-delete' | 'ec2' | 'incident';

export type TerminationListener = (context: Context, instance: Instance, by: Terminator) => void;

const listeners = new WeakMap<Cloud, TerminationListener[]>();

/** Told just before each instance's end is settled, while its node and pods are still as they were. */
export function onTermination(cloud: Cloud, listener: TerminationListener): void {
  listeners.set(cloud, [...(listeners.get(cloud) ?? []), listener]);
}

export function announceEnd(context: Context, instance: Instance, by: Terminator): void {
  if (instance.isEnding) return;
  for (const listener of listeners.get(context.cloud) ?? []) listener(context, instance, by);
  instance.isEnding = true;
}

export function terminateInstance(context: Context, instance: Instance, by: Terminator = 'ec2'): void {
  if (instance.terminatedAt !== undefined) return;
  announceEnd(context, instance, by);
  instance.State = { Code: 32, Name: 'shutting-down' };
  instance.terminatedAt = context.now;
  instance.node = undefined;
  schedule(context, context.cloud.timings.terminate, 'instance-ends', instance.InstanceId);
  tellGroup(context, instance);
}

function detachVolumes({ region }: Context, { BlockDeviceMappings = [] }: Instance): void {
  for (const volume of BlockDeviceMappings.flatMap(({ Ebs }) => region.volumes[Ebs?.VolumeId ?? ''] ?? [])) {
    if (volume.Attachments?.[0]?.DeleteOnTermination) delete region.volumes[volume.VolumeId];
    else Object.assign(volume, { State: 'available', Attachments: [] });
  }
}

/** Interfaces hold on to their security groups for a while after the instance has gone. */
function detachInterfaces(context: Context, { NetworkInterfaces }: Instance): void {
  const attached = NetworkInterfaces.flatMap((one) => context.region.networkInterfaces[one.NetworkInterfaceId] ?? []);
  const ids = attached.flatMap((one) => (one.Attachment?.DeleteOnTermination ? one.NetworkInterfaceId : []));
  for (const one of attached) Object.assign(one, { Status: 'available', Attachment: undefined });
  schedule(context, context.cloud.timings.interfaceLinger, 'interfaces-released', ids.join(' '));
}

export function endInstance(context: Context, instance: Instance): void {
  const { InstanceId, Placement, groupName = '' } = instance;
  const { placementGroups, autoScalingGroups } = context.region;
  instance.State = { Code: 48, Name: 'terminated' };
  releaseCapacity(context, instance);
  detachVolumes(context, instance);
  detachInterfaces(context, instance);
  Object.assign(instance, { NetworkInterfaces: [], BlockDeviceMappings: [], SecurityGroups: [], userData: undefined });
  delete placementGroups[Placement.GroupId ?? '']?.members[InstanceId];
  delete autoScalingGroups[groupName]?.members[InstanceId];
  schedule(context, SHOWN_SECONDS, 'instance-forgotten', InstanceId);
  tellGroup(context, instance);
}
