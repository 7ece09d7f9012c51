import type * as EKS from '@aws-sdk/client-eks';
import type { TemplateData } from './compute.ts';
import type { Having, Table, Wire } from './wire.ts';

export type AccessEntry = Having<EKS.AccessEntry, 'principalArn' | 'type' | 'createdAt' | 'kubernetesGroups'> & {
  /** An entry does not work for a later role of the same name. Unset where the role is not in the simulator. */
  roleId?: string;
  /** The group whose managed nodes made EKS add the entry. */
  madeFor?: string;
  policies: Wire<EKS.AssociatedAccessPolicy>[];
};

export type Update = Having<EKS.Update, 'id' | 'status' | 'createdAt'>;

export interface NodeSource {
  data: TemplateData;
  imageId: string;
}

/** A version update on its way through the nodes. */
export interface Roll {
  updateId: string;
  force: boolean;
  /** When the present wait, for new nodes or for a drain, began. */
  waitingSince: number;
  /** Added to the ASG's desired and maximum size for the time of the roll. */
  surge: number;
  draining: string[];
  /** Set while the surge is being given back, with the reason if the update has failed. */
  closing?: { issue?: Wire<EKS.Issue> };
  /** The version of EKS's own template that it rolls to. */
  ownVersion: string;
  target: Pick<Wire<EKS.Nodegroup>, 'version' | 'releaseVersion' | 'launchTemplate'> & { source: NodeSource };
}

export type Nodegroup = Having<
  EKS.Nodegroup,
  | 'nodegroupName'
  | 'nodegroupArn'
  | 'clusterName'
  | 'status'
  | 'createdAt'
  | 'nodeRole'
  | 'subnets'
  | 'amiType'
  | 'tags'
> & {
  scalingConfig: Required<Wire<EKS.NodegroupScalingConfig>>;
  groupName: string;
  /** EKS's own copy of the launch template. */
  ownTemplateId?: string;
  /** The version of that copy which the ASG should run. */
  ownVersion?: string;
  updates: Table<Update>;
  roll?: Roll;
  /** A config update that has not taken effect yet. */
  pending?: { updateId: string; input: Wire<EKS.UpdateNodegroupConfigRequest> };
  /** The user's template data and the image, as they were when the group was created or last updated. */
  source: NodeSource;
  deletingSince?: number;
  scalesToZeroAt?: number;
};

export type Cluster = Having<EKS.Cluster, 'name' | 'arn' | 'version' | 'status' | 'endpoint'> & {
  resourcesVpcConfig: Having<EKS.VpcConfigResponse, 'vpcId' | 'subnetIds' | 'clusterSecurityGroupId'>;
  certificateAuthority: { data: string };
  accessConfig: Having<EKS.AccessConfigResponse, 'authenticationMode'>;
  kubernetesNetworkConfig: Having<EKS.KubernetesNetworkConfigResponse, 'ipFamily'>;
  nodegroups: Table<Nodegroup>;
  /** By principal ARN. */
  accessEntries: Table<AccessEntry>;
};
