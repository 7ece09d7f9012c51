import { describe, expect, test } from 'vitest';
import { controlCluster } from '../kube/support/cluster-control.ts';
import { createYard } from '../support/yard.ts';
import {
  autoscale,
  cr,
  GPU,
  HOUR,
  holding,
  nodeIds,
  OWN_ACCOUNT,
  placesOf,
  pooled,
  rebalance,
  reservation,
  sizesOfReservations,
  watchLowest,
} from './reserved.ts';

const ONLY = { mode: 'reserved-only' };

describe.each(['managed', 'self-managed'])('a %s pooled group', (type) => {
  test('starts in the idle slots of its pool, and in no other reservation', async () => {
    const world = holding(reservation(1, 2, { AvailabilityZone: 'us-east-1b' }), reservation(2, 9, { Tags: [] }));
    const yard = await createYard({ world });

    await yard.apply(pooled('training', 3, {}, { type, zones: undefined }));

    expect(placesOf(yard, 'training')).toEqual({ [cr(1)]: 2, 'on-demand': 1 });
    expect((await rebalance(yard)).actions).toEqual([]);
  });

  test('stops paying twice without losing a node, and a second run does nothing', async () => {
    const yard = await createYard({ config: { rebalance: { cooldown: 0 } } });
    const request = pooled('training', 3, {}, { type });
    await yard.apply(request);
    const nodes = nodeIds(yard, 'training');
    yard.aws.addWorld(holding(reservation(1, 2), reservation(2, 2)));

    const report = await rebalance(yard);

    expect(placesOf(yard, 'training')).toEqual({ [cr(1)]: 2, [cr(2)]: 1 });
    expect(nodeIds(yard, 'training')).toEqual(nodes);
    expect(report.totals).toMatchObject({ used: 3, idle: 1, nodesPaidTwice: 0, disruptedNodes: 0 });
    expect((await rebalance(yard)).actions).toEqual([]);
    expect((await yard.submit(request)).outcome).toBe('unchanged');
  });

  test('waits when it is reserved-only, and gets slots as they appear', async () => {
    const yard = await createYard();
    expect((await yard.apply(pooled('training', 2, ONLY, { type }))).state).toBe('WaitingForCapacity');

    yard.aws.addWorld(holding(reservation(1, 1)));
    await rebalance(yard);
    await yard.advance(HOUR);
    expect(await yard.status('training')).toMatchObject({ state: 'WaitingForCapacity', nodes: { ready: 1 } });

    yard.aws.addWorld(holding(reservation(1, 2)));
    await rebalance(yard);
    expect(await yard.status('training')).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
    expect(placesOf(yard, 'training')).toEqual({ [cr(1)]: 2 });
  });

  test('moves to the zone of its slots in a drained replacement, when its request leaves the zone open', async () => {
    const yard = await createYard();
    await yard.apply(pooled('training', 3, {}, { type, zones: undefined }));
    const cluster = controlCluster(yard.aws);
    cluster.addPod({ name: 'job', on: nodeIds(yard, 'training')[2] ?? '' });
    const lowest = watchLowest(yard, 'training');
    yard.aws.addWorld(holding(reservation(1, 3, { AvailabilityZone: 'us-east-1b' })));

    const report = await rebalance(yard);

    expect(placesOf(yard, 'training')).toEqual({ [cr(1)]: 3 });
    expect(report.totals).toMatchObject({ idle: 0, disruptedNodes: 3 });
    expect([lowest.ready, cluster.evicted(), cluster.killed()]).toMatchObject([3, [{ pod: 'default/job' }], []]);
  });

  test('leaves a reservation that is about to end', async () => {
    const yard = await createYard({ world: holding(reservation(1, 2, { EndDate: 'now+5h' })) });
    await yard.apply(pooled('training', 2, {}, { type }));
    const lowest = watchLowest(yard, 'training');
    yard.aws.addWorld(holding(reservation(2, 2)));

    const report = await rebalance(yard);

    expect(placesOf(yard, 'training')).toEqual({ [cr(2)]: 2 });
    expect(report.actions).toMatchObject([{ kind: 'leave-ending', slots: 2, disruptedNodes: 2, outcome: 'done' }]);
    expect(lowest.ready).toBe(2);
  });

  test('gives slots above its floor back if it is preemptible, though no On-Demand node can replace them', async () => {
    const yard = await createYard({ world: holding(reservation(1, 4)) });
    await yard.apply(pooled('batch', 3, { preemptible: true, floor: 1 }, { type }));
    await yard.apply(pooled('steady', 1, {}, { type }));
    await yard.apply(pooled('urgent', 4, { ...ONLY, priority: 10 }, { type }));
    yard.aws.addWorld({ shortages: [{ instanceType: GPU }] });

    const report = await rebalance(yard);

    const places = ['batch', 'steady', 'urgent'].map((name) => placesOf(yard, name));
    expect(places).toEqual([{ [cr(1)]: 1 }, { [cr(1)]: 1 }, { [cr(1)]: 2 }]);
    expect(report.totals.disruptedNodes).toBe(2);
  });
});

test('a node that spilled to On-Demand takes the slot that was freed after its launch', async () => {
  const yard = await createYard({ world: holding(reservation(1, 10)) });
  await yard.apply(pooled('training', 10));
  await yard.apply(pooled('training', 10, {}, { volumes: { root: { size: 200 } }, update: { maxSurge: 1 } }));
  const nodes = nodeIds(yard, 'training');

  const before = await rebalance(yard, { dryRun: true });
  await rebalance(yard);

  expect(before.paidTwice).toEqual([
    { group: yard.idOf('training'), nodes: 1, reservations: [cr(1)], costHourly: 1.006 },
  ]);
  expect(placesOf(yard, 'training')).toEqual({ [cr(1)]: 10 });
  expect(nodeIds(yard, 'training')).toEqual(nodes);
});

test('On-Demand nodes that EC2 does not move in are replaced in a drained roll', async () => {
  const yard = await createYard();
  await yard.apply(pooled('training', 2));
  for (const instance of Object.values(yard.aws.contextOf().region.instances))
    instance.reservationRequest.groupArns = [];
  const cluster = controlCluster(yard.aws);
  cluster.addPod({ name: 'job', on: nodeIds(yard, 'training')[0] ?? '' });
  yard.aws.addWorld(holding(reservation(1, 2)));

  const report = await rebalance(yard);

  expect(placesOf(yard, 'training')).toEqual({ [cr(1)]: 2 });
  expect(report.actions.at(-1)).toMatchObject({ kind: 'replace-on-demand', disruptedNodes: 2 });
  expect([cluster.evicted(), cluster.killed()]).toMatchObject([[{ pod: 'default/job' }], []]);
});

test('a group that a roll would take below its floor changes reservations at the end, with no node replaced', async () => {
  const yard = await createYard({ world: holding(reservation(1, 2, { EndDate: 'now+1h' })), schedules: [] });
  await yard.apply(pooled('training', 2, { floor: 2 }, { update: { maxUnavailable: 1 } }));
  const nodes = nodeIds(yard, 'training');
  yard.aws.addWorld(holding(reservation(2, 2)));

  await rebalance(yard);
  await yard.advance(HOUR);

  expect(placesOf(yard, 'training')).toEqual({ [cr(2)]: 2 });
  expect(nodeIds(yard, 'training')).toEqual(nodes);
});

test('the last hours of a reservation go to running On-Demand nodes, and to no new ones', async () => {
  const yard = await createYard();
  await yard.apply(pooled('running', 1));
  await yard.apply(pooled('waiting', 1, { ...ONLY, priority: 10 }));
  yard.aws.addWorld(holding(reservation(1, 2, { EndDate: 'now+3h' })));

  await rebalance(yard);

  expect([placesOf(yard, 'running'), placesOf(yard, 'waiting')]).toEqual([{ [cr(1)]: 1 }, {}]);
});

test('slots go to floors first, then by priority, and evenly among equals', async () => {
  const yard = await createYard();
  const wishes = { small: { floor: 1 }, high: { priority: 9 }, left: { priority: 5 }, right: { priority: 5 }, low: {} };
  for (const [name, pool] of Object.entries(wishes)) await yard.submit(pooled(name, 3, { ...ONLY, ...pool }));
  await yard.settle();
  yard.aws.addWorld(holding(reservation(1, 8)));

  const report = await rebalance(yard);

  expect(Object.keys(wishes).map((name) => nodeIds(yard, name).length)).toEqual([1, 3, 2, 2, 0]);
  expect(report.totals.disruptedNodes).toBe(0);
  for (const name of Object.keys(wishes)) expect((await yard.live(name)).nodes.desired).toBe(3);
});

test('a group grows into idle slots up to its max, and gives them up without buying On-Demand nodes', async () => {
  const yard = await createYard({ world: holding(reservation(1, 6)) });
  await yard.apply(pooled('filler', 1, { grow: true, preemptible: true }, { size: { min: 0, desired: 1, max: 5 } }));

  await rebalance(yard);
  expect(placesOf(yard, 'filler')).toEqual({ [cr(1)]: 5 });

  await yard.apply(pooled('urgent', 4, { priority: 10 }));
  await yard.advance(HOUR);
  await rebalance(yard);
  expect([placesOf(yard, 'filler'), placesOf(yard, 'urgent')]).toEqual([{ [cr(1)]: 2 }, { [cr(1)]: 4 }]);
});

test('growth is shed when its reservation ends, unless the autoscaler has since asked for more', async () => {
  const yard = await createYard({ world: holding(reservation(1, 6, { EndDate: 'now+7h' })), schedules: [] });
  const size = { min: 0, desired: 1, max: 8 };
  for (const name of ['idle', 'busy']) await yard.apply(pooled(name, 1, { grow: true }, { size }));
  await rebalance(yard);
  await autoscale(yard, 'busy', 4);

  await yard.advance(8 * HOUR);
  await rebalance(yard);

  expect([placesOf(yard, 'idle'), placesOf(yard, 'busy')]).toEqual([{ 'on-demand': 1 }, { 'on-demand': 4 }]);
});

test("free slots move to a reservation that the group's account can use, and none is emptied", async () => {
  const cluster = { name: 'ml', region: 'us-east-1', account: '444455556666' };
  const reservations = holding(reservation(1, 1), reservation(2, 4), reservation(3, 4, { Tags: [] }));
  const yard = await createYard({ world: { ...reservations, reservationShares: { [cr(1)]: [cluster.account] } } });
  await yard.apply(pooled('training', 6, {}, { cluster }));

  const report = await rebalance(yard);

  expect(await sizesOfReservations(yard, OWN_ACCOUNT)).toEqual({ [cr(1)]: 4, [cr(2)]: 1, [cr(3)]: 4 });
  expect(placesOf(yard, 'training')).toEqual({ [cr(1)]: 4, 'on-demand': 2 });
  expect(report.actions).toContainEqual(expect.objectContaining({ kind: 'move-slots', slots: 3, outcome: 'done' }));
});
