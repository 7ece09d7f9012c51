import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { cr, gpuGroup, holding, reservation } from '../capacity/reserved.ts';
import { openTerminal, request } from './terminal.ts';

const ID = '111122223333/us-east-1/ml/workers';
const SELF = { type: 'self-managed', update: { maxSurge: 0, maxUnavailable: 1 } };

async function withPods(budget) {
  const terminal = openTerminal();
  const world = {
    Kubernetes: [{ cluster: 'ml', workloads: [{ name: 'web', replicas: 2, onePerNode: true, budget }] }],
  };
  await terminal.run([
    'apply',
    terminal.write('a.yaml', request(SELF)),
    '--world',
    terminal.write('world.yaml', stringify(world)),
  ]);
  await terminal.run(['sandbox', 'advance', '1m']);
  return terminal;
}

test('a roll tells what it evicted, and how low the group went', async () => {
  const { json, run, write } = await withPods({ maxUnavailable: 1 });

  const { rehearsal } = await json('apply', write('b.yaml', request({ ...SELF, labels: { v: '2' } })));

  expect(rehearsal).toMatchObject({ podsEvicted: 2, podsKilled: 0, fewestReady: { [ID]: 1 } });
  expect(rehearsal.seconds).toBeGreaterThan(200);
  expect((await json('status')).rehearsal).toEqual({
    seconds: 0,
    podsEvicted: 0,
    podsKilled: 0,
    fewestReady: { [ID]: 2 },
  });
  expect((await run(['status'])).text).not.toContain('rehearsal');
});

test('pods that force has passed are told as killed', async () => {
  const { run } = await withPods({ maxUnavailable: 0 });

  expect((await run(['delete', 'workers', '--yes', '--force'])).text).toContain(
    '0 pods evicted, 2 killed with no eviction',
  );
});

test('advancing the clock finishes what a command has left, and runs the schedules', async () => {
  const { json, run, write } = openTerminal();
  await run(['apply', write('a.yaml', request()), '--no-wait']);

  const { exit, groups, rehearsal, now } = await json('sandbox', 'advance', '1h30m');

  expect([exit, groups[0].state, rehearsal.seconds]).toEqual([0, 'Ready', 5400]);
  expect(Date.parse((await json('sandbox', 'advance', '60')).now) - Date.parse(now)).toBe(60_000);
});

test.each(['soon', '1.5h', '400d'])('sandbox advance %s is refused', async (duration) => {
  expect((await openTerminal().run(['sandbox', 'advance', duration])).exit).toBe(2);
});

test('a block is drained on time although a command ends in the middle of the wait for that', async () => {
  const { json, run, write } = openTerminal();
  const block = reservation(1, 2, { ReservationType: 'capacity-block', StartDate: 'now', EndDate: 'now+1h' });
  const world = {
    ...holding(block),
    Kubernetes: [{ cluster: 'ml', workloads: [{ name: 'job', replicas: 2, onePerNode: true }] }],
  };
  await run([
    'apply',
    write('a.json', JSON.stringify(gpuGroup(2, { reservation: cr(1) }, { type: 'managed' }))),
    '--world',
    write('world.json', JSON.stringify(world)),
  ]);
  await run(['sandbox', 'advance', '11m']);

  expect((await json('sandbox', 'advance', '1h')).rehearsal).toMatchObject({ podsEvicted: 2, podsKilled: 0 });
});
