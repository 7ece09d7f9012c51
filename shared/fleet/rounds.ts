import pMap from 'p-map';
import type { Host } from '../aws/host.ts';
import { isFrozen } from '../group/freeze.ts';
import { roomForRuns } from '../runs/slots.ts';
import type { MemberOutcome } from '../spec/api-fleet.ts';
import type { Problem } from '../spec/problem.ts';
import {
  changeFleet,
  countsOf,
  type FleetRecord,
  getFleet,
  lettersOf,
  outcomesOf,
  putFailure,
} from './fleet-record.ts';
import type { FleetRun } from './runs.ts';
import { standingsOf } from './status.ts';
import type { Standing } from './waves.ts';
import { courseOf } from './waves.ts';

export interface Round extends FleetRun {
  next: 'submit' | 'wait' | 'back-off' | 'park' | 'finish' | 'stop';
}

/** What a round learned of one group. `waiting` means that its submission is to be tried again. */
export interface Finding {
  position: number;
  outcome: MemberOutcome;
  problems?: Problem[];
  generation?: number;
  unproven?: Standing['unproven'];
}

const needsRetry = ({ outcome }: Finding): boolean => outcome === 'waiting';

async function record(host: Host, fleet: FleetRecord, findings: Finding[]): Promise<FleetRecord> {
  if (findings.length === 0) return fleet;
  const failures = findings.filter(({ outcome }) => outcome === 'failed');
  const keep = ({ position, problems = [] }: Finding) => putFailure(host, fleet, { position, problems });
  await pMap(failures, keep, { concurrency: 20 });

  return changeFleet(host, fleet, (current) => {
    const outcomes = outcomesOf(current);
    const retries = { ...current.retries };
    const [generations, unproven] = [{ ...current.generations }, { ...current.unproven }];
    for (const { position, outcome, ...finding } of findings) {
      if (finding.generation) generations[position] = finding.generation;
      else delete generations[position];
      if (finding.unproven) unproven[position] = finding.unproven;
      outcomes[position] = outcome;
      if (outcome === 'waiting') retries[position] = (retries[position] ?? 0) + 1;
      else delete retries[position];
    }
    return { outcomes: lettersOf(outcomes), retries, generations, unproven };
  });
}

export async function startable(host: Host, fleet: FleetRecord): Promise<number[]> {
  return fleet.reason ? [] : courseOf(await standingsOf(host, fleet), fleet.rollout).start;
}

async function nextStep(host: Host, fleet: FleetRecord, findings: Finding[]): Promise<Round['next']> {
  const isBusy = countsOf(fleet).running > 0;
  const start = await startable(host, fleet);
  if (start.length === 0) return isBusy ? 'wait' : 'finish';
  if (await isFrozen(host)) return isBusy ? 'wait' : 'park';
  if (findings.some(needsRetry)) return 'back-off';
  return (await roomForRuns(host)) === 0 ? 'wait' : 'submit';
}

/** Does one round's `work` for the run that holds the fleet, stores what it found, and says what comes next. */
export async function playRound(
  host: Host,
  { fleetId, run, correlationId, round }: FleetRun,
  work: (fleet: FleetRecord) => Promise<Finding[]>,
): Promise<Round> {
  const payload = { fleetId, run, correlationId, round: round + 1 };
  const before = await getFleet(host, fleetId);
  if (before?.run !== run || before.state !== 'Running') return { ...payload, next: 'stop' };

  const findings = await work(before);
  const fleet = await record(host, before, findings);
  return { ...payload, next: await nextStep(host, fleet, findings) };
}
