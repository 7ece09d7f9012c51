import pMap from 'p-map';
import type { Host } from '../aws/host.ts';
import { statusOf } from '../group/status.ts';
import { problem } from '../spec/problem.ts';
import type { Cause, TimelineEntry } from '../spec/status.ts';
import { endsGroup, namesNode } from '../spec/status.ts';
import { loadTimelineEntry } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { getGroup } from '../store/groups.ts';
import type { FleetRecord } from './fleet-record.ts';
import type { Finding, Round } from './rounds.ts';
import { playRound } from './rounds.ts';
import type { FleetRun } from './runs.ts';
import { standingsOf } from './status.ts';

/** These go on with the change of the request that they overtake. */
const carriesOn = (action: TimelineEntry['action']): boolean =>
  ['scale', 'wake', 'assign'].includes(action) || namesNode(action);

const PAUSED: Cause = {
  class: 'Conflict',
  code: 'GroupPaused',
  message: 'The group was paused before its change was through.',
};
const ROLLED_BACK: Cause = { class: 'Conflict', code: 'RolledBack', message: 'Somebody rolled the change back.' };

/** Intake writes an overtaken request's entry right after the newer request. */
const ENTRY_DUE_MS = 60_000;

/** How the request of a generation ended, or how it stands while it is parked. Nothing while it is under way. */
async function outcomeOf(
  host: Host,
  record: GroupRecord,
  generation: number,
): Promise<Pick<TimelineEntry, 'outcome' | 'cause' | 'nodes'> | undefined> {
  const { id, desired, status } = record;
  if (generation === desired.generation) {
    const { settled, state, cause, nodes, paused } = statusOf(record);
    if (settled && paused && state === 'Updating') return { outcome: 'Degraded', cause: PAUSED };
    return settled
      ? { outcome: state, cause, nodes: state === 'WaitingForCapacity' ? { ...nodes, ready: status.upToDate } : nodes }
      : undefined;
  }
  const entry = await loadTimelineEntry(host, id, generation);
  if (!entry) return Date.now() < desired.request.at + ENTRY_DUE_MS ? undefined : { outcome: 'Superseded' };
  if (entry.outcome !== 'Superseded') return entry;
  const next =
    generation + 1 === desired.generation ? desired.request : await loadTimelineEntry(host, id, generation + 1);
  if (next?.action === 'rollback') return { outcome: 'Degraded', cause: ROLLED_BACK };
  if (next && endsGroup(next.action)) return { outcome: 'Deleted' };
  return next && carriesOn(next.action) ? outcomeOf(host, record, generation + 1) : { outcome: 'Superseded' };
}

async function look(host: Host, fleet: FleetRecord, id: string, position: number): Promise<Finding[]> {
  const record = await getGroup(host, id);
  const ending = record
    ? await outcomeOf(host, record, fleet.generations?.[position] ?? record.desired.generation)
    : { outcome: 'Deleted' };
  // Its new nodes work, and its jobs may run for days, which must not cost the other groups their window.
  const awaitsJobs = record?.status.upToDate && record.status.waitingFor === 'old nodes to empty';
  if (!ending) return fleet.image && awaitsJobs ? [{ position, outcome: 'succeeded' }] : [];
  const { outcome, nodes, cause } = ending as TimelineEntry;
  if (!['Failed', 'Degraded', 'Deleted'].includes(outcome)) {
    // It never began: its window closed first, or somebody's request overtook it.
    if (fleet.image && record?.desired.pins.image?.id !== fleet.image.id) return [{ position, outcome: 'unchanged' }];
    const unproven = nodes?.ready ? undefined : outcome === 'WaitingForCapacity' ? 'parked' : 'empty';
    return [{ position, outcome: 'succeeded', unproven }];
  }
  const { code, message, nextAction } = cause ?? { code: 'GroupDeleted', message: 'The group was deleted meanwhile.' };
  return [{ position, outcome: 'failed', problems: [problem(code, '', [message, nextAction].join(' ').trim())] }];
}

/** Notes which of the running groups' requests have ended, and how. */
export function observeFleet(host: Host, run: FleetRun): Promise<Round> {
  return playRound(host, run, async (fleet) => {
    const findings = await pMap(
      await standingsOf(host, fleet),
      ({ id, outcome }, position) => (outcome === 'running' ? look(host, fleet, id, position) : []),
      { concurrency: 50 },
    );
    return findings.flat();
  });
}
