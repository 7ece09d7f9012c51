export interface FailingCondition {
  type: string;
  status: string;
  reason?: string;
  since?: number;
}

export interface KubeNode {
  name: string;
  /** From `spec.providerID`. */
  instanceId: string | undefined;
  createdAt: number;
  ready: boolean;
  /** The Ready condition's message, when it is not true. */
  notReadyReason?: string;
  /** `Ready` and the monitoring agent's conditions, where they are not well. */
  failing: FailingCondition[];
  kubeletVersion?: string;
  /** Changes with each start of the machine. */
  bootId?: string;
  unschedulable: boolean;
  /** The pipeline has cordoned or tainted it on its way out. */
  retiring: boolean;
  annotations: Record<string, string>;
  allocatable: Record<string, string>;
}

export interface DrainProgress {
  /** Pods still on the node, DaemonSet, mirror and finished pods aside. Zero means that it can go. */
  remaining: number;
  /** `namespace/name: reason` for each eviction that was refused. */
  blocked: string[];
}
