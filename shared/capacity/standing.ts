import type { AutoScalingGroup } from '@aws-sdk/client-auto-scaling';
import { followsSpec } from '../group/operation.ts';
import { stateOf } from '../group/status.ts';
import type { PoolStanding, SurveyedNode } from '../plan/allocation/survey.ts';
import { isReservedOnly } from '../plan/reservations/aim.ts';
import { followsReservations } from '../plan/reservations/pool.ts';
import { resolveCount } from '../spec/policy.ts';
import type { Spec } from '../spec/request/node-group.ts';
import type { GroupRecord } from '../store/group-record.ts';

export interface Sighting {
  autoScalingGroups: AutoScalingGroup[];
  nodes: SurveyedNode[];
  members: string[];
}

const gaveUpOnCapacity = ({ owner, status }: GroupRecord): boolean => !owner && status.cause?.class === 'Capacity';

/** An assignment makes a new plan, which would try the failed change again. */
const runsEarlierPlan = (record: GroupRecord): boolean => stateOf(record) === 'Ready' && !followsSpec(record);

/** A group that failed for another reason, or is on its way out, is for its owner to put right. */
export const isInPlay = (record: GroupRecord): boolean =>
  record.desired.spec.capacity.pool !== undefined &&
  !runsEarlierPlan(record) &&
  (!['Failed', 'Degraded', 'Deleting', 'Deleted', 'Released'].includes(stateOf(record)) || gaveUpOnCapacity(record));

/** No run is going on, or it only waits for capacity and no node that it was told to replace is left. */
export const isAtRest = (record: GroupRecord, live: { id: string }[]): boolean =>
  !record.owner ||
  (stateOf(record) === 'WaitingForCapacity' && !live.some(({ id }) => record.disruptions[id]?.reason === 'rebalance'));

/** A managed group, and one that may not surge, roll with at least one node down. */
function unavailableInRoll({ type, update }: Spec, desired: number): number {
  const least = type === 'managed' || resolveCount(update.maxSurge ?? 1, desired, Math.ceil) === 0 ? 1 : 0;
  return Math.max(least, resolveCount(update.maxUnavailable ?? 0, desired, Math.floor));
}

function waitingNodes(record: GroupRecord, desired: number, sighting: Sighting): PoolStanding['waiting'] {
  const { ids = [], names = [] } = record.desired.pins.zones ?? {};
  const inZone = ({ AvailabilityZones = [], DesiredCapacity = 0 }: AutoScalingGroup) => {
    const zoneId = ids[names.indexOf(AvailabilityZones[0] ?? '')] ?? '';
    return {
      zoneIds: [zoneId],
      count: DesiredCapacity - sighting.nodes.filter((node) => node.zoneId === zoneId).length,
    };
  };
  const waiting =
    record.desired.spec.layout === 'per-zone'
      ? sighting.autoScalingGroups.map(inZone)
      : [{ zoneIds: ids, count: desired - sighting.nodes.length }];
  return waiting.filter(({ count }) => count > 0);
}

export function standingOf(record: GroupRecord, sighting: Sighting): PoolStanding | undefined {
  const { spec } = record.desired;
  const [state, profile] = [stateOf(record), record.inventory.pool];
  if (!spec.capacity.pool || !profile) return undefined;
  const live = sighting.autoScalingGroups.reduce((sum, { DesiredCapacity = 0 }) => sum + DesiredCapacity, 0);
  // Short of Ready, the live size may hold a surge, or be kept down to the slots that there are.
  const desired = state === 'Ready' && sighting.autoScalingGroups.length > 0 ? live : record.status.nodes.desired;
  const waiting = waitingNodes(record, desired, sighting);
  return {
    ...spec.capacity.pool,
    reservedOnly: isReservedOnly(spec),
    perZone: spec.layout === 'per-zone',
    profile,
    zoneIds: record.desired.pins.zones?.ids ?? profile.zoneIds,
    assignedZoneId: record.desired.assignment?.zoneId,
    mayRelocate: followsReservations(spec) && !spec.placement.group,
    maxUnavailable: unavailableInRoll(spec, desired),
    desired,
    min: spec.size.min,
    max: spec.size.max,
    members: sighting.members,
    waiting,
    catchingUp: state === 'WaitingForCapacity' && waiting.length === 0,
    busy: record.desired.paused ? 'It is paused.' : isAtRest(record, sighting.nodes) ? undefined : `It is ${state}.`,
    gaveUp: gaveUpOnCapacity(record),
  };
}
