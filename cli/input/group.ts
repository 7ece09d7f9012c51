import type { Problem } from '../../shared/spec/problem.ts';
import type { Field } from './field.ts';
import type { Origins } from './origins.ts';

/** What an imported file says of its cluster, mostly in EKS's own terms. Only the sandbox has a use for it. */
export interface ClusterOutline {
  version?: string;
  authenticationMode?: string;
  kubernetesNetworkConfig?: { ipFamily?: string; serviceIpv4Cidr?: string };
  resourcesVpcConfig?: {
    vpcId?: string;
    endpointPrivateAccess?: boolean;
    endpointPublicAccess?: boolean;
    publicAccessCidrs?: string[];
  };
  subnets?: { SubnetId: string; AvailabilityZone: string; MapPublicIpOnLaunch: boolean }[];
}

/** `1.34` for `1.34` and `v1.34.2`, and nothing for `latest`. */
export const minorVersionOf = (field: Field | undefined): string | undefined =>
  /^v?(1\.\d+)/.exec(field?.text() ?? '')?.[1];

/** One node group of the input, as a native request that has not been checked yet. */
export interface InputGroup {
  request: Record<string, unknown>;
  origins: Origins;
  imported: boolean;
  outline?: ClusterOutline;
  /** Set where the group names no zones, and the request has the cluster's or those that the tool would take. */
  zonesFrom?: 'cluster' | 'default';
  /** Fields that could not be converted. They already point at the user's file. */
  problems: Problem[];
}

export interface Input {
  groups: InputGroup[];
  /** Problems of a file as a whole, and the importers' notes. */
  problems: Problem[];
}

export interface InputOptions {
  cluster?: string;
  region?: string;
  account?: string;
  /** AWS names for another cloud's machine types, zones and volume types. */
  map?: Record<string, string>;
  set?: string;
  recursive?: boolean;
}

export const nameOf = ({ request }: InputGroup): string =>
  typeof request.name === 'string' ? request.name : '(unnamed)';

export const regionOf = (group?: InputGroup): string => String(Object(group?.request.cluster).region ?? '');
