import { createHash } from 'node:crypto';
import pMap from 'p-map';
import { cached } from '../aws/cache.ts';
import type { Host } from '../aws/host.ts';
import { idOf } from '../plan/names.ts';
import type { Taking } from '../spec/change.ts';
import { Failure } from '../spec/errors.ts';
import type { Problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { getItem, putItem } from '../store/items.ts';
import { expiryOf, type FleetKey, type FleetRecord, fleetKey } from './fleet-record.ts';

/** DynamoDB takes 400 KB an item. */
const PAGE_BYTES = 300 * 1024;

export interface Member {
  id: string;
  /** The digest of the page that holds its spec. A group that is only upgraded has none. */
  page?: string;
  reviewed?: Taking;
  /** Its plan showed the caller nothing to do. That is believed, since they could as well have left the group out. */
  isUnchanged?: boolean;
  /** Why it is left out from the start. */
  obstacle?: Problem;
}

/** What the caller has seen in a plan of the groups. */
export interface Review {
  reviewed?: Record<string, Taking>;
  unchanged?: string[];
}

export const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);

/** Items named by their content never change, so a retried or racing upload cannot disturb a fleet. */
async function putContent(host: Host, fleet: FleetKey, content: unknown): Promise<string> {
  const digest = digestOf(content);
  await putItem(host, fleetKey(fleet.id, `content#${digest}`), content, expiryOf(fleet));
  return digest;
}

async function getContent<Content>(host: Host, fleet: FleetKey, digest: string): Promise<Content> {
  const content = await getItem<Content>(host, fleetKey(fleet.id, `content#${digest}`));
  if (!content) throw new Failure('Invalid', 'FleetExpired', `The groups of fleet ${fleet.id} are no longer kept.`);
  return content;
}

function pagesOf(specs: Spec[]): Spec[][] {
  const pages: Spec[][] = [];
  let room = 0;
  for (const spec of specs) {
    const bytes = Buffer.byteLength(JSON.stringify(spec));
    if (bytes > room) {
      pages.push([]);
      room = PAGE_BYTES;
    }
    pages.at(-1)?.push(spec);
    room -= bytes;
  }
  return pages;
}

export async function storeSpecs(
  host: Host,
  fleet: FleetKey,
  specs: Spec[],
  { reviewed = {}, unchanged }: Review = {},
): Promise<Member[]> {
  const idle = new Set(unchanged);
  const pages = pagesOf(specs.filter((spec) => !idle.has(idOf(spec)))).map(async (content) => {
    const page = await putContent(host, fleet, content);
    return content.map((spec) => [spec, page] as const);
  });
  const pageOf = new Map((await Promise.all(pages)).flat());
  return specs.map((spec) => {
    const id = idOf(spec);
    return idle.has(id) ? { id, isUnchanged: true } : { id, page: pageOf.get(spec), reviewed: reviewed[id] };
  });
}

export const storeRoster = (host: Host, fleet: FleetKey, members: Member[]): Promise<string> =>
  putContent(host, fleet, members);

export async function membersOf(host: Host, fleet: FleetRecord): Promise<Member[]> {
  const read = (digest: string) =>
    cached(host, `roster ${digest}`, Infinity, () => getContent<Member[]>(host, fleet, digest));
  return (await pMap(fleet.parts, read, { concurrency: 20 })).flat();
}

/** Reads each page once, and keeps it no longer than the reader lives. */
export function specReader(host: Host, fleet: FleetKey): (member: Member) => Promise<Spec> {
  const scope = {};
  return async ({ id, page = '' }) => {
    const specs = await cached(scope, page, Infinity, () => getContent<Spec[]>(host, fleet, page));
    return specs.find((spec) => idOf(spec) === id) as Spec;
  };
}
