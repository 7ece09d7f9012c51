import { createHash } from 'node:crypto';
import { QueryCommand } from '@aws-sdk/client-dynamodb';
import type { Host } from '../aws/host.ts';
import { addressOf } from '../spec/group-id.ts';
import { fromFormat1 } from './format-1.ts';
import type { GroupRecord, RunRecord } from './group-record.ts';
import { groupRecordSchema } from './group-record.ts';
import type { Index, Reader, WriteOptions } from './items.ts';
import { bodyOf, getItem, type ItemKey, indexQuery, queryIndex, tableClient, updateItem } from './items.ts';
import { cordonedByRuns } from './ledger.ts';

export const groupKey = (id: string, sk = 'group'): ItemKey => ({ pk: `group#${id}`, sk });

/** What every sweep must look at. The rest stay out of that index, so a sweep's cost follows the work at hand. */
function isDue(record: GroupRecord): boolean {
  const { wakeAt, retag, annotations } = record.inventory;
  const hasNodesToTend = Object.keys(annotations).length + cordonedByRuns(record).length > 0;
  return Boolean(record.owner || record.healer || wakeAt || retag || hasNodesToTend);
}

const read: Reader<GroupRecord> = (body, format) => groupRecordSchema.parse(format === 1 ? fromFormat1(body) : body);

export const groupIn = (item: Parameters<typeof bodyOf>[0]): GroupRecord => bodyOf(item, read);

/** One key of an index takes 1,000 write units a second. Stored items depend on this number. */
const SHARDS = 8;
/** The key of all groups in format 1. An item keeps it until it is next written. */
const UNSHARDED = 'group';

/** By account, so that an account's groups are read from one shard. */
const shardOf = (id: string): string =>
  `group#${createHash('sha256').update(addressOf(id).account).digest().readUInt8() % SHARDS}`;

const shardsFor = (prefix = ''): string[] => [
  UNSHARDED,
  ...(/^\d{12}/.test(prefix) ? [shardOf(prefix)] : Array.from({ length: SHARDS }, (_, shard) => `group#${shard}`)),
];

function indexKeys(record: GroupRecord): Record<string, string> {
  const shard = shardOf(record.id);
  return { listKey: shard, listSort: record.id, ...(isDue(record) && { dueKey: shard }) };
}

export const getGroup = (host: Host, id: string): Promise<GroupRecord | undefined> => getItem(host, groupKey(id), read);

export const updateGroup = (
  host: Host,
  id: string,
  change: (current: GroupRecord | undefined) => GroupRecord | undefined,
  options: Pick<WriteOptions<RunRecord>, 'lastSeen' | 'attempts' | 'stamp'> = {},
): Promise<GroupRecord | undefined> =>
  updateItem(host, groupKey(id), change, { ...(options as WriteOptions<GroupRecord>), indexKeys, read });

/** An item that is moving to its shard may show under both keys for a moment. */
function inOrder<T>(found: T[], idOf: (one: T) => string): T[] {
  const byId = new Map(found.map((one) => [idOf(one), one]));
  return [...byId].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, one]) => one);
}

async function readAll(host: Host, index: Index, prefix?: string): Promise<GroupRecord[]> {
  const shards = await Promise.all(shardsFor(prefix).map((key) => queryIndex(host, index, key, { prefix, read })));
  return inOrder(shards.flat(), ({ id }) => id);
}

const idIn = (item: Parameters<typeof bodyOf>[0]): string => item.listSort?.S ?? '';

/** One page, in order of id. Indexes lag behind the table by a moment. */
export async function listGroups(
  host: Host,
  { prefix, after, limit = Infinity }: { prefix?: string; after?: string; limit?: number } = {},
): Promise<{ groups: GroupRecord[]; next?: string }> {
  const pageOf = (listKey: string) => {
    const start = after ? { ...groupKey(after), listKey, listSort: after } : undefined;
    return tableClient(host).send(
      new QueryCommand({
        ...indexQuery(host, 'byList', listKey, prefix),
        Limit: limit < Infinity ? limit : undefined,
        ExclusiveStartKey: start && Object.fromEntries(Object.entries(start).map(([name, S]) => [name, { S }])),
      }),
    );
  };
  const pages = await Promise.all(shardsFor(prefix).map(pageOf));
  // Past the first point at which a shard stopped, some groups have not been read.
  const [horizon] = pages.flatMap(({ LastEvaluatedKey: last }) => (last ? idIn(last) : [])).sort();
  const found = pages.flatMap(({ Items = [] }) => Items).filter((item) => !horizon || idIn(item) <= horizon);
  const merged = inOrder(found, idIn);
  const groups = merged.slice(0, limit).map(groupIn);
  return { groups, next: merged.length > limit ? groups.at(-1)?.id : horizon };
}

/** Reads no further than it must: the first group is nearly always the answer. */
export async function someGroup(host: Host, prefix: string, test: (record: GroupRecord) => boolean): Promise<boolean> {
  let page = await listGroups(host, { prefix, limit: 1 });
  while (!page.groups.some(test)) {
    if (!page.next) return false;
    page = await listGroups(host, { prefix, after: page.next });
  }
  return true;
}

export const allGroups = (host: Host, prefix?: string): Promise<GroupRecord[]> => readAll(host, 'byList', prefix);

export const dueGroups = (host: Host): Promise<GroupRecord[]> => readAll(host, 'byDue');
