import type { InstanceFault } from '../../aws/state/compute.ts';
import type { Node } from '../state.ts';

export const silences = (fault?: InstanceFault): boolean =>
  fault?.kind === 'not-ready' || fault?.kind === 'failed-status-check';

/** A node's status as the node controller, the monitoring agent or a device plugin shows its instance's fault. */
export function withFault(status: NonNullable<Node['status']>, fault?: InstanceFault): Node['status'] {
  if (!fault) return status;
  const lastTransitionTime = new Date(fault.since).toISOString().replace(/\.\d+/, '');
  if (silences(fault)) {
    const message = 'Kubelet stopped posting node status.';
    return {
      ...status,
      conditions: [{ type: 'Ready', status: 'Unknown', reason: 'NodeStatusUnknown', message, lastTransitionTime }],
    };
  }
  if (fault.kind === 'accelerator-fault') {
    const condition = { type: 'AcceleratedHardwareReady', status: 'False', reason: fault.reason, lastTransitionTime };
    return { ...status, conditions: [...(status.conditions ?? []), condition] };
  }
  const [resource, count] = Object.entries(status.allocatable ?? {}).findLast(([name]) => name.includes('/')) ?? [];
  return resource ? { ...status, allocatable: { ...status.allocatable, [resource]: `${Number(count) - 1}` } } : status;
}
