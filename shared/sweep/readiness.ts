import { stateOf } from '../group/status.ts';
import { nodesOf } from '../nodes/model.ts';
import type { Observation } from '../nodes/observe.ts';
import { readyIn } from '../nodes/report.ts';
import type { NodeStatus } from '../spec/status.ts';
import { sum } from '../spec/sum.ts';
import type { GroupRecord } from '../store/group-record.ts';

const NO_READY_NODES = {
  code: 'NoReadyNodes',
  message: 'The group wants nodes, and two sweeps in a row have found none Ready.',
  nextAction: 'Apply its request again, which restores what it can and names the cause.',
};

type Status = GroupRecord['status'];

const isDown = ({ ready, desired }: Status['nodes']): boolean => ready === 0 && desired > 0;

/** A resting group's status, from this look at its nodes and the `earlier` one. */
export function readiness(
  record: GroupRecord,
  { units, unreachable }: Observation,
  earlier: NodeStatus[],
): Partial<Status> {
  if (unreachable) return {};
  const { status } = record;
  const state = stateOf(record);
  const running = nodesOf(units);
  const nodes = { ready: readyIn(units), desired: sum(units.map(({ size }) => size.desired)) };
  const seen = { nodes, instances: running.length, evidence: 'kubernetes' } as const;
  const wasInDoubt = state === 'Unverified' || status.cause?.code === NO_READY_NODES.code;
  if (wasInDoubt && nodes.ready >= nodes.desired) return { ...seen, cause: undefined };
  if (state === 'Unverified') return { nodes };

  // A group that the autoscaler wakes on the hour has new instances booting at each look.
  const known = new Set(earlier.map(({ instanceId }) => instanceId));
  const isJustWoken = running.length > 0 && !running.some(({ instanceId }) => known.has(instanceId));
  const staysDown = state === 'Ready' && isDown(status.nodes) && isDown(nodes) && !isJustWoken;
  // With no instance at all it lacks capacity, which keeps a pooled group in the rebalancer's care.
  return staysDown
    ? { ...seen, cause: { ...NO_READY_NODES, class: running.length > 0 ? 'Invalid' : 'Capacity' } }
    : seen;
}
