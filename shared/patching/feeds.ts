import { connect } from '../aws/clients.ts';
import { lookUpImage } from '../aws/discover/images.ts';
import type { Host } from '../aws/host.ts';
import { digest } from '../plan/digest.ts';
import { versionByName } from '../plan/image/variant.ts';
import { Failure } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import { endsGroup } from '../spec/status.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { getItem, putItem } from '../store/items.ts';
import { ageWanted, type PublishedImage } from './eligibility.ts';

const IMAGES_KEPT = 400;
const KEPT_DAYS = 400;
const ACCOUNTS_TRIED = 3;

/**
 * What one source of images has named over time, in one region. A parameter shows only the newest, which is never old
 * enough where images come faster than `autoUpgrade.after`.
 */
export interface Feed {
  key: string;
  /** Oldest first. */
  images: PublishedImage[];
  /** The ids of those that no further group gets. */
  withheld: string[];
  /** The fleet that is taking one of them out. */
  fleetId?: string;
}

/** Public parameters are the same for every account. Any other source is the account's own. */
export function feedKeyOf({ id, desired: { spec, pins, request } }: GroupRecord): string | undefined {
  const source = pins.image?.source;
  if (!source || ageWanted(spec) === undefined || endsGroup(request.action)) return undefined;
  const { account, region } = addressOf(id);
  const isPublic = 'parameter' in source && source.parameter.startsWith('/aws/service/');
  return digest([isPublic ? '' : account, region, source], 24);
}

const itemKey = (key: string) => ({ pk: `image-feed#${key}`, sk: 'feed' });

export const loadFeed = async (host: Host, key: string): Promise<Feed> =>
  (await getItem<Feed>(host, itemKey(key))) ?? { key, images: [], withheld: [] };

export const saveFeed = (host: Host, feed: Feed): Promise<void> =>
  putItem(host, itemKey(feed.key), feed, { expiresInDays: KEPT_DAYS });

async function currentImage(host: Host, key: string, { id, desired }: GroupRecord): Promise<PublishedImage> {
  const source = desired.pins.image?.source ?? { id: '' };
  const answer = await lookUpImage(connect(host, addressOf(id), 'read'), `feed ${key}`, source);
  if (typeof answer === 'string' || answer.image.State !== 'available') {
    throw new Failure('Invalid', 'ImageNotFound', `No usable image can be read from ${JSON.stringify(source)}.`);
  }
  const { ImageId = '', CreationDate = '', Name } = answer.image;
  const kubernetesVersion = desired.pins.image?.release ? undefined : versionByName(Name);
  return { id: ImageId, createdAt: Date.parse(CreationDate), release: answer.release, kubernetesVersion };
}

/** Asks through one account, and through a further one only if that fails. */
export async function refreshFeed(host: Host, feed: Feed, followers: GroupRecord[]): Promise<void> {
  const readers = [...new Map(followers.map((record) => [addressOf(record.id).account, record])).values()];
  const ask = (index: number): Promise<PublishedImage> =>
    currentImage(host, feed.key, readers[index] as GroupRecord).catch((error) => {
      if (index + 1 < Math.min(readers.length, ACCOUNTS_TRIED)) return ask(index + 1);
      throw error;
    });
  const current = await ask(0);
  // A publisher takes an image back by naming an older one again.
  feed.images = [...feed.images.filter(({ createdAt }) => createdAt < current.createdAt), current].slice(-IMAGES_KEPT);
}

export function withhold(feed: Feed, imageId: string): void {
  if (!feed.withheld.includes(imageId)) feed.withheld = [...feed.withheld, imageId].slice(-IMAGES_KEPT);
}
