import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { expect, test } from 'vitest';
import { readYamlAsset } from '../../sandbox/engine/assets.ts';
import { matches } from '../../sandbox/engine/event-pattern.ts';
import { START, toyEngine } from './toy-engine.ts';

const NOTHING = { Done: { Type: 'Succeed' } };
const requested = { source: 'team', 'detail-type': 'NodeGroup Requested', detail: {} };

test.each([
  [{ source: ['a', 'b'] }, { source: 'b' }, true],
  [{ source: ['a'], detail: { n: [1] } }, { source: 'a', detail: { n: '1' } }, false],
  [{ resources: ['x'] }, { resources: ['y', 'x'] }, true],
  [{ detail: { name: [{ prefix: 'Create' }] } }, { detail: { name: 'CreateAccount' } }, true],
  [{ detail: { name: [{ exists: false }] } }, {}, true],
  [{ source: [{ 'anything-but': ['a'] }] }, {}, false],
  [{ $or: [{ source: ['a'] }, { account: ['1'] }] }, { account: '1' }, true],
])('the pattern %j against %j gives %s', (pattern, event, expected) => {
  expect(matches(pattern, event)).toBe(expected);
});

test('an event reaches the functions whose rules in serverless.yml match it, with its envelope filled in', async () => {
  const heard: object[] = [];
  const { engine } = toyEngine(NOTHING, { requested: (event) => heard.push(event) });

  expect(await engine.bus.emit(requested)).toEqual(['requested']);
  expect(await engine.bus.emit({ ...requested, 'detail-type': 'Something Else' })).toEqual([]);
  expect(heard).toMatchObject([{ account: '111122223333', time: '2030-01-01T00:00:00Z', id: expect.any(String) }]);
});

test('a failing function is tried three times, and then its event is a dead letter', async () => {
  const tries: number[] = [];
  const failing = () => Promise.reject(new Error(`Try ${tries.push((Date.now() - START) / 1000)}`));
  const { engine, clock } = toyEngine(NOTHING, { requested: failing });

  await engine.bus.emit(requested);
  await clock.sleep(3600);

  expect(tries).toEqual([0, 60, 180]);
  expect(engine.bus.deadLetters).toMatchObject([{ functionName: 'requested', event: requested }]);
});

test("PutEvents fails an entry that poses as one of AWS's own, and takes the rest", async () => {
  const { engine, client } = toyEngine(NOTHING);
  const Entries = ['aws.ec2', 'team'].map((Source) => ({ Source, DetailType: 'Note', Detail: '{}' }));

  const { FailedEntryCount } = await client(EventBridgeClient).send(new PutEventsCommand({ Entries }));

  expect([FailedEntryCount, engine.bus.published.map(({ source }) => source)]).toEqual([1, ['team']]);
});

test('schedules fire at their rates', async () => {
  const runs = { sweeper: 0, rebalancing: 0 };
  const { engine, clock } = toyEngine(NOTHING, {
    sweeper: () => runs.sweeper++,
    'rebalance-schedule': () => runs.rebalancing++,
  });

  engine.bus.startSchedules();
  await clock.sleep(3600);

  expect(runs).toEqual({ sweeper: 12, rebalancing: 4 });
});

test("other accounts forward every one of AWS's events that the pipeline listens for on its bus", () => {
  const { engine } = toyEngine(NOTHING);
  const { VendingRule, CapacityRule, NodeRule } = readYamlAsset('deploy/event-forwarding.yml').Resources;
  const wanted = engine.stack.rules
    .filter(({ pattern }) => /^aws\.(?!states)/.test(pattern.source?.[0]))
    .flatMap(({ pattern: { source, detail, 'detail-type': types } }) =>
      types.map((type) => ({ source, 'detail-type': type, detail })),
    );
  const isForwarded = (event) =>
    [VendingRule, CapacityRule, NodeRule].some((rule) => matches(rule.Properties.EventPattern, event));

  expect(wanted.length).toBeGreaterThan(2);
  expect(wanted.filter((event) => !isForwarded(event))).toEqual([]);
});
