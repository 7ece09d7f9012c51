import type { Host } from '../aws/host.ts';
import type { FleetStatus } from '../spec/api-fleet.ts';
import { callerName } from '../spec/caller.ts';
import { countsOf, type FleetRecord, outcomesOf, readFailures } from './fleet-record.ts';
import { type Member, membersOf } from './roster.ts';
import { courseOf, type Standing } from './waves.ts';

export async function standingsOf(host: Host, fleet: FleetRecord): Promise<(Member & Standing)[]> {
  const outcomes = outcomesOf(fleet);
  const members = await membersOf(host, fleet);
  return members.map((member, position) => ({
    ...member,
    outcome: outcomes[position] ?? 'waiting',
    unproven: fleet.unproven?.[position],
  }));
}

export async function fleetStatus(host: Host, fleet: FleetRecord): Promise<FleetStatus> {
  const { id, action, state, reason, correlationId } = fleet;
  const counts = countsOf(fleet);
  const standings = await standingsOf(host, fleet);
  const failures = counts.failed > 0 ? await readFailures(host, id) : [];
  const problemsAt = new Map(failures.map(({ position, problems }) => [position, problems]));
  return {
    id,
    action,
    state,
    settled: state !== 'Open' && state !== 'Running',
    reason,
    wave: courseOf(standings, fleet.rollout).wave,
    counts,
    groups: standings.map(({ id, outcome, obstacle }, position) => ({
      id,
      outcome,
      problems: obstacle ? [obstacle] : problemsAt.get(position),
    })),
    requestedBy: callerName(fleet.caller),
    correlationId,
    updatedAt: new Date(fleet.updatedAt).toISOString(),
  };
}
