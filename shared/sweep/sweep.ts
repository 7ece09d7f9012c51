import pMap from 'p-map';
import { connect } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { wakeGroup } from '../group/intake.ts';
import { recoverGroup } from '../runs/recover.ts';
import { addressOf } from '../spec/group-id.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { allGroups, dueGroups, listGroups } from '../store/groups.ts';
import { getItem, putItem } from '../store/items.ts';
import { annotateLatecomers, inspectGroup } from './inspect.ts';
import { findOrphans, type Owned } from './orphans.ts';

const ROUND_KEY = { pk: 'installation', sk: 'sweep' };
const ROUND_EVERY_MS = 60 * 60_000;
const GROUPS_PER_PAGE = 100;
const AT_ONCE = { concurrency: 8 };

/** A round looks at every group. It takes as many sweeps as that needs. */
interface Round {
  startedAt: number;
  after?: string;
  drifted: number;
  orphans: number;
}

export interface Sweep {
  runsInFlight: number;
  drifted: string[];
  orphans: (Owned & { place: string })[];
  /** One group or account that cannot be read does not stop the rest. */
  errors: { subject: string; error: unknown }[];
  /** When this sweep ended a round. */
  totals?: Pick<Round, 'drifted' | 'orphans'>;
}

async function attend(host: Host, record: GroupRecord): Promise<void> {
  const {
    id,
    owner,
    desired: { request },
    inventory: { wakeAt = Infinity, annotations },
  } = record;
  if (owner) return recoverGroup(host, record);
  if (wakeAt <= Date.now()) {
    await wakeGroup(host, id, { caller: { kind: 'pipeline', name: 'sweeper' }, correlationId: request.correlationId });
  } else if (Object.keys(annotations).length > 0) {
    await annotateLatecomers(host, record);
  }
}

const placeOf = (id: string): string => id.split('/').slice(0, 2).join('/');

const guarded = (found: Sweep, subject: string, work: Promise<unknown>): Promise<unknown> =>
  work.catch((error) => found.errors.push({ subject, error }));

async function inspectPage(host: Host, found: Sweep, after: string | undefined): Promise<string | undefined> {
  const { groups, next } = await listGroups(host, { after, limit: GROUPS_PER_PAGE });
  const inspect = async (record: GroupRecord) => (await inspectGroup(host, record)) && found.drifted.push(record.id);
  const resting = groups.filter(({ owner, inventory }) => !owner && inventory.units.length > 0);
  await pMap(resting, (record) => guarded(found, record.id, inspect(record)), AT_ONCE);

  const search = async (place: string) => {
    const orphans = await findOrphans(connect(host, addressOf(place), 'read'), await allGroups(host, `${place}/`));
    found.orphans.push(...orphans.map((orphan) => ({ ...orphan, place })));
  };
  const places = [...new Set(groups.map(({ id }) => placeOf(id)))].filter((place) => place !== placeOf(after ?? ''));
  await pMap(places, (place) => guarded(found, place, search(place)), AT_ONCE);
  return next;
}

/** Recovers runs, wakes groups and annotates nodes, then goes on with the round for as long as `hasTime`. */
export async function sweep(host: Host, hasTime: () => boolean): Promise<Sweep> {
  const [due, last] = await Promise.all([dueGroups(host), getItem<Round>(host, ROUND_KEY)]);
  const found: Sweep = { runsInFlight: due.filter(({ owner }) => owner).length, drifted: [], orphans: [], errors: [] };
  await pMap(due, (record) => guarded(found, record.id, attend(host, record)), AT_ONCE);
  if (last && !last.after && Date.now() < last.startedAt + ROUND_EVERY_MS) return found;

  const round = last?.after ? last : { startedAt: Date.now(), drifted: 0, orphans: 0 };
  let after = last?.after;
  do {
    after = await inspectPage(host, found, after);
  } while (after && hasTime());
  const totals = { drifted: round.drifted + found.drifted.length, orphans: round.orphans + found.orphans.length };
  await putItem(host, ROUND_KEY, { ...round, ...totals, after });
  return after ? found : { ...found, totals };
}
