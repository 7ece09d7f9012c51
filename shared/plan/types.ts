import type { CreateAutoScalingGroupCommandInput } from '@aws-sdk/client-auto-scaling';
import type {
  CreateLaunchTemplateCommandInput,
  CreatePlacementGroupCommandInput,
  CreateSecurityGroupCommandInput,
  ImportKeyPairCommandInput,
  IpPermission,
} from '@aws-sdk/client-ec2';
import type { CreateNodegroupCommandInput, NodegroupUpdateStrategies } from '@aws-sdk/client-eks';
import type { CreateInstanceProfileCommandInput, CreateRoleCommandInput } from '@aws-sdk/client-iam';
import type { ResourceKind } from '../spec/change.ts';
import type { Problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import type { Tags } from '../spec/tags.ts';
import type { ImageSource } from './image/stock.ts';
import type { NodeProfile } from './reservations/reservation.ts';
import type { ReservationGroupPlan } from './reservations/types.ts';

/** All that planning needs to know of an image, so that a pinned one is never looked up again. */
export interface ImagePin {
  chosenFor: string;
  id: string;
  family: string;
  release?: string;
  kubernetesVersion: string;
  architecture: string;
  rootDevice: string;
  /** GiB, by device name. */
  snapshotSizes: Record<string, number>;
  ena: boolean;
  createdAt?: number;
  /** Where newer ones are looked for, under `autoUpgrade`. */
  source?: ImageSource;
}

export interface ZonePin {
  chosenFor: string;
  ids: string[];
  names: string[];
  subnetsChosenFor: string;
  subnetIds: string[];
  /** The subnets that the group began with. It keeps its shape while it only gains others. */
  firstSubnetIds: string[];
  /** The last `fallbackStep` that was acted on. */
  fallbackStep: number;
  /** The zones and types that fallback has left behind. */
  tried: string[];
}

/** An ASG or managed group as `adopt` found it. */
export interface AdoptedUnit {
  name: string;
  /** The template that takes its new versions: the one it was found on, unless others may use that. */
  templateName: string;
  /** What it launched from, by the number that `$Latest` or `$Default` then stood for. */
  source?: { name: string; version: string };
  /** For a managed group without a template. */
  withoutTemplate?: Pick<CreateNodegroupCommandInput, 'diskSize' | 'remoteAccess'>;
  /** The hash of the template data that its first request gave. Unset where a version of ours holds just that. */
  madeOf?: string;
  releaseVersion?: string;
  updateStrategy?: NodegroupUpdateStrategies;
  /** Instances of earlier versions, which wait for its next roll. */
  earlierNodes: string[];
  /** The instance types that ran then, and that the unit no longer launches. */
  earlierTypes?: string[];
}

/** What no request can say of an adopted group. */
export interface Adoption {
  units: AdoptedUnit[];
  /** Those that stay for as long as the request or its template refers to them. */
  resources: { kind: ResourceKind; name: string; id?: string }[];
  /** The role whose nodes the cluster admitted already. */
  roleArn?: string;
  /** A managed group that was made without instance types takes its one type from its template, for life. */
  hasTypeInTemplate?: boolean;
  /** The CloudFormation stack that made it. */
  stack?: string;
}

/** Earlier choices that must not drift. Each holds only while the request fields that led to it stay the same. */
export interface Pins {
  image?: ImagePin;
  zones?: ZonePin;
  instanceTypes?: { chosenFor: string; names: string[] };
  /** The version of the user's own launch template, where the request names none. */
  baseTemplate?: { chosenFor: string; version: number };
  adoption?: Adoption;
}

/** What the rebalancer gave a pooled group. It is kept beside the user's spec, never in it. */
export interface Assignment {
  reservationIds: string[];
  /** The zone that the group is to be in. */
  zoneId?: string;
  /** By reservation, the nodes that may stay in it. The others leave before their replacements launch. */
  yields?: Record<string, number>;
}

/** An ASG or managed group that the pipeline has made, or was about to make. */
export interface HeldUnit {
  key: string;
  name: string;
  shapeHash: string;
}

export interface PlanContext {
  installation: string;
  partition: string;
  /** Nothing of the pipeline's watches the nodes. */
  isLocal?: boolean;
  /** The boundary that created roles get when the request names none. */
  defaultBoundaryArn?: string;
  pins: Pins;
  /** A unit keeps the name held under its key and shape; any other takes the first name that is not held. */
  held: HeldUnit[];
  /** Instances that the group runs already: they hold quota, addresses and reservation slots. */
  running: { instanceType: string; zone: string; weight?: number }[];
  assignment?: Assignment;
  /** How many times an empty group has moved on through `capacity.fallback`. */
  fallbackStep: number;
  /** The size that the group has, where no request moves it. */
  keptSize?: number;
  /** The Kubernetes version for an image that is not pinned, unless the request names one. */
  upgradeTo?: string;
  /** Takes the pinned image's place. It need not be the newest. */
  nextImage?: { id: string; release?: string };
  now: number;
}

export interface SecurityGroupPlan {
  input: CreateSecurityGroupCommandInput;
  ingress: IpPermission[];
  /** On top of the allow-all rule that AWS adds. */
  egress: IpPermission[];
}

export interface RolePlan {
  input: CreateRoleCommandInput;
  policyArns: string[];
  /** Policy documents as JSON, by name. */
  inlinePolicies: Record<string, string>;
}

export interface AccessPlan {
  via: 'access-entry' | 'aws-auth';
  roleArn: string;
  /** `EC2` is for nodes that are named by their instance id. */
  type: 'EC2_LINUX' | 'EC2_WINDOWS' | 'EC2';
  /** EKS's own mapping may do, so a cluster that cannot be asked is no error. */
  precaution?: true;
}

export interface Size {
  min: number;
  desired: number;
  max: number;
}

interface UnitBase extends HeldUnit {
  /** `all`, or the zone id under `layout: per-zone`. */
  key: string;
  /** Covers what AWS cannot change on a live group. A new value means a replacement. */
  shapeHash: string;
  /** `v1:<hex>` over what a node is made of. It is the template's `VersionDescription`; a new value means a roll. */
  nodeHash: string;
  zones: string[];
  instanceTypes: string[];
  size: Size;
  launchTemplate: CreateLaunchTemplateCommandInput;
  /**
   * Set while the request asks for the nodes that `adopt` found. `version` then stands for the template data. Without
   * one, `input` names what the unit launches from, and `launchTemplate` is not made.
   */
  asFound?: { madeOf: string; version?: number; earlierNodes: string[] };
  /** EKS cannot give this managed group the template that it now needs. */
  needsSuccessor?: true;
}

export interface ManagedUnit extends UnitBase {
  type: 'managed';
  input: CreateNodegroupCommandInput;
  /** The batch in its `updateConfig` follows the group's size and room, and is set only for a roll. */
  hasDefaultBatch?: boolean;
  /** So does its strategy, which follows the reservation's spare slots. */
  hasDefaultStrategy?: boolean;
  /** For the ASG that EKS makes, which gets none of the group's tags by itself. */
  asgTags: { Key: string; Value: string; PropagateAtLaunch: boolean }[];
}

export interface SelfManagedUnit extends UnitBase {
  type: 'self-managed';
  input: CreateAutoScalingGroupCommandInput;
  suspendedProcesses: string[];
  /** `[]` enables none, `all` every one. */
  metrics: string[] | 'all';
}

/** One ASG or managed group, with its launch template. */
export type Unit = ManagedUnit | SelfManagedUnit;

/** How to reach the cluster's API. */
export type ClusterAccess = { name: string; endpoint: string; certificateAuthority: string } & (
  | { auth: 'eks' }
  | { auth: 'parameter'; parameter: string }
);

export interface CapacityPlan {
  /** Free slots, when the group may launch only into reservations. */
  freeSlots?: number;
  /** Those and the group's own, also where its nodes are shutting down. */
  room?: number;
  /** Of such a group with a unit in each zone: the slots that it can hold there, by the zone's name. */
  zoneSlots?: Record<string, number>;
  /** The reservations that it fills before it launches On-Demand, unless the rebalancer sees to that. */
  spillsFrom?: string[];
  /** The Capacity Block or interruptible reservation whose life the group follows. */
  followedReservation?: string;
  canFallBack: boolean;
  reservationGroup?: ReservationGroupPlan;
  /** What a reservation must be like to serve a pooled group. */
  pool?: NodeProfile;
}

/** How nodes are taken away and waited for. */
export interface NodePolicy extends Pick<Spec['update'], 'maxSurge' | 'maxUnavailable' | 'window'> {
  /** The request sets no pace, so a roll takes a tenth at a time, as far as there is room to launch first. */
  hasDefaultPace?: boolean;
  /** Nodes go when their pods have ended by themselves. */
  waitsForEmpty: boolean;
  drainSeconds: number;
  joinSeconds: number;
  shortageSeconds: number;
}

/** Plain JSON. An id that does not exist yet stands as `pendingId(kind, name)`. */
export interface Plan {
  pins: Pins;
  cluster: ClusterAccess;
  /** `PublicKeyMaterial` is the key's text. */
  keyPair?: Omit<ImportKeyPairCommandInput, 'PublicKeyMaterial'> & { PublicKeyMaterial: string };
  placementGroups: CreatePlacementGroupCommandInput[];
  securityGroups: SecurityGroupPlan[];
  role?: RolePlan;
  instanceProfile?: { input: CreateInstanceProfileCommandInput; roleName: string };
  access?: AccessPlan;
  units: Unit[];
  /** The tags that instances, volumes and interfaces should carry. */
  instanceTags: Tags;
  /** Per instance type, the extended resources that a usable node advertises. */
  expectedDevices: Record<string, Record<string, number>>;
  /** Whether a node without them counts as unusable. */
  requiresDevices?: boolean;
  capacity: CapacityPlan;
  installSteps: string[];
  size: Spec['size'];
  policy: NodePolicy;
  addons: string[];
  annotations: Record<string, string>;
  /** What the group held when it was adopted, and its nodes still need. */
  retained?: Adoption['resources'];
}

export interface Planned {
  /** Absent when there are errors. */
  plan?: Plan;
  problems: Problem[];
}
