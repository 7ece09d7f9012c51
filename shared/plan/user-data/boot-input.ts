import type { Problem } from '../../spec/problem.ts';
import type { ImageFamily } from '../../spec/request/machine.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import type { Taint } from '../../spec/request/taints.ts';

export interface BootCluster {
  name: string;
  endpoint: string;
  /** PEM in base64, as EKS describes it. */
  certificateAuthority: string;
  /** A self-run control plane hands its nodes their DNS address, so kubeadm needs none. */
  serviceCidr?: string;
  ipFamily: 'ipv4' | 'ipv6';
  version: string;
}

/** An instance type of the group, as kubelet sees it. */
export interface Machine {
  name: string;
  vcpus: number;
  memoryMiB: number;
  /** The pod limit that an EKS image works out for the type. */
  defaultPods: number;
}

export interface BootInput {
  spec: Spec;
  family: ImageFamily;
  /** True for a self-managed group or a custom AMI, to whose user data EKS adds nothing. */
  bootstrapsItself: boolean;
  cluster: BootCluster;
  labels: Record<string, string>;
  taints: Taint[];
  /** Worked out from the interfaces. A limit in the request takes its place before any family renders. */
  maxPods?: number;
  machines?: Machine[];
  /** The volume that holds kubelet's directory, unless a script moves that to another disk of the node's. */
  disk?: { sizeGiB: number; isOnly: boolean };
  /** The user data of the user's own launch template, in base64 as EC2 describes it. */
  baseUserData?: string;
}

/** One family's user data, before compression and base64. */
export interface BootDocument {
  /** Absent when EKS's own user data is all that the node needs. */
  text?: string;
  problems: Problem[];
  installSteps?: string[];
}
