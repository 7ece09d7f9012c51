import { expect, test } from 'vitest';
import { cr, gpuGroup, HOUR, holding, liveNodes, reservation } from '../capacity/reserved.ts';
import { createYard, group, type Yard, type YardOptions } from '../support/yard.ts';
import { finished, groups } from './support/fixtures.ts';

const cappedAt = (runsInFlight: number, more: YardOptions = {}) =>
  createYard({ config: { limits: { runsInFlight } }, ...more });
const runsOf = (yard: Yard) => yard.executions.filter(({ stateMachine }) => stateMachine === 'provision');
const states = async (yard: Yard) => (await yard.api.allGroups()).map(({ state }) => state);

function mostAtOnce(yard: Yard) {
  const runs = runsOf(yard);
  const runningAt = (at: number) =>
    runs.filter(({ startedAt, stoppedAt = Infinity }) => startedAt <= at && at < stoppedAt);
  return Math.max(...runs.map(({ startedAt }) => runningAt(startedAt).length));
}

test('requests beyond the cap queue, say so, and start in order as runs end', async () => {
  const yard = await cappedAt(2, { schedules: [] });
  for (const request of groups(5).reverse()) {
    await yard.submit(request);
    await yard.advance(1);
  }
  expect(await yard.status('g-00')).toMatchObject({
    state: 'Pending',
    waitingFor: expect.stringContaining('its turn'),
  });

  await yard.settle();

  expect(await states(yard)).toEqual(Array(5).fill('Ready'));
  expect(runsOf(yard).map(({ name }) => name.slice(0, 4))).toEqual(['g-04', 'g-03', 'g-02', 'g-01', 'g-00']);
  expect(mostAtOnce(yard)).toBe(2);
});

test('requests that arrive at the same moment stay within the cap', async () => {
  const yard = await cappedAt(3, { schedules: [] });

  await Promise.all(groups(8).map((request) => yard.submit(request)));
  await yard.settle();

  expect([await states(yard), mostAtOnce(yard)]).toEqual([Array(8).fill('Ready'), 3]);
});

test('a fleet submits only what can run, so a single request goes next and a freeze holds the rest', async () => {
  const yard = await cappedAt(2);
  const started = yard.api.applyFleet(groups(6));
  await yard.advance(10);

  await yard.submit(group());
  await yard.api.setFreeze({ frozen: true });
  await yard.advance(HOUR);
  expect((await yard.api.allGroups()).map(({ name }) => name)).toEqual(['g-00', 'g-01', 'workers']);

  await yard.api.setFreeze({ frozen: false });
  await yard.advance(1);
  expect(await finished(yard, started)).toMatchObject({ state: 'Succeeded', counts: { succeeded: 6 } });
  expect(mostAtOnce(yard)).toBe(2);
});

test('a queued request can be replaced by a delete', async () => {
  const yard = await cappedAt(1);
  for (const request of groups(2)) await yard.submit(request);

  expect((await yard.delete('g-01')).state).toBe('Deleted');
  expect(yard.aws.leftovers(yard.idOf('g-01'))).toEqual([]);
});

test('a group that waits for days holds no slot', async () => {
  const world = { shortages: [{ instanceType: 'g5.xlarge', forSeconds: 72 * HOUR }] };
  const yard = await cappedAt(1, { world });
  await yard.submit(gpuGroup(1, { waitTimeout: '4d' }, { name: 'patient', type: 'self-managed' }));
  const startedAt = Date.now();

  expect((await yard.apply(group())).state).toBe('Ready');

  expect(Date.now() - startedAt).toBeLessThan(15 * 60_000);
  expect((await yard.status('patient')).state).toBe('WaitingForCapacity');
});

test.each([
  ['at rest', false],
  ['with a request in the queue', true],
])('a Capacity Block is drained on time although every slot is taken: %s', async (_, hasRequest) => {
  const block = reservation(1, 2, { ReservationType: 'capacity-block', StartDate: 'now', EndDate: 'now+2h' });
  const yard = await cappedAt(1, { world: holding(block) });
  const blockEnd = Date.now() + 2 * HOUR * 1000;
  const request = gpuGroup(2, { reservation: cr(1) }, { type: 'self-managed' });
  await yard.apply(request);
  await yard.advance((blockEnd - Date.now()) / 1000 - 50 * 60);
  for (const busy of groups(12)) await yard.submit(busy);
  if (hasRequest) await yard.submit({ ...request, tags: { team: 'research' } });

  await yard.advance(9 * 60);

  expect(liveNodes(yard, 'workers')).toEqual([]);
  expect(await states(yard)).toContain('Pending');
});

test.each(['DeleteItem', 'StartExecution'])(
  'the queue goes on after a crash that follows its %s',
  async (operation) => {
    const yard = await cappedAt(1);
    for (const request of groups(3)) await yard.submit(request);
    let crashes = 0;
    yard.aws.intercept(async (call, proceed) => {
      const answer = await proceed();
      if (yard.invocation?.functionName === 'recover' && call.operation === operation && crashes++ === 0) yard.kill();
      return answer;
    });

    await yard.settle();

    expect([await states(yard), mostAtOnce(yard), crashes > 0]).toEqual([Array(3).fill('Ready'), 1, true]);
  },
);

test('the sweeper frees a slot whose end was never heard of, and reports the queue', async () => {
  const yard = await cappedAt(1);
  yard.aws.intercept((_call, proceed) => {
    if (yard.invocation?.functionName === 'recover') yard.kill();
    return proceed();
  });
  for (const request of groups(3)) await yard.submit(request);

  await yard.settle();

  expect(await states(yard)).toEqual(Array(3).fill('Ready'));
  expect(yard.metrics.find(({ name }) => name === 'RunsQueued')?.value).toBe(1);
});
