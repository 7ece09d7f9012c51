import { DynamoDBClient, GetItemCommand, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { expect, test } from 'vitest';
import { dueGroups, listGroups } from '../../shared/store/groups.ts';
import { createYard, group, type Yard } from '../support/yard.ts';

async function itemOf(yard: Yard, id: string) {
  const Key = { pk: { S: `group#${id}` }, sk: { S: 'group' } };
  const command = new GetItemCommand({ TableName: yard.host.settings.table, Key });
  return (await yard.client(DynamoDBClient).send(command)).Item;
}

test('groups spread over the keys of the index, and are paged in order with those under the old key', async () => {
  const yard = await createYard({ config: { limits: { runsInFlight: 1 } } });
  const ids: string[] = [];
  for (let index = 0; index < 12; index++) {
    const cluster = { name: 'ml', region: 'us-east-1', account: `${200_000_000_000 + (index >> 1)}` };
    ids.push((await yard.submit(group({ name: `g-${index % 2}`, cluster }))).status.id);
  }
  const items = await Promise.all(ids.map((id) => itemOf(yard, id)));
  expect(new Set(items.map(({ listKey }) => listKey.S)).size).toBeGreaterThan(2);
  for (const item of items.filter((_, index) => index % 3 === 1)) {
    const Item = { ...item, listKey: { S: 'group' }, dueKey: { S: 'group' } };
    await yard.client(DynamoDBClient).send(new PutItemCommand({ TableName: yard.host.settings.table, Item }));
  }

  for (const limit of [1, 2, 5, 12]) {
    const pages = [await listGroups(yard.host, { limit })];
    while (pages.at(-1).next) pages.push(await listGroups(yard.host, { limit, after: pages.at(-1).next }));
    expect(pages.flatMap(({ groups }) => groups.map(({ id }) => id))).toEqual(ids);
    expect(pages[0].groups).toHaveLength(limit);
  }
  expect((await yard.api.allGroups({ account: '200000000002' })).map(({ id }) => id)).toEqual(ids.slice(4, 6));
  expect((await dueGroups(yard.host)).map(({ id }) => id)).toEqual(ids);
});
