import type {
  AvailabilityZone,
  Image,
  InstanceMetadataDefaultsResponse,
  InstanceTypeInfo,
  LaunchTemplateVersion,
  PlacementGroup,
  RouteTable,
  SecurityGroup,
  Snapshot,
  Subnet,
  Vpc,
  VpcEndpoint,
} from '@aws-sdk/client-ec2';
import type { AccessEntry, Cluster } from '@aws-sdk/client-eks';
import type { InstanceProfile, Role } from '@aws-sdk/client-iam';
import type { KeyMetadata } from '@aws-sdk/client-kms';
import type { ReservationFacts } from './reservations/reservation.ts';

/** `unchecked`: the pipeline lacks the permission to look. */
export type Lookup<T> = T | 'missing' | 'unchecked';

export const found = <T>(lookup: Lookup<T> | undefined): T | undefined =>
  lookup === 'missing' || lookup === 'unchecked' ? undefined : lookup;

export interface NetworkFacts {
  vpcId?: string;
  zones: AvailabilityZone[];
  /** Those of the VPC. Without an EKS cluster, those that the request selects. */
  subnets: Subnet[];
  routeTables: Lookup<RouteTable[]>;
  /** Those of the services that nodes need. */
  endpoints?: Lookup<VpcEndpoint[]>;
  /** Those in front of the control plane and of the endpoints, as far as they could be read. */
  securityGroups?: SecurityGroup[];
  vpc?: Lookup<Vpc>;
  dns?: Lookup<{ enableDnsSupport: boolean; enableDnsHostnames: boolean }>;
}

export interface MachineFacts {
  /** The types that the request names or that meet its requirements. An unknown type is left out. */
  types: Record<string, InstanceTypeInfo>;
  /** By type, the names of the zones that offer it. */
  offerings: Record<string, Lookup<string[]>>;
  /** The region's types. Read only when the request names an unknown one. */
  knownNames: string[];
}

export type ImageFacts = Lookup<{ image: Image; release?: string }>;

export interface KeyFacts {
  key: Lookup<KeyMetadata>;
  /** JSON. */
  policy?: Lookup<string>;
  grantees?: Lookup<string[]>;
}

export interface IdentityFacts {
  profile?: Lookup<InstanceProfile>;
  /** The role that the request names, or the one in its instance profile. */
  role?: Lookup<Role>;
  attachedPolicies?: Lookup<string[]>;
  accessEntry?: Lookup<AccessEntry>;
}

/** What the request, its image and the account's defaults refer to, each under the id or name that they use. */
export interface ReferenceFacts {
  securityGroups: Record<string, Lookup<SecurityGroup>>;
  snapshots: Record<string, Lookup<Snapshot>>;
  keys: Record<string, KeyFacts>;
  keyPair?: Lookup<object>;
  placementGroup?: Lookup<PlacementGroup>;
  /** The name of the zone to which its instances have bound a cluster placement group. */
  placementZone?: string;
  /** Read only when it is named, or a volume has a KMS key. */
  autoScalingRole?: Lookup<Role>;
}

/** The account's EC2 settings for the region. The last two are read only when the request could clash with them. */
export interface AccountDefaults {
  ebsKey?: Lookup<string>;
  encryptsVolumes?: Lookup<boolean>;
  metadata?: Lookup<InstanceMetadataDefaultsResponse>;
}

/** The boundary of the role that the pipeline creates, and the policies to hold against it. Each is JSON. */
export interface BoundaryFacts {
  arn: string;
  document: Lookup<string>;
  policies: Record<string, Lookup<string>>;
}

/** In vCPUs. `used` includes the group's own instances. */
export type QuotaFacts = Lookup<{ limit: number; used: number }>;

export interface Facts {
  /** Absent for kubeadm, and when EKS has no such cluster. */
  cluster?: Cluster;
  baseTemplate?: Lookup<LaunchTemplateVersion>;
  machines: MachineFacts;
  network: NetworkFacts;
  /** By the key of the image query. A pinned image is not among them. */
  images: Record<string, ImageFacts>;
  identity: IdentityFacts;
  boundary?: BoundaryFacts;
  defaults: AccountDefaults;
  references: ReferenceFacts;
  /** By quota code. Empty when the group has nothing to launch. */
  quotas: Record<string, QuotaFacts>;
  reservations: ReservationFacts;
}
