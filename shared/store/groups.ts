import { paginateQuery, QueryCommand, type QueryCommandInput } from '@aws-sdk/client-dynamodb';
import type { Host } from '../aws/host.ts';
import { collect } from '../aws/pages.ts';
import { fromFormat1 } from './format-1.ts';
import type { GroupRecord, RunRecord } from './group-record.ts';
import { groupRecordSchema } from './group-record.ts';
import type { Reader } from './items.ts';
import { bodyOf, getItem, type ItemKey, tableClient, updateItem } from './items.ts';

export const groupKey = (id: string, sk = 'group'): ItemKey => ({ pk: `group#${id}`, sk });

/** What every sweep must look at. The rest stay out of that index, so a sweep's cost follows the work at hand. */
const isDue = ({ owner, inventory }: GroupRecord): boolean =>
  Boolean(owner || inventory.wakeAt || Object.keys(inventory.annotations).length > 0);

const read: Reader<GroupRecord> = (body, format) => groupRecordSchema.parse(format === 1 ? fromFormat1(body) : body);

export const groupIn = (item: Parameters<typeof bodyOf>[0]): GroupRecord => bodyOf(item, read);

const indexKeys = (record: GroupRecord): Record<string, string> => ({
  listKey: 'group',
  listSort: record.id,
  ...(isDue(record) && { dueKey: 'group' }),
});

export const getGroup = (host: Host, id: string): Promise<GroupRecord | undefined> => getItem(host, groupKey(id), read);

export const updateGroup = (
  host: Host,
  id: string,
  change: (current: GroupRecord | undefined) => GroupRecord | undefined,
  lastSeen?: RunRecord,
): Promise<GroupRecord | undefined> =>
  updateItem(host, groupKey(id), change, { indexKeys, lastSeen: lastSeen as GroupRecord | undefined, read });

function indexQuery(host: Host, index: 'byList' | 'byDue', prefix?: string): QueryCommandInput {
  const partition = index === 'byList' ? 'listKey = :kind' : 'dueKey = :kind';
  return {
    TableName: host.settings.table,
    IndexName: index,
    KeyConditionExpression: prefix ? `${partition} AND begins_with(listSort, :prefix)` : partition,
    ExpressionAttributeValues: { ':kind': { S: 'group' }, ...(prefix && { ':prefix': { S: prefix } }) },
  };
}

const readAll = (host: Host, query: QueryCommandInput): Promise<GroupRecord[]> =>
  collect(paginateQuery({ client: tableClient(host) }, query), (page) => page.Items?.map(groupIn));

/** One page, in order of id. Indexes lag behind the table by a moment. */
export async function listGroups(
  host: Host,
  { prefix, after, limit }: { prefix?: string; after?: string; limit?: number } = {},
): Promise<{ groups: GroupRecord[]; next?: string }> {
  const start = after ? { ...groupKey(after), listKey: 'group', listSort: after } : undefined;
  const { Items = [], LastEvaluatedKey } = await tableClient(host).send(
    new QueryCommand({
      ...indexQuery(host, 'byList', prefix),
      Limit: limit,
      ExclusiveStartKey: start && Object.fromEntries(Object.entries(start).map(([name, S]) => [name, { S }])),
    }),
  );
  return { groups: Items.map(groupIn), next: LastEvaluatedKey?.listSort?.S };
}

export const allGroups = (host: Host, prefix?: string): Promise<GroupRecord[]> =>
  readAll(host, indexQuery(host, 'byList', prefix));

export const dueGroups = (host: Host): Promise<GroupRecord[]> => readAll(host, indexQuery(host, 'byDue'));
