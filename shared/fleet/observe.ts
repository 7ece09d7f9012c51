import pMap from 'p-map';
import type { Host } from '../aws/host.ts';
import { statusOf } from '../group/status.ts';
import { problem } from '../spec/problem.ts';
import type { State } from '../spec/status.ts';
import { getGroup } from '../store/groups.ts';
import { type Finding, playRound, type Round } from './rounds.ts';
import type { FleetRun } from './runs.ts';
import { standingsOf } from './status.ts';

const GOOD_ENDS: State[] = ['Ready', 'Unverified', 'WaitingForCapacity'];

async function look(host: Host, id: string, position: number): Promise<Finding[]> {
  const record = await getGroup(host, id);
  const status = record && statusOf(record);
  if (status && !status.settled) return [];
  if (status && GOOD_ENDS.includes(status.state)) return [{ position, outcome: 'succeeded' }];

  const cause = status?.cause ?? { code: 'GroupDeleted', message: 'The group was deleted meanwhile.', nextAction: '' };
  const message = [cause.message, cause.nextAction].join(' ').trim();
  return [{ position, outcome: 'failed', problems: [problem(cause.code, '', message)] }];
}

/** Notes which of the running groups have settled, and how. */
export function observeFleet(host: Host, run: FleetRun): Promise<Round> {
  return playRound(host, run, async (fleet) => {
    const findings = await pMap(
      await standingsOf(host, fleet),
      ({ id, outcome }, position) => (outcome === 'running' ? look(host, id, position) : []),
      { concurrency: 50 },
    );
    return findings.flat();
  });
}
