import { randomUUID } from 'node:crypto';
import {
  type AttributeValue,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  paginateQuery,
  QueryCommand,
  type QueryCommandInput,
} from '@aws-sdk/client-dynamodb';
import { hubClient } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { collect } from '../aws/pages.ts';
import { Failure } from '../spec/errors.ts';

/** Stored format. Format 2 changed a group's item alone, so every other body reads the same in both. */
const FORMAT = 2;
const MAX_UPDATE_ATTEMPTS = 25;

export interface ItemKey {
  pk: string;
  sk: string;
}

/** Checks a stored body, and brings it up to the present format. */
export type Reader<T> = (body: unknown, format: number) => T;

export interface WriteOptions<T> {
  read?: Reader<T>;
  expiresInDays?: number;
  /** The attributes that put the item into the table's indexes. */
  indexKeys?: (body: T) => Record<string, string>;
  /** A body that was read or written earlier. It is tried first, which saves a read unless it is out of date. */
  lastSeen?: T;
  /** Each lost attempt is another writer's success, so this is how many may write at once. */
  attempts?: number;
  /** Edits a body that differs from the stored one, before it is written. */
  stamp?: (body: T) => void;
}

type Item = Record<string, AttributeValue>;

/** The item that each body came from, or went into. */
const itemsByBody = new WeakMap<object, Item>();

function remembered<T>(body: T, item: Item): T {
  if (typeof body === 'object' && body) itemsByBody.set(body, item);
  return body;
}

export const tableClient = (host: Host): DynamoDBClient => hubClient(host, DynamoDBClient);

const keyOf = ({ pk, sk }: ItemKey): Item => ({ pk: { S: pk }, sk: { S: sk } });

/** Each item's body as it reads. A run saves its record many times in a task, and once is enough to check it. */
const checkedTexts = new WeakMap<Item, string>();

export function bodyOf<T>(item: Item, read: Reader<T> = (body) => body as T): T {
  const checked = checkedTexts.get(item);
  if (checked) return remembered(JSON.parse(checked), item);
  const format = Number(item.format?.N);
  if (!(format >= 1 && format <= FORMAT)) {
    const message = `The item ${item.pk?.S} has format ${item.format?.N}, and this release reads formats up to ${FORMAT}.`;
    throw new Failure('Invalid', 'UnknownStoredFormat', message, { nextAction: 'Use the release that wrote it.' });
  }
  return remembered(read(JSON.parse(item.body?.S ?? ''), format), item);
}

function itemOf<T>(
  key: ItemKey,
  body: T,
  { expiresInDays, indexKeys }: WriteOptions<T>,
  text = JSON.stringify(body),
): Item {
  const indexed = Object.entries(indexKeys?.(body) ?? {}).map(([name, value]) => [name, { S: value }]);
  return {
    ...keyOf(key),
    ...Object.fromEntries(indexed),
    format: { N: `${FORMAT}` },
    revision: { S: randomUUID() },
    body: { S: text },
    ...(expiresInDays && { expiresAt: { N: `${Math.ceil(Date.now() / 1000 + expiresInDays * 86_400)}` } }),
  };
}

async function read(host: Host, key: ItemKey): Promise<Item | undefined> {
  const input = { TableName: host.settings.table, Key: keyOf(key), ConsistentRead: true };
  return (await tableClient(host).send(new GetItemCommand(input))).Item;
}

async function replace(host: Host, seen: Item | undefined, item: Item): Promise<boolean> {
  const condition = seen?.revision
    ? { ConditionExpression: 'revision = :seen', ExpressionAttributeValues: { ':seen': seen.revision } }
    : { ConditionExpression: 'attribute_not_exists(pk)' };
  try {
    await tableClient(host).send(new PutItemCommand({ TableName: host.settings.table, Item: item, ...condition }));
    return true;
  } catch (error) {
    if ((error as Error).name === 'ConditionalCheckFailedException') return false;
    throw error;
  }
}

export async function getItem<T>(host: Host, key: ItemKey, reader?: Reader<T>): Promise<T | undefined> {
  const item = await read(host, key);
  return item && bodyOf(item, reader);
}

export async function putItem<T>(host: Host, key: ItemKey, body: T, options: WriteOptions<T> = {}): Promise<void> {
  await tableClient(host).send(
    new PutItemCommand({ TableName: host.settings.table, Item: itemOf(key, body, options) }),
  );
}

/** Tells whether this call removed it, which is so for only one of several that race. */
export async function deleteItem(host: Host, key: ItemKey): Promise<boolean> {
  const input = { TableName: host.settings.table, Key: keyOf(key), ReturnValues: 'ALL_OLD' } as const;
  return (await tableClient(host).send(new DeleteItemCommand(input))).Attributes !== undefined;
}

/**
 * Applies `change` to the newest body, and gives what is stored afterwards. `change` runs again when another writer
 * came first, and returns `undefined` to write nothing.
 */
export async function updateItem<T>(
  host: Host,
  key: ItemKey,
  change: (current: T | undefined) => T | undefined,
  options: WriteOptions<T> = {},
): Promise<T | undefined> {
  let attempted: Item | undefined;
  for (let attempt = 0; attempt < (options.attempts ?? MAX_UPDATE_ATTEMPTS); attempt++) {
    const known = attempt === 0 && options.lastSeen ? itemsByBody.get(options.lastSeen) : undefined;
    const seen = known ?? (await read(host, key));
    // The SDK repeats a write whose answer was lost, and the repeat then fails on the write's own result.
    if (seen && seen.revision?.S === attempted?.revision?.S) return bodyOf(seen, options.read);

    const current = seen && bodyOf(seen, options.read);
    // Reading may order the keys anew, which is no change.
    if (seen && !checkedTexts.has(seen)) checkedTexts.set(seen, JSON.stringify(current));
    const body = change(current);
    if (body === undefined) return seen && bodyOf(seen, options.read);
    const text = JSON.stringify(body);
    const isSame = seen && text === checkedTexts.get(seen);
    if (isSame && seen.format?.N === `${FORMAT}`) return remembered(body, seen);

    if (!isSame) options.stamp?.(body);
    attempted = itemOf(key, body, options, options.stamp ? undefined : text);
    checkedTexts.set(attempted, attempted.body?.S ?? '');
    if (await replace(host, seen, attempted)) return remembered(body, attempted);
  }
  throw new Failure('Transient', 'ItemContention', `Too many writers are changing ${key.pk} at once.`);
}

const partitionQuery = (host: Host, pk: string, skPrefix = ''): QueryCommandInput => ({
  TableName: host.settings.table,
  ConsistentRead: true,
  KeyConditionExpression: skPrefix ? 'pk = :pk AND begins_with(sk, :prefix)' : 'pk = :pk',
  ExpressionAttributeValues: { ':pk': { S: pk }, ...(skPrefix && { ':prefix': { S: skPrefix } }) },
});

const readAll = <T>(host: Host, query: QueryCommandInput, reader?: Reader<T>): Promise<T[]> =>
  collect(paginateQuery({ client: tableClient(host) }, query), (page) =>
    page.Items?.map((item) => bodyOf(item, reader)),
  );

export const queryItems = <T>(host: Host, pk: string, skPrefix?: string): Promise<T[]> =>
  readAll(host, partitionQuery(host, pk, skPrefix));

export async function firstItems<T>(host: Host, pk: string, Limit: number): Promise<T[]> {
  const { Items = [] } = await tableClient(host).send(new QueryCommand({ ...partitionQuery(host, pk), Limit }));
  return Items.map((item) => bodyOf<T>(item));
}

export type Index = 'byList' | 'byDue';

export function indexQuery(host: Host, index: Index, key: string, prefix?: string): QueryCommandInput {
  const partition = index === 'byList' ? 'listKey = :key' : 'dueKey = :key';
  return {
    TableName: host.settings.table,
    IndexName: index,
    KeyConditionExpression: prefix ? `${partition} AND begins_with(listSort, :prefix)` : partition,
    ExpressionAttributeValues: { ':key': { S: key }, ...(prefix && { ':prefix': { S: prefix } }) },
  };
}

export const queryIndex = <T>(
  host: Host,
  index: Index,
  key: string,
  { prefix, read }: { prefix?: string; read?: Reader<T> } = {},
): Promise<T[]> => readAll(host, indexQuery(host, index, key, prefix), read);
