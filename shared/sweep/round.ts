import { connect } from '../aws/clients.ts';
import { classify, unlessFailed } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { keepRelayAwake } from '../kube/cluster.ts';
import { addressOf } from '../spec/group-id.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { getGroup } from '../store/groups.ts';
import { getItem, putItem } from '../store/items.ts';
import { byAccount, type Job } from './by-account.ts';
import { inspectGroup } from './inspect.ts';
import { findOrphans } from './orphans.ts';
import { orSkip, type Tally } from './tally.ts';

const KEY = { pk: 'installation', sk: 'sweep' };
const ROUND_EVERY_MS = 60 * 60_000;
const RELAYS_EVERY_MS = 24 * 60 * 60_000;
const SAVE_EVERY_MS = 10_000;
/** Sorts after every subject. */
const ALL_DONE = '~';

/** A round looks at every group and account. That is costly, so a large installation's takes many hours. */
interface Round {
  startedAt: number;
  /** The start of the last round that called the relays. */
  relaysAt?: number;
  /** By account, the last subject that is done. Unset once the round has ended. */
  reached?: Record<string, string>;
  /** Since when, and for how many groups, this hour's share of the round has been spent. */
  share?: { since: number; groups: number };
  drifted: number;
  orphans: number;
}

export type Totals = Pick<Round, 'drifted' | 'orphans'>;

const firstParts = (id: string, count: number): string => id.split('/').slice(0, count).join('/');
const isResting = ({ owner, inventory }: GroupRecord): boolean => !owner && inventory.units.length > 0;

/** For each place its orphans, for each cluster its relay, and for each group its state, in order of subject. */
function jobsOf(host: Host, groups: GroupRecord[], callsRelays: boolean, tally: Tally): Job[] {
  async function search(place: string): Promise<void> {
    const here = groups.filter(({ id }) => id.startsWith(`${place}/`));
    try {
      const orphans = await findOrphans(connect(host, addressOf(place), 'read'), here);
      tally.orphans.push(...orphans.map((orphan) => ({ ...orphan, place })));
    } catch (error) {
      // An account may be closed once it holds nothing, and a new one has no role yet.
      const holdsNothing = here.every(({ inventory }) => inventory.units.length + inventory.resources.length === 0);
      if (!holdsNothing || classify(error)?.name !== 'Denied') throw error;
    }
  }
  async function inspect(id: string): Promise<void> {
    // The list is minutes old by the end of a sweep.
    const record = await getGroup(host, id);
    if (record && isResting(record) && (await inspectGroup(host, record))) tally.drifted.push(id);
  }

  const work = new Map<string, () => Promise<unknown>>();
  for (const record of groups) {
    const { id } = record;
    const { cluster } = record.inventory;
    work.set(firstParts(id, 2), () => search(firstParts(id, 2)));
    if (callsRelays && cluster) {
      // Any call keeps it awake, whatever the answer.
      work.set(firstParts(id, 3), () => unlessFailed(keepRelayAwake(connect(host, addressOf(id), 'read'), cluster)));
    }
    if (isResting(record)) work.set(id, () => inspect(id));
  }
  return [...work]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([subject, job]) => ({ subject, run: () => orSkip(tally, subject, job()) }));
}

async function roundInHand(host: Host): Promise<Round | undefined> {
  const last = await getItem<Round>(host, KEY);
  const now = Date.now();
  if (last?.reached) return last;
  if (last && now < last.startedAt + ROUND_EVERY_MS) return undefined;
  const relaysAt = last?.relaysAt && now < last.relaysAt + RELAYS_EVERY_MS ? last.relaysAt : now;
  return { startedAt: now, relaysAt, share: last?.share, drifted: 0, orphans: 0 };
}

/** Goes on with the round for as long as `hasTime`, and gives its totals if that ends it. */
export async function continueRound(
  host: Host,
  groups: GroupRecord[],
  tally: Tally,
  hasTime: () => boolean,
): Promise<Totals | undefined> {
  const round = await roundInHand(host);
  if (!round) return undefined;
  const isSameHour = round.share && Date.now() < round.share.since + ROUND_EVERY_MS;
  const share = (isSameHour && round.share) || { since: Date.now(), groups: 0 };
  const { driftChecksPerHour: limit } = host.config.limits;
  const allowed = (limit === 'unlimited' ? Infinity : limit) - share.groups;
  if (allowed <= 0) return undefined;
  const reached = { ...round.reached };
  const totals = () => ({
    drifted: round.drifted + tally.drifted.length,
    orphans: round.orphans + tally.orphans.length,
  });

  let savedAt = Date.now();
  // Saved on the way, since Lambda may end the sweep while a cluster keeps it waiting.
  async function keepPlace(account: string, subject: string, isLast: boolean): Promise<void> {
    reached[account] = isLast ? ALL_DONE : subject;
    if (Date.now() < savedAt + SAVE_EVERY_MS) return;
    savedAt = Date.now();
    await unlessFailed(putItem(host, KEY, { ...round, ...totals(), reached }));
  }
  const jobs = jobsOf(host, groups, round.relaysAt === round.startedAt, tally);
  const open = jobs.filter(({ subject }) => subject > (reached[addressOf(subject).account] ?? ''));
  const ofGroups = (some: Job[]) => some.filter(({ subject }) => addressOf(subject).name);
  const cutAt = ofGroups(open)[allowed];
  const taken = cutAt ? open.slice(0, open.indexOf(cutAt)) : open;
  const left = await byAccount(taken, hasTime, (account, subject, isLast) =>
    keepPlace(account, subject, isLast && account !== addressOf(cutAt?.subject ?? '').account),
  );

  const isOver = left.length === 0 && !cutAt;
  const spent = { ...share, groups: share.groups + ofGroups(taken).length - ofGroups(left).length };
  await putItem(host, KEY, { ...round, ...totals(), share: spent, reached: isOver ? undefined : reached });
  if (isOver) return totals();
  // These should have had their turn by now.
  if (round.reached && !isSameHour && (round.share?.groups ?? 0) < allowed) {
    const error = new Error("An hour's share of the round has taken more than an hour.");
    tally.skipped.push(...left.map(({ subject }) => ({ subject, error })));
  }
  return undefined;
}
