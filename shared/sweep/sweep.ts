import pMap from 'p-map';
import type { Host } from '../aws/host.ts';
import { runningFleets } from '../fleet/fleet-record.ts';
import { wakeGroup } from '../group/intake.ts';
import { tendPatching } from '../patching/tend.ts';
import { recoverHealer } from '../runs/healer.ts';
import { hasDeadline } from '../runs/owner.ts';
import { queuedRuns } from '../runs/queue.ts';
import { reclaimSlots, recoverGroup } from '../runs/recover.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { allGroups, dueGroups } from '../store/groups.ts';
import { cordonedByRuns } from '../store/ledger.ts';
import { byAccount, type Job } from './by-account.ts';
import { undoCordons } from './cordons.ts';
import { recoverFleet } from './fleets.ts';
import { mayHaveLatecomers, tendLatecomers } from './latecomers.ts';
import { continueRound, type Totals } from './round.ts';
import { orSkip, type Tally } from './tally.ts';
import { watchJobs } from './watch.ts';

const CALLER = { kind: 'pipeline', name: 'sweeper' } as const;
const AT_ONCE = { concurrency: 8 };

export interface Sweep extends Tally {
  runsInFlight: number;
  runsQueued: number;
  /** When this sweep ended a round. */
  totals?: Totals;
}

const mustWake = ({ owner, inventory: { wakeAt = Infinity } }: GroupRecord): boolean => !owner && wakeAt <= Date.now();

/** All that needs only the hub's own services, the deadlines first. Gives the number of queued runs. */
async function tendRuns(host: Host, due: GroupRecord[], tally: Tally): Promise<number> {
  const each = <T extends { id: string }>(subjects: T[], work: (subject: T) => Promise<unknown>) =>
    pMap(subjects, (subject) => orSkip(tally, subject.id, work(subject)), AT_ONCE);
  const wake = ({ id, desired }: GroupRecord) =>
    wakeGroup(host, id, { caller: CALLER, correlationId: desired.request.correlationId });
  const recover = (record: GroupRecord) => recoverGroup(host, record);
  const owned = due.filter(({ owner }) => owner);
  const urgent = new Set(owned.filter(hasDeadline));

  await each(due.filter(mustWake), wake);
  await each([...urgent], recover);
  await each(
    due.filter(({ healer }) => healer),
    (record) => recoverHealer(host, record),
  );

  await orSkip(tally, 'the queue', reclaimSlots(host));
  const queued = new Set((await queuedRuns(host)).map(({ execution }) => execution));
  const started = owned.filter((record) => !urgent.has(record) && !queued.has(record.owner?.execution ?? ''));
  await each(started, recover);
  await each(await runningFleets(host), (fleet) => recoverFleet(host, fleet));
  return owned.length - urgent.size - started.length;
}

/** What the last run of each group at rest has had to leave. */
const leftoverJobs = (host: Host, due: GroupRecord[], tally: Tally): Job[] =>
  due
    .filter((record) => !record.owner && !mustWake(record))
    .flatMap((record) =>
      [
        ...(cordonedByRuns(record).length > 0 ? [undoCordons] : []),
        ...(mayHaveLatecomers(record) ? [tendLatecomers] : []),
      ].map((tend) => ({ subject: record.id, run: () => orSkip(tally, record.id, tend(host, record)) })),
    );

/** Each sweep begins somewhere else, so that slow clusters do not always cost the same groups their turn. */
async function inTurn(jobs: Job[], purpose: string, tally: Tally, hasTime: () => boolean): Promise<void> {
  const first = Math.floor(Math.random() * jobs.length);
  const left = await byAccount([...jobs.slice(first), ...jobs.slice(0, first)], hasTime);
  const error = new Error(`There was no time to ${purpose}.`);
  tally.skipped.push(...left.map(({ subject }) => ({ subject, error })));
}

/** No member account or cluster is called until every deadline and run is seen to. They get what time is left. */
export async function sweep(host: Host, hasTime: () => boolean): Promise<Sweep> {
  const tally: Tally = { drifted: [], sickNodes: 0, orphans: [], skipped: [] };
  const due = await dueGroups(host);
  const runsQueued = await tendRuns(host, due, tally);
  const groups = await allGroups(host);
  const watching = await watchJobs(host, groups, tally);
  const [totals] = await Promise.all([
    continueRound(host, groups, tally, hasTime),
    inTurn(watching, "look at the cluster's nodes", tally, hasTime),
    inTurn(leftoverJobs(host, due, tally), "tag, annotate or uncordon the group's nodes", tally, hasTime),
    orSkip(tally, 'patching', tendPatching(host, groups, tally, hasTime)),
  ]);
  return { ...tally, runsInFlight: due.filter(({ owner }) => owner).length - runsQueued, runsQueued, totals };
}
