import type * as AutoScaling from '@aws-sdk/client-auto-scaling';
import type * as EC2 from '@aws-sdk/client-ec2';
import type { Having, Table, Wire } from './wire.ts';

export type ImageFamily = 'al2023' | 'al2' | 'bottlerocket' | 'ubuntu' | 'windows' | 'plain';

export type Image = Having<EC2.Image, 'ImageId' | 'Architecture' | 'RootDeviceName'> & {
  /** What reads the user data. `plain` is an OS without Kubernetes; unset is a custom image that may be any of them. */
  family?: ImageFamily;
  accelerator?: 'nvidia' | 'neuron';
  kubernetesVersion?: string;
  release?: string;
  /** Its instances run, and never join. */
  isBad?: boolean;
};

export type KeyPair = Having<EC2.KeyPairInfo, 'KeyPairId' | 'KeyName'>;

export type PlacementGroup = Having<EC2.PlacementGroup, 'GroupId' | 'GroupName' | 'Strategy'> & {
  /** The zone of each instance that it holds, by instance id. */
  members: Table<string>;
};

export type TemplateData = Wire<EC2.RequestLaunchTemplateData>;

export interface TemplateVersion {
  number: number;
  description?: string;
  createdAt: number;
  data: TemplateData;
}

export type LaunchTemplate = Having<
  EC2.LaunchTemplate,
  'LaunchTemplateId' | 'LaunchTemplateName' | 'DefaultVersionNumber' | 'LatestVersionNumber'
> & { versions: Table<TemplateVersion> };

export type Snapshot = Having<EC2.Snapshot, 'SnapshotId' | 'VolumeSize'>;

export type Volume = Having<EC2.Volume, 'VolumeId'>;

/** What a launch asked of reservations, with the template's and the ASG's settings put together. */
export interface ReservationRequest {
  preference?: 'open' | 'none' | 'capacity-reservations-only' | 'capacity-reservations-first';
  reservationIds: string[];
  groupArns: string[];
  marketType?: string;
}

export interface InstanceFault {
  kind: 'not-ready' | 'failed-status-check' | 'accelerator-fault' | 'missing-device';
  reason?: string;
  since: number;
  rebootHeals: boolean;
}

export type Instance = Having<
  Omit<EC2.Instance, 'NetworkInterfaces'>,
  'InstanceId' | 'InstanceType' | 'ImageId' | 'SubnetId' | 'VpcId' | 'LaunchTime' | 'PrivateDnsName' | 'Tags'
> & {
  State: Having<EC2.InstanceState, 'Name'>;
  Placement: Having<EC2.Placement, 'AvailabilityZone' | 'AvailabilityZoneId'>;
  /** Each lists its own security groups and `InterfaceType`. */
  NetworkInterfaces: Having<EC2.InstanceNetworkInterface, 'NetworkInterfaceId' | 'Groups'>[];
  /** Base64. For a managed group it is the user's share only. */
  userData?: string;
  roleName?: string;
  groupName?: string;
  /** `bootstrapped`: EKS added its own user data, because the template names no image. */
  managed?: { cluster: string; nodegroup: string; bootstrapped: boolean };
  reservationRequest: ReservationRequest;
  /** Set from the moment that it is a Ready node. */
  node?: { cluster: string; joinedAt: number };
  consoleOutput?: string;
  joinAttempts: number;
  /** When its last reboot is over. */
  rebootedAt?: number;
  /** What an incident has done to it, until that is healed. */
  fault?: InstanceFault;
  /** An incident has hit it, and no reboot has healed it since. */
  isStruck?: boolean;
  healedAt?: number;
  /** When EC2 will retire it. */
  retiresAt?: number;
  /** Its end is settled, though a lifecycle hook may keep it running. */
  isEnding?: true;
  /** When it began to shut down. */
  terminatedAt?: number;
  /** What it counts against, until it is terminated. */
  quota?: { code: string; vcpus: number };
};

export interface GroupMember {
  instanceId: string;
  template: Required<Wire<AutoScaling.LaunchTemplateSpecification>>;
  weight?: number;
  isProtected: boolean;
  isInStandby?: boolean;
  /** In `Terminating:Wait`: the time-out of each hook that has yet to be completed. EKS's own has no entry. */
  held?: { since: number; timesOutAt: Table<number> };
  /** Its group launches another in its place, and ends it once that runs. */
  isAtRisk?: boolean;
}

/** `Instances` is worked out from `members` when the group is described. */
export type AutoScalingGroup = Having<
  Omit<AutoScaling.AutoScalingGroup, 'Instances'>,
  'DesiredCapacity' | 'Tags' | 'SuspendedProcesses' | 'EnabledMetrics' | 'TargetGroupARNs' | 'LoadBalancerNames'
> & {
  members: Table<GroupMember>;
  /** By name. */
  hooks?: Table<Having<AutoScaling.LifecycleHook, 'LifecycleHookName' | 'HeartbeatTimeout' | 'GlobalTimeout'>>;
  /** Newest first. */
  activities: Wire<AutoScaling.Activity>[];
  /** When it will next compare its size with the desired one. */
  scalesAt?: number;
  /** Set while launches fail. */
  failing?: { since: number; message: string };
  managed?: Instance['managed'];
};
