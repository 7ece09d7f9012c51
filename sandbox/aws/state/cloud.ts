import type { InstanceType } from '../catalogue/catalogue.ts';
import type { Cluster } from './clusters.ts';
import type {
  AutoScalingGroup,
  Image,
  Instance,
  KeyPair,
  LaunchTemplate,
  PlacementGroup,
  Snapshot,
  Volume,
} from './compute.ts';
import type { Conditions, Timings } from './conditions.ts';
import type { Caller, InstanceProfile, Key, Parameter, Role } from './identity.ts';
import type { NetworkInterface, RouteTable, SecurityGroup, Subnet, Vpc, VpcEndpoint, Zone } from './network.ts';
import type { Table } from './wire.ts';

export const OWN_ACCOUNT = '111122223333';

export const STATE_FORMAT = 1;

/** What a request wants of the things that it names, so that what is assumed fits it. */
export interface Wish {
  cluster: string;
  instanceTypes: string[];
  zones: string[];
  /** The request as it was submitted. */
  request: Record<string, unknown>;
}

/** State that a service outside this folder keeps, by a name of its choice. */
export interface Extensible {
  extensions: Table<unknown>;
}

export interface Region extends Extensible {
  name: string;
  /** Kinds that a world has stated, by their key in a world file. Nothing of such a kind is assumed. */
  stated: string[];
  conditions: Conditions;
  /** By the id or name that a request gave. */
  wishes: Table<Wish>;
  /** Ids and names of deleted things, which must not come back as assumptions. */
  deleted: Table<true>;
  /** When each new EC2 resource starts to show, while reads are stale. */
  visibleAt: Table<number>;
  clientTokens: Table<{ input: string; output: unknown; until: number }>;
  buckets: Table<{ tokens: number; at: number }>;
  /** By quota code. */
  quotas: Table<number>;
  /** The vCPUs in use, by quota code. */
  vcpus: Table<number>;
  zones: Zone[];
  /** Types that a world adds to the catalogue. */
  instanceTypes: Table<InstanceType>;
  /** Zone names by instance type, where a world has stated offerings. */
  offerings: Table<string[]>;
  vpcs: Table<Vpc>;
  subnets: Table<Subnet>;
  routeTables: Table<RouteTable>;
  vpcEndpoints: Table<VpcEndpoint>;
  securityGroups: Table<SecurityGroup>;
  networkInterfaces: Table<NetworkInterface>;
  images: Table<Image>;
  /** By id, like every EC2 table. */
  keyPairs: Table<KeyPair>;
  placementGroups: Table<PlacementGroup>;
  launchTemplates: Table<LaunchTemplate>;
  instances: Table<Instance>;
  volumes: Table<Volume>;
  snapshots: Table<Snapshot>;
  /** By name. */
  autoScalingGroups: Table<AutoScalingGroup>;
  clusters: Table<Cluster>;
  parameters: Table<Parameter>;
  /** By ARN. */
  keys: Table<Key>;
}

export interface Account extends Extensible {
  id: string;
  stated: string[];
  deleted: Table<true>;
  /** By name. */
  roles: Table<Role>;
  instanceProfiles: Table<InstanceProfile>;
  regions: Table<Region>;
  /** No role can be assumed in it before this time. */
  assumableAt?: number;
  /** No cluster is assumed in it before this time. */
  clustersAt?: number;
}

export interface Appointment {
  at: number;
  /** Keeps appointments of one moment in the order in which they were made. */
  order: number;
  account: string;
  region: string;
  event: string;
  subject: string;
}

export interface Assumption {
  account: string;
  region: string;
  /** Its key in a world file, such as `Clusters`. */
  kind: string;
  name: string;
  /** A sentence for the user. */
  message: string;
}

/** All of simulated AWS, as plain JSON. */
export interface Cloud extends Extensible {
  format: typeof STATE_FORMAT;
  /** Numbers ids and appointments, so that a run can be repeated exactly. */
  serial: number;
  timings: Timings;
  /** For every account and region that states none of its own. */
  conditions: Conditions;
  /** The releases of stock images after the first, in a sandbox that was saved before they had dates. */
  imageGeneration: number;
  accounts: Table<Account>;
  /** By access key id. */
  callers: Table<Caller>;
  /** Where each cluster is, by its endpoint. */
  endpoints: Table<{ account: string; region: string; cluster: string }>;
  /** Set while the clusters are served on loopback. */
  served?: { origin: string; certificateAuthority: string };
  /** A binary heap. */
  agenda: Appointment[];
  assumptions: Assumption[];
}
