import { readyIn } from '../nodes/report.ts';
import { membersOf, type Survey } from '../nodes/survey.ts';
import type { Cause, NodeStatus } from '../spec/status.ts';
import type { GroupRecord } from '../store/group-record.ts';

const NO_READY_NODES = {
  code: 'NoReadyNodes',
  message: 'The group wants nodes, and two sweeps in a row have found none Ready.',
  nextAction: 'Apply its request again, which restores what it can and names the cause.',
};

const isDown = ({ ready, desired }: GroupRecord['nodes']): boolean => ready === 0 && desired > 0;

/** A resting group's state, from this look at its nodes and the `earlier` one. */
export function readiness(record: GroupRecord, surveyed: Survey, earlier: NodeStatus[]): Partial<GroupRecord> {
  if (surveyed.blind) return {};
  const desired = surveyed.units.reduce((sum, { live }) => sum + live.size.desired, 0);
  const nodes = { ready: readyIn(surveyed), desired };
  const seen = { nodes, evidence: 'kubernetes' } as const;

  const wasInDoubt = record.state === 'Unverified' || record.cause?.code === NO_READY_NODES.code;
  if (wasInDoubt && nodes.ready >= desired) return { ...seen, state: 'Ready', cause: undefined };

  // A group that the autoscaler wakes on the hour has new instances booting at each look.
  const members = membersOf(surveyed.units);
  const known = new Set(earlier.map(({ instanceId }) => instanceId));
  const isJustWoken = members.length > 0 && !members.some(({ instanceId }) => known.has(instanceId));
  const staysDown = record.state === 'Ready' && isDown(record.nodes) && isDown(nodes) && !isJustWoken;
  // With no instance at all it lacks capacity, which keeps a pooled group in the rebalancer's care.
  const cause: Cause = { ...NO_READY_NODES, class: members.length > 0 ? 'Invalid' : 'Capacity' };
  return staysDown ? { ...seen, state: 'Degraded', cause } : seen;
}
