import type { Context } from '../aws/context.ts';
import type { Cluster } from '../aws/state/clusters.ts';
import type { Table } from '../aws/state/wire.ts';
import type { Settings } from './settings.ts';

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Table<string>;
  annotations?: Table<string>;
  ownerReferences?: { kind: string; name: string; controller?: boolean }[];
  managedFields?: { manager: string; time: string }[];
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: unknown;
  status?: unknown;
  data?: Table<string>;
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

interface Conditions {
  conditions?: { type: string; status: string; reason?: string; message?: string; lastTransitionTime?: string }[];
}

export interface Node extends KubeObject {
  spec: { providerID?: string; unschedulable?: boolean; taints?: Taint[] };
  status?: Conditions & { allocatable?: Table<string>; nodeInfo?: { kubeletVersion: string; bootID: string } };
}

export interface PodSpec {
  nodeName?: string;
  nodeSelector?: Table<string>;
  tolerations?: { key?: string; operator?: string; value?: string; effect?: string }[];
  affinity?: {
    nodeAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: {
        nodeSelectorTerms: { matchExpressions?: { key: string; operator: string; values?: string[] }[] }[];
      };
    };
  };
  terminationGracePeriodSeconds?: number;
  containers?: { name: string; image?: string }[];
}

export interface Pod extends KubeObject {
  spec: PodSpec;
  status?: Conditions & { phase?: string; startTime?: string };
}

export interface DaemonSet extends KubeObject {
  spec?: { template?: { spec?: PodSpec } };
}

/** What the API does not show of a node that is an instance. */
export interface Machine {
  instanceId: string;
  registeredAt: number;
  /** What it would advertise with every plugin installed. */
  devices: Table<number>;
  /** What its managed group gave it last, so that a later change can take that away again. */
  fromGroup?: { labels: Table<string>; taints: Taint[] };
  /** What its status was last worked out from. */
  basis?: string;
  /** When its kubelet stopped reporting, though its pods run on. */
  silentSince?: number;
  /** Its node's versions, for as long as a stale list may show them. */
  past?: { from: number; node: Node }[];
}

export interface PodEvent {
  pod: string;
  node: string;
  at: number;
}

export interface KubeState {
  version: number;
  /** Goes up whenever a DaemonSet changes. */
  daemonSetVersion: number;
  /** Set once the EKS cluster of this name has been seen. */
  onboarded?: true;
  /** The time, and the count of all that has happened in AWS, when the controllers last ran. */
  settledAt?: string;
  settings: Omit<Settings, 'cluster' | 'objects'>;
  /** By kind, then by `namespace/name`. */
  objects: Table<Table<KubeObject>>;
  /** By node name. */
  machines: Table<Machine>;
  /** By `namespace/name`, for the pods that the sandbox runs itself. */
  lives: Table<{ startSeconds: number; runSeconds?: number; readyAt?: number; endsAt?: number }>;
  evicted: PodEvent[];
  /** Pods that were still running when their instance went down. */
  killed: PodEvent[];
}

/** One cluster at one moment. */
export interface Kube {
  context: Context;
  name: string;
  state: KubeState;
  /** Unset for a control plane that its owner runs. */
  eks?: Cluster;
}

export const isReady = ({ status }: Node | Pod): boolean =>
  status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True') ?? false;
