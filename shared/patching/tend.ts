import pMap from 'p-map';
import { connect } from '../aws/clients.ts';
import { datedPin } from '../aws/discover/images.ts';
import type { Host } from '../aws/host.ts';
import { isFrozen } from '../group/freeze.ts';
import { desiring } from '../group/intake/wishes.ts';
import { digest } from '../plan/digest.ts';
import { addressOf } from '../spec/group-id.ts';
import { type GroupRecord, hasServed } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';
import { getItem, putItem } from '../store/items.ts';
import { byAccount, type Job } from '../sweep/by-account.ts';
import { orSkip, type Tally } from '../sweep/tally.ts';
import { isDue, isFree, mayStartAt } from './eligibility.ts';
import { feedKeyOf, loadFeed, refreshFeed, saveFeed } from './feeds.ts';
import { upgradeUnattended } from './request.ts';
import { rollOut } from './rollout.ts';
import { checkRotation, ROTATING } from './rotation.ts';

const KEY = { pk: 'installation', sk: 'patching' };
/** A little under an hour, so that it falls on every twelfth sweep. */
const LOOK_EVERY_MS = 58 * 60_000;
const LOOKS_A_DAY = 24;

/** With this, a sweep that has nothing to patch costs one read. */
interface Schedule {
  /** When publishers were last asked for new images, and how often so far. */
  lookedAt: number;
  looks: number;
  nextAt: number;
}

type Groups = [GroupRecord, ...GroupRecord[]];

function groupedBy(groups: GroupRecord[], keyOf: (record: GroupRecord) => string | undefined): [string, Groups][] {
  const grouped = new Map<string, Groups>();
  for (const record of groups) {
    const key = keyOf(record);
    if (key && !grouped.get(key)?.push(record)) grouped.set(key, [record]);
  }
  return [...grouped];
}

/** For an image that an earlier release pinned. */
async function dateImage(host: Host, { id, desired }: GroupRecord): Promise<void> {
  const image = desired.pins.image && (await datedPin(connect(host, addressOf(id), 'read'), desired.pins.image));
  await updateGroup(host, id, (record) =>
    record && image?.createdAt && record.desired.pins.image?.id === image.id
      ? desiring(record, {
          pins: { ...record.desired.pins, image: { ...record.desired.pins.image, createdAt: image.createdAt } },
        })
      : undefined,
  );
}

/** A rotation is announced months ahead, so each cluster is asked once a day, or at each look while it has a warning. */
function checksOf(host: Host, groups: GroupRecord[], looks: number): Job[] {
  const onEks = groups.filter(({ inventory }) => inventory.cluster?.auth === 'eks');
  const hasTurn = (subject: string) => Number.parseInt(digest(subject, 6), 16) % LOOKS_A_DAY === looks % LOOKS_A_DAY;
  const clusters = groupedBy(onEks, ({ id }) => id.slice(0, id.lastIndexOf('/'))).filter(
    ([cluster, members]) => hasTurn(cluster) || members.some(({ patching }) => patching?.rotation?.code === ROTATING),
  );
  const undated = groups.filter(({ id, desired }) => desired.pins.image?.createdAt === undefined && hasTurn(id));
  return [
    ...clusters.map(([subject, members]) => ({ subject, run: () => checkRotation(host, members) })),
    ...undated.map((record) => ({ subject: record.id, run: () => dateImage(host, record) })),
  ];
}

/** The sweep's part in patching: looks for new images once an hour, and starts the upgrades whose window is open. */
export async function tendPatching(
  host: Host,
  listed: GroupRecord[],
  tally: Tally,
  hasTime: () => boolean,
): Promise<void> {
  // A command that ends would leave the upgrade half done.
  if (host.settings.isLocal) return;
  const now = Date.now();
  const last = (await getItem<Schedule>(host, KEY)) ?? { lookedAt: 0, looks: 0, nextAt: 0 };
  if (now < last.nextAt) return;
  const isLook = now >= last.lookedAt + LOOK_EVERY_MS;
  const { lookedAt, looks } = isLook ? { lookedAt: now, looks: last.looks + 1 } : last;
  const isHeld = await isFrozen(host);
  const groups = listed.filter(hasServed);
  const times = [isHeld ? now : lookedAt + LOOK_EVERY_MS];

  async function tendFeed(key: string, followers: Groups): Promise<void> {
    if (isHeld && !isLook) return;
    const feed = await loadFeed(host, key);
    const before = JSON.stringify(feed);
    if (isLook) await orSkip(tally, followers[0].id, refreshFeed(host, feed, followers));
    if (!isHeld) times.push(await rollOut(host, feed, followers));
    if (JSON.stringify(feed) !== before) await saveFeed(host, feed);
  }
  async function goOn(record: GroupRecord): Promise<void> {
    if (isFree(record) || record.owner) times.push(mayStartAt(record, now));
    if (isDue(record, now))
      await upgradeUnattended(host, record.id, { correlationId: `auto-upgrade-${digest([record.id, now], 24)}` });
  }

  const begun = groups.filter(({ patching }) => patching?.isUnderWay && !isHeld);
  await pMap(begun, (record) => orSkip(tally, record.id, goOn(record)), { concurrency: 8 });
  const jobs = [
    ...groupedBy(groups, feedKeyOf).map(([key, followers]) => ({
      subject: followers[0].id,
      run: () => tendFeed(key, followers),
    })),
    ...(isLook ? checksOf(host, groups, looks) : []),
  ];
  const left = await byAccount(
    jobs.map(({ subject, run }) => ({ subject, run: () => orSkip(tally, subject, run()) })),
    hasTime,
  );
  const error = new Error('There was no time to look for new images and certificate authorities.');
  tally.skipped.push(...left.map(({ subject }) => ({ subject, error })));
  await putItem<Schedule>(host, KEY, { lookedAt, looks, nextAt: Math.min(...times) });
}
