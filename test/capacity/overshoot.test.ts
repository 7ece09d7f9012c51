import { expect, test } from 'vitest';
import { createYard, type Yard } from '../support/yard.ts';
import { autoscale, cr, holding, nodeIds, placesOf, pooled, rebalance, reservation } from './reserved.ts';

const ONLY = { mode: 'reserved-only' };

const desiredOf = async (yard: Yard, name: string) => (await yard.live(name)).nodes.desired;

function watchTerminations(yard: Yard) {
  const ended: unknown[] = [];
  yard.aws.intercept((call, proceed) => {
    if (call.operation.startsWith('Terminate')) ended.push(call.input);
    return proceed();
  });
  return ended;
}

/** Two groups that each wait for four nodes, and four slots. */
async function contest(more = {}) {
  const yard = await createYard();
  for (const name of ['left', 'right']) await yard.submit(pooled(name, 4, ONLY, more));
  await yard.settle();
  yard.aws.addWorld(holding(reservation(1, 4)));
  return { yard, ended: watchTerminations(yard) };
}

async function untilRationed(yard: Yard) {
  const started = await yard.api.startRebalance();
  await yard.until(async () => (await yard.status('left')).nodes.desired === 2);
  return started;
}

test.each(['managed', 'self-managed'])(
  '%s equals get a share each, with no drain, and keep their sizes',
  async (type) => {
    const { yard, ended } = await contest({ type });

    const report = await rebalance(yard);

    expect([placesOf(yard, 'left'), placesOf(yard, 'right')]).toEqual([{ [cr(1)]: 2 }, { [cr(1)]: 2 }]);
    expect([await desiredOf(yard, 'left'), await desiredOf(yard, 'right')]).toEqual([4, 4]);
    expect(ended).toEqual([]);
    expect(report.actions.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['ration', 'end-ration']));
  },
);

test('a group that its minimum keeps from being rationed keeps what it took, in later runs too', async () => {
  const { yard, ended } = await contest({ size: { min: 4, max: 4 } });

  await rebalance(yard);
  await yard.advance(3600);
  await rebalance(yard);

  expect([nodeIds(yard, 'left').length, nodeIds(yard, 'right').length]).toEqual([4, 0]);
  expect(ended).toEqual([]);
});

test('running nodes that EC2 moves in beyond the share are not drained', async () => {
  const yard = await createYard();
  for (const name of ['left', 'right']) await yard.apply(pooled(name, 3));
  const before = [...nodeIds(yard, 'left'), ...nodeIds(yard, 'right')];
  yard.aws.addWorld(holding(reservation(1, 4)));

  const report = await rebalance(yard);

  expect([...nodeIds(yard, 'left'), ...nodeIds(yard, 'right')]).toEqual(before);
  expect(report.totals).toMatchObject({ idle: 0, disruptedNodes: 0 });
});

test('a preemptible group still gives back what it took beyond its share', async () => {
  const yard = await createYard();
  await yard.apply(pooled('steady', 4));
  await yard.apply(pooled('sweeps', 4, { preemptible: true }));
  const steady = nodeIds(yard, 'steady');
  yard.aws.addWorld(holding(reservation(1, 4)));

  await rebalance(yard);

  expect([placesOf(yard, 'steady')[cr(1)], placesOf(yard, 'sweeps')[cr(1)]]).toEqual([2, 2]);
  expect(nodeIds(yard, 'steady')).toEqual(steady);
});

test('a run that is stopped in a turn leaves the size to the next, which restores it within the cooldown', async () => {
  const { yard, ended } = await contest();
  await untilRationed(yard);
  yard.stopExecution(yard.executions.find(({ stateMachine }) => stateMachine === 'rebalance'));
  await yard.settle();

  await rebalance(yard);

  expect(await desiredOf(yard, 'left')).toBe(4);
  expect(ended).toEqual([]);
});

test('a size that somebody sets during the turn stands', async () => {
  const { yard } = await contest();
  await untilRationed(yard);

  await yard.api.scaleGroup(yard.idOf('left'), 1);
  await yard.settle();
  expect(await desiredOf(yard, 'left')).toBe(1);

  await autoscale(yard, 'left', 2);
  await yard.advance(3600);
  await rebalance(yard);
  expect(await desiredOf(yard, 'left')).toBe(2);
});
