import type { Host } from '../aws/host.ts';
import { createFleet, rolloutFor } from '../fleet/create.ts';
import { getFleet } from '../fleet/fleet-record.ts';
import { digestOf } from '../fleet/roster.ts';
import { API_LIMITS } from '../spec/api-limits.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { ageWanted, isDue, isFree, mayStartAt, type PublishedImage, wants } from './eligibility.ts';
import { type Feed, saveFeed, withhold } from './feeds.ts';
import { AUTO_UPGRADE } from './request.ts';

/**
 * Last go the groups that failed on their last image or have broken nodes, which say little of this image, and those that wait
 * for jobs. Then the oldest images go first, so that a window too short for all leaves out others each time. Then the smallest.
 */
function inRolloutOrder(groups: GroupRecord[]): GroupRecord[] {
  const failures = ({ patching, status }: GroupRecord) =>
    (patching?.failures ?? 0) + Number(Boolean(status.reading?.trouble));
  const waits = ({ desired }: GroupRecord) => Number(desired.spec.update.strategy === 'when-empty');
  const imageDate = ({ desired }: GroupRecord) => desired.pins.image?.createdAt ?? 0;
  return groups.toSorted(
    (a, b) =>
      failures(a) - failures(b) ||
      waits(a) - waits(b) ||
      imageDate(a) - imageDate(b) ||
      a.status.nodes.desired - b.status.nodes.desired,
  );
}

/** Whether the feed's fleet is still at work. One that a person has halted would otherwise be back in five minutes. */
async function followFleet(host: Host, feed: Feed): Promise<boolean> {
  const fleet = feed.fleetId ? await getFleet(host, feed.fleetId) : undefined;
  if (fleet?.state === 'Running' || fleet?.state === 'Frozen') return true;
  if (fleet?.image && fleet.isHaltedByHand) withhold(feed, fleet.image.id);
  feed.fleetId = undefined;
  return false;
}

async function startFleet(host: Host, feed: Feed, image: PublishedImage, groups: GroupRecord[]): Promise<void> {
  const id = `auto-upgrade-${digestOf([feed.key, image.id, Date.now()])}`;
  // On record first, so that a crash cannot leave a fleet beside which the next sweep starts another.
  feed.fleetId = id;
  await saveFeed(host, feed);
  const rollout = rolloutFor(host, 'upgrade');
  const members = inRolloutOrder(groups).slice(0, API_LIMITS.groupsPerFleet);
  await createFleet(
    host,
    { id, action: 'upgrade', caller: AUTO_UPGRADE, correlationId: id, rollout, image },
    members.map((member) => ({ id: member.id })),
  );
}

/**
 * Takes a feed's images to the groups that follow it: one fleet at a time, of the groups whose window is open. Gives the
 * time at which there may next be something to do.
 */
export async function rollOut(host: Host, feed: Feed, followers: GroupRecord[]): Promise<number> {
  const now = Date.now();
  for (const { patching: { blamed } = {} } of followers) {
    if (blamed) withhold(feed, blamed);
  }
  if (await followFleet(host, feed)) return now;

  const offered = feed.images.filter(({ id }) => !feed.withheld.includes(id));
  const targetOf = (record: GroupRecord) => offered.findLast((image) => wants(record, image));
  const behind = followers.filter((record) => !record.patching?.isUnderWay && targetOf(record));
  const due = behind.filter((record) => isDue(record, now));
  const image = offered.findLast((one) => due.some((record) => targetOf(record) === one));
  if (image) {
    await startFleet(
      host,
      feed,
      image,
      due.filter((record) => targetOf(record) === image),
    );
    return now;
  }
  const ages = new Set(followers.map(({ desired }) => ageWanted(desired.spec) ?? 0));
  return Math.min(
    ...behind.filter((one) => isFree(one) || one.owner).map((record) => mayStartAt(record, now)),
    ...[...ages].flatMap((age) => offered.map(({ createdAt }) => createdAt + age).find((time) => time > now) ?? []),
  );
}
