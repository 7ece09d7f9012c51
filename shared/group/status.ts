import type { Host } from '../aws/host.ts';
import type { GroupStatus, Step, TimelineEntry } from '../spec/status.ts';
import { loadNodes, loadTimeline } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';

export function statusOf(record: GroupRecord): GroupStatus {
  const { id, spec, request, owner, pins } = record;
  return {
    id,
    name: spec.name,
    type: spec.type,
    state: record.state,
    generation: record.generation,
    observedGeneration: record.observedGeneration,
    settled: !owner || Boolean(owner.parked),
    nodes: record.nodes,
    evidence: record.evidence,
    steps: record.steps,
    waitingFor: record.waitingFor,
    cause: record.cause,
    image: pins.image && { id: pins.image.id, family: pins.image.family, release: pins.image.release },
    zones: pins.zones?.names,
    requestedBy: request.requestedBy,
    correlationId: request.correlationId,
    updatedAt: new Date(record.updatedAt).toISOString(),
    problems: [...record.problems, ...record.drift],
  };
}

export async function readStatus(host: Host, record: GroupRecord): Promise<GroupStatus> {
  return { ...statusOf(record), instances: record.held.length > 0 ? await loadNodes(host, record.id) : [] };
}

export const readTimeline = (host: Host, id: string): Promise<TimelineEntry[]> => loadTimeline(host, id);

/** The steps with the current one ended now. */
export const closeSteps = (steps: Step[]): Step[] =>
  steps.map((step) => ({
    ...step,
    seconds: step.seconds ?? Math.round((Date.now() - Date.parse(step.startedAt)) / 100) / 10,
  }));

export function timelineEntry(record: GroupRecord, outcome: TimelineEntry['outcome']): TimelineEntry {
  const { action, requestedBy, correlationId } = record.request;
  const { generation, cause } = record;
  const endedAt = new Date(Date.now()).toISOString();
  return { generation, action, requestedBy, correlationId, outcome, cause, steps: closeSteps(record.steps), endedAt };
}
