import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { apiSchemaFiles, eventSchemas } from '../../scripts/api-schemas.ts';
import { eventsOut } from '../../shared/spec/events-out.ts';
import { createYard, group } from '../support/yard.ts';
import { finished, sample } from './support/fixtures.ts';

test.each(Object.entries(apiSchemaFiles()).map(([path, text]) => ({ path, text })))(
  '$path is current (npx tsx scripts/api-schemas.ts)',
  ({ path, text }) => expect(readFileSync(path, 'utf8')).toBe(text),
);

test.each(Object.keys(eventSchemas))('the sample events/%s.json fits its schema', (name) => {
  expect(eventSchemas[name]?.safeParse(sample(name)).error).toBeUndefined();
});

test('the pipeline publishes each kind of event, in the shape of its schema', async () => {
  const yard = await createYard();
  await finished(yard, yard.api.applyFleet([group()]));
  await yard.scale('workers', 3);
  yard.aws.addWorld({ incidents: [{ group: 'workers', kind: 'accelerator-fault' }] });
  await yard.invoke('sweeper');
  await yard.emit({ ...sample('node-group-requested'), account: '999988887777' });
  yard.aws.addWorld({ launchFailure: 'No instance can be launched.' });
  await yard.scale('workers', 4);
  await yard.apply(group({ name: 'failing', type: 'self-managed' }));
  await yard.follow(yard.api.releaseGroup(yard.idOf('workers')));
  await yard.api.adoptGroups({ cluster: group().cluster, names: ['workers'] });
  await yard.settle();
  await yard.delete('workers');
  await yard.api.startRebalance({ dryRun: true });
  await yard.settle();
  yard.aws.addWorld({ launchFailure: false, Kubernetes: [{ cluster: 'ml', reachable: false }] });
  await yard.apply(group({ name: 'unseen', type: 'self-managed' }));

  expect(new Set(yard.events.map((event) => event['detail-type']))).toEqual(new Set(Object.keys(eventsOut)));
  for (const event of yard.events) {
    const fitting = Object.values(eventSchemas).flatMap((schema) => schema.safeParse(event).data ?? []);
    expect(fitting).toEqual([event]);
  }
});

test('an event that EventBridge drops with a 200 is published again', async () => {
  const yard = await createYard();
  const stop = yard.aws.intercept(async (call, proceed) => {
    if (call.operation !== 'PutEvents') return proceed();
    stop();
    return { FailedEntryCount: 1, Entries: [{ ErrorCode: 'InternalFailure' }] };
  });

  await yard.apply(group());
  await yard.advance(60);

  expect(yard.events.map((event) => event['detail-type'])).toEqual(['NodeGroup Ready']);
});
