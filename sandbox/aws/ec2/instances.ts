import {
  DescribeInstanceStatusCommand,
  DescribeInstancesCommand,
  DescribeVolumesCommand,
  GetConsoleOutputCommand,
  type InstanceStatus,
  RebootInstancesCommand,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import { fail } from '../aws-error.ts';
import { page } from '../paging.ts';
import { operation, type Service } from '../service.ts';
import type { Instance, Volume } from '../state/compute.ts';
import type { Wire } from '../state/wire.ts';
import { describe, get, type Kind, matching } from './kind.ts';
import { rebootInstance } from './reboot.ts';
import { terminateInstance } from './termination.ts';

export const INSTANCES: Kind<Instance> = {
  key: 'Instances',
  noun: 'instance ID',
  prefix: 'i',
  idFilter: 'instance-id',
  missingCode: 'InvalidInstanceID.NotFound',
  tableOf: (region) => region.instances,
  idOf: (instance) => instance.InstanceId,
  tagsOf: (instance) => instance.Tags,
  fixed: {
    'instance-id': (instance) => instance.InstanceId,
    'instance-type': (instance) => instance.InstanceType,
    'instance-lifecycle': (instance) => instance.InstanceLifecycle,
    'image-id': (instance) => instance.ImageId,
    'subnet-id': (instance) => instance.SubnetId,
    'vpc-id': (instance) => instance.VpcId,
    'availability-zone': (instance) => instance.Placement.AvailabilityZone,
    'availability-zone-id': (instance) => instance.Placement.AvailabilityZoneId,
    'placement-group-name': (instance) => instance.Placement.GroupName,
    'private-dns-name': (instance) => instance.PrivateDnsName,
    'iam-instance-profile.arn': (instance) => instance.IamInstanceProfile?.Arn,
    'instance.group-id': (instance) => instance.SecurityGroups?.map(({ GroupId }) => GroupId),
  },
  changing: {
    'instance-state-name': (instance) => instance.State.Name,
    'capacity-reservation-id': (instance) => instance.CapacityReservationId,
  },
};

export const VOLUMES: Kind<Volume> = {
  key: 'Volumes',
  noun: 'volume',
  prefix: 'vol',
  idFilter: 'volume-id',
  missingCode: 'InvalidVolume.NotFound',
  tableOf: (region) => region.volumes,
  idOf: (volume) => volume.VolumeId,
  tagsOf: (volume) => volume.Tags,
  fixed: {
    'volume-id': (volume) => volume.VolumeId,
    'attachment.instance-id': (volume) => volume.Attachments?.map(({ InstanceId }) => InstanceId),
  },
  changing: { status: (volume) => volume.State },
};

const describeInstances = operation(DescribeInstancesCommand, (input, context) => {
  if (input.InstanceIds && input.MaxResults) {
    fail('InvalidParameterCombination', 'The parameter instancesSet cannot be used with the parameter maxResults');
  }
  const { items, next } = describe(context, INSTANCES, input, input.InstanceIds);
  const Reservations = items.map((instance) => ({
    ReservationId: instance.InstanceId.replace('i-', 'r-'),
    OwnerId: context.account.id,
    Instances: [instance],
  }));
  return { Reservations, NextToken: next };
});

function statusOf({ InstanceId, Placement, State, fault, retiresAt }: Instance): Wire<InstanceStatus> {
  const check = (ImpairedSince?: number) =>
    ImpairedSince === undefined
      ? ({
          Status: 'ok',
          Details: [{ Name: 'reachability', Status: 'passed' }],
        } satisfies Wire<InstanceStatus>['SystemStatus'])
      : ({
          Status: 'impaired',
          Details: [{ Name: 'reachability', Status: 'failed', ImpairedSince }],
        } satisfies Wire<InstanceStatus>['SystemStatus']);
  const since = fault?.kind === 'failed-status-check' ? fault.since : undefined;
  const Description = 'The instance is running on degraded hardware';
  return {
    InstanceId,
    AvailabilityZone: Placement.AvailabilityZone,
    InstanceState: State,
    // A reboot does not leave a bad host.
    SystemStatus: check(fault?.rebootHeals ? undefined : since),
    InstanceStatus: check(since),
    Events: retiresAt ? [{ Code: 'instance-retirement', Description, NotBefore: retiresAt }] : undefined,
  };
}

const describeStatus = operation(DescribeInstanceStatusCommand, (input, context) => {
  const { InstanceIds = [], Filters, MaxResults, NextToken, IncludeAllInstances } = input;
  if (Filters) fail('InvalidParameterValue', 'The sandbox has no filters for DescribeInstanceStatus.');
  if (InstanceIds.length > 100 || (InstanceIds.length > 0 && MaxResults))
    fail('InvalidParameterCombination', 'A call takes at most 100 instances, and then no MaxResults.');
  const listed = matching(context, INSTANCES, undefined, InstanceIds).filter(
    ({ State }) => IncludeAllInstances || State.Name === 'running',
  );
  const { items, next } = page(context, listed, { token: NextToken, limit: MaxResults });
  return { InstanceStatuses: items.map(statusOf), NextToken: next };
});

const describeVolumes = operation(DescribeVolumesCommand, (input, context) => {
  const { items, next } = describe(context, VOLUMES, input, input.VolumeIds);
  return { Volumes: items, NextToken: next };
});

const terminateInstances = operation(TerminateInstancesCommand, ({ InstanceIds }, context) => {
  const named = InstanceIds.map((id) => get(context, INSTANCES, id));
  const TerminatingInstances = named.map((instance) => {
    const PreviousState = instance.State;
    terminateInstance(context, instance);
    return { InstanceId: instance.InstanceId, PreviousState, CurrentState: instance.State };
  });
  return { TerminatingInstances };
});

const rebootInstances = operation(RebootInstancesCommand, ({ InstanceIds }, context) => {
  const named = InstanceIds.map((id) => get(context, INSTANCES, id));
  for (const instance of named) rebootInstance(context, instance);
  return {};
});

const getConsoleOutput = operation(GetConsoleOutputCommand, ({ InstanceId }, context) => {
  const { consoleOutput } = get(context, INSTANCES, InstanceId);
  return { InstanceId, Timestamp: context.now, Output: consoleOutput && Buffer.from(consoleOutput).toString('base64') };
});

export const instances: Service = {
  name: 'ec2',
  protocol: 'ec2Query',
  operations: [
    describeInstances,
    describeStatus,
    describeVolumes,
    terminateInstances,
    rebootInstances,
    getConsoleOutput,
  ],
};
