import type { Host } from '../aws/host.ts';
import { recentRepairs } from '../nodes/repair.ts';
import { windowAt } from '../patching/window.ts';
import { type Problem, warning } from '../spec/problem.ts';
import type { GroupStatus, SickNode, State, Step, TimelineEntry } from '../spec/status.ts';
import { loadNodes } from '../store/group-items.ts';
import type { GroupRecord, Health, RunRecord } from '../store/group-record.ts';
import { hasServed } from '../store/group-record.ts';
import { failureOf } from './operation.ts';

/** A request that has failed leaves what may be serving. */
export const failedState = (record: RunRecord): State =>
  hasServed(record) || (record.status.instances > 0 && record.inventory.units.length > 0) ? 'Degraded' : 'Failed';

/** The one place that says what state a group is in. */
export function stateOf(record: RunRecord): State {
  const { operation, desired, status } = record;
  if (!operation) {
    if (!status.cause && desired.request.action === 'release') return 'Released';
    if (!status.cause)
      return desired.request.action === 'delete' ? 'Deleted' : desired.generation > 0 ? 'Ready' : 'Pending';
    return status.evidence === 'ec2-only' ? 'Unverified' : failedState(record);
  }
  if (operation.kind === 'delete') return 'Deleting';
  if (operation.kind === 'clean-up') return operation.removesAll ? 'Failed' : failedState(record);
  if (operation.watch.shortageSince || operation.watch.reservationStartsAt) return 'WaitingForCapacity';
  if (desired.request.updates) return 'Updating';
  return operation.planId ? 'Provisioning' : 'Pending';
}

const isoOf = (time: number): string => new Date(time).toISOString();

/** A group whose last request ended well is only as Ready as its nodes were at the last look. */
function healthOf(record: RunRecord): Pick<GroupStatus, 'state' | 'cause' | 'evidence'> {
  const { reading, cause, evidence } = record.status;
  const state = stateOf(record);
  const isUnknown = reading?.isUnknown;
  if (state === 'Ready' && reading?.trouble) {
    return {
      state: isUnknown ? 'Unverified' : 'Degraded',
      cause: reading.trouble,
      evidence: isUnknown ? 'ec2-only' : evidence,
    };
  }
  return { state, cause: failureOf(record) ?? cause, evidence: isUnknown ? 'ec2-only' : evidence };
}

export const sickNodesIn = ({ sick }: Pick<Health, 'sick'>): SickNode[] =>
  Object.entries(sick).map(([instanceId, sickness]) => ({ instanceId, ...sickness, since: isoOf(sickness.since) }));

export const UPGRADE_WAITING: Problem = warning(
  'UpgradeWaiting',
  '',
  'An automatic upgrade has begun, and takes the other old nodes only in its window. `nodeyard upgrade` takes them now.',
);

const patchingProblems = ({ patching, operation }: GroupRecord): Problem[] =>
  [
    patching?.isUnderWay && !operation ? UPGRADE_WAITING : undefined,
    patching?.obstacle?.problem,
    patching?.rotation,
  ].flatMap((found) => found ?? []);

export function statusOf(record: GroupRecord): GroupStatus {
  const { id, owner, status, inventory } = record;
  const { spec, request, pins, generation, paused } = record.desired;
  const window = spec.update.window && windowAt(spec.update.window, Date.now());
  const total = Math.max(status.outdated, status.nodes.desired);
  const repairs = recentRepairs(record, Date.now())
    .filter(({ isOnlyOrdered }) => !isOnlyOrdered)
    .map(({ instanceId, action, at }) => ({ instanceId, action, at: isoOf(at) }));
  return {
    id,
    name: spec.name,
    type: spec.type,
    ...healthOf(record),
    generation,
    observedGeneration: status.observedGeneration,
    settled: !owner || Boolean(owner.parked),
    nodes: status.nodes,
    observedAt: isoOf(status.reading?.at ?? status.updatedAt),
    steps: status.steps,
    waitingFor: status.waitingFor,
    paused: paused && { by: paused.by, at: isoOf(paused.at) },
    roll:
      status.outdated > 0
        ? { replaced: Math.min(total - status.outdated, status.successors ?? total), total }
        : undefined,
    instanceTypes: pins.instanceTypes?.names ?? spec.instanceTypes,
    image: pins.image && {
      id: pins.image.id,
      family: pins.image.family,
      release: pins.image.release,
      createdAt: pins.image.createdAt === undefined ? undefined : isoOf(pins.image.createdAt),
    },
    nextWindow: window && { opensAt: isoOf(window.opensAt), closesAt: isoOf(window.closesAt) },
    images: status.reading?.images ?? inventory.images,
    reservation: status.reading?.reservation,
    zones: pins.zones?.names,
    wakesAt: inventory.wakeAt === undefined ? undefined : isoOf(inventory.wakeAt),
    set: spec.set,
    createdAt: inventory.createdAt === undefined ? undefined : isoOf(inventory.createdAt),
    action: request.action,
    requestedBy: request.requestedBy,
    correlationId: request.correlationId,
    updatedAt: isoOf(status.updatedAt),
    problems: [
      ...status.problems,
      ...status.drift,
      ...patchingProblems(record),
      ...(status.reading?.oldOwner ? [status.reading.oldOwner] : []),
    ],
    sickNodes: record.health?.sickCount ? sickNodesIn(record.health) : undefined,
    repairs: repairs.length > 0 ? repairs : undefined,
  };
}

export async function recordedStatus(host: Host, record: GroupRecord): Promise<GroupStatus> {
  return { ...statusOf(record), instances: record.inventory.units.length > 0 ? await loadNodes(host, record.id) : [] };
}

/** The steps with the current one ended now. */
export const closeSteps = (steps: Step[]): Step[] =>
  steps.map((step) => ({
    ...step,
    seconds: step.seconds ?? Math.round((Date.now() - Date.parse(step.startedAt)) / 100) / 10,
  }));

/** How the newest request ends, if it ends now. One that has failed stays so, although another overtakes its undoing. */
export function timelineEntry(record: RunRecord): TimelineEntry {
  const { generation, request } = record.desired;
  const { action, changes, requestedBy, correlationId } = request;
  const { nodes, steps } = record.status;
  const failure = failureOf(record);
  const outcome = !record.operation ? stateOf(record) : failure ? failedState(record) : 'Superseded';
  const cause = failure ?? record.status.cause;
  const endedAt = isoOf(Date.now());
  return {
    generation,
    action,
    changes,
    requestedBy,
    correlationId,
    outcome,
    cause,
    nodes,
    steps: closeSteps(steps),
    endedAt,
  };
}
