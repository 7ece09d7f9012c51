import { describe, expect, test } from 'vitest';
import { cr, gpuGroup, HOUR, holding, reservation } from '../capacity/reserved.ts';
import { group } from '../support/yard.ts';
import { scene, TYPES } from './support/scene.ts';

const HELD = { 'nodeyard/do-not-disrupt': 'true' };
const size = { min: 1, desired: 3, max: 5 };

describe.each(TYPES)('in a %s group, a pod that asks not to be disrupted', (type) => {
  async function withJob(job, request = group({ type, size }), options = {}) {
    const set = await scene(options);
    await set.yard.apply(request);
    const [on, ...others] = set.instanceIds();
    set.cluster.addPod({ name: 'job', on, annotations: HELD, ...job });
    set.yard.aws.addWorld({ publishImages: true });
    return { ...set, on, others };
  }

  test('holds its node through a roll until it has ended', async () => {
    const { yard, cluster, instanceIds, on } = await withJob({ runSeconds: 600 });

    expect((await yard.upgrade('workers')).state).toBe('Ready');

    expect([cluster.evicted(), cluster.killed()]).toEqual([[], []]);
    expect(instanceIds()).not.toContain(on);
  });

  test('is named in the plan and at the time-out, and force evicts it', async () => {
    const { yard, cluster } = await withJob({}, group({ type, size, update: { drainTimeout: '1m' } }));
    const { preview } = await yard.api.deleteGroup(yard.idOf('workers'), { dryRun: true });
    expect(JSON.stringify(preview)).toContain('default/job (nodeyard/do-not-disrupt)');

    const { cause } = await yard.delete('workers');
    expect(cause).toMatchObject({ code: 'DrainBlocked', message: expect.stringContaining('nodeyard/do-not-disrupt') });

    expect((await yard.delete('workers', { force: true })).state).toBe('Deleted');
    expect([cluster.evicted().length, cluster.killed()]).toEqual([1, []]);
  });

  test('is passed over by a shrink, although its node has the fewest pods', async () => {
    const { yard, cluster, instanceIds, on, others } = await withJob({});
    for (const other of others) for (const copy of 'ab') cluster.addPod({ name: copy + other, on: other });

    await yard.scale('workers', 1);

    expect(instanceIds()).toEqual([on]);
  });

  test('holds its node through a rollback', async () => {
    const { yard, cluster, instanceIds } = await scene();
    await yard.apply(group({ type, size }));
    await yard.apply(group({ type, size, volumes: { root: { size: 120 } } }));
    const [on] = instanceIds();
    cluster.addPod({ name: 'job', on, annotations: HELD, runSeconds: 900 });

    expect((await yard.follow(yard.api.rollBackGroup(yard.idOf('workers')))).state).toBe('Ready');

    expect([cluster.evicted(), cluster.killed()]).toEqual([[], []]);
    expect(instanceIds()).not.toContain(on);
  });

  test.each([30, 100, 300, 900])('does not hold up a shrink that comes %i s into a roll', async (seconds) => {
    const zones = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
    const request = group({ type, zones, size: { min: 1, desired: 6, max: 8 } });
    const { yard, cluster, instanceIds, on } = await withJob({}, request);
    await yard.api.upgradeGroup(yard.idOf('workers'));
    await yard.advance(seconds);

    await yard.api.scaleGroup(yard.idOf('workers'), 3);
    await yard.advance(600);

    expect(instanceIds()).toContain(on);
    // Behind a slow drain, the roll's surge is two nodes.
    expect(instanceIds().length).toBeLessThanOrEqual(3 + 2);
    expect([cluster.evicted(), cluster.killed()]).toEqual([[], []]);
  });

  test.each([
    ['has failed', '1m'],
    ['waits for it', '6h'],
  ])("is evicted before its block's end, although a delete %s", async (_, drainTimeout) => {
    const world = holding(reservation(1, 2, { ReservationType: 'capacity-block', EndDate: 'now+2h' }));
    const request = gpuGroup(2, { reservation: cr(1) }, { type, update: { drainTimeout } });
    const { yard, cluster } = await withJob({}, request, { world });

    await yard.api.deleteGroup(yard.idOf('workers'));
    await yard.advance(HOUR);
    expect(cluster.evicted()).toEqual([]);
    await yard.advance(HOUR);

    expect([cluster.evicted().length, cluster.killed()]).toEqual([1, []]);
    expect((await yard.status('workers')).state).toBe('Deleted');
  });

  test("is evicted before its block's end, which would kill it", async () => {
    const world = holding(reservation(1, 2, { ReservationType: 'capacity-block', EndDate: 'now+1h' }));
    const { yard, cluster } = await withJob({}, gpuGroup(2, { reservation: cr(1) }, { type }), { world });

    await yard.advance(HOUR);

    expect([cluster.evicted().length, cluster.killed()]).toEqual([1, []]);
  });
});

test.each([
  ['false', 0],
  ['2m', 120],
])('the value %s holds a node for %i seconds', async (value, seconds) => {
  const { yard, cluster, instanceIds } = await scene();
  await yard.apply(group({ type: 'self-managed', size: { min: 0, desired: 1 } }));
  cluster.addPod({ name: 'job', on: instanceIds()[0], annotations: { 'karpenter.sh/do-not-disrupt': value } });
  const start = Date.now();

  await yard.api.scaleGroup(yard.idOf('workers'), 0);
  await yard.until(() => cluster.evicted().length > 0);

  expect((Date.now() - start) / 1000 - seconds).toSatisfy((late) => late >= -1 && late < 30);
});

describe('a managed group under when-empty', () => {
  const request = group({ size, update: { strategy: 'when-empty' } });

  test('lets each job finish, with one node to spare', async () => {
    const { yard, cluster, instanceIds, nodegroups, watchReady } = await scene();
    await yard.apply(request);
    const before = instanceIds();
    for (const [index, on] of before.entries()) cluster.addPod({ name: on, on, runSeconds: (3 - index) * 400 });
    const ready = watchReady();
    yard.aws.addWorld({ publishImages: true });

    await yard.api.upgradeGroup(yard.idOf('workers'));
    await yard.advance(600);
    expect(instanceIds().filter((id) => before.includes(id))).toEqual(before.slice(0, 2));
    expect(cluster.nodes().filter(({ taints }) => taints.some(({ key }) => key === 'nodeyard/retiring'))).toHaveLength(
      2,
    );
    await yard.settle();

    expect((await yard.status('workers')).state).toBe('Ready');
    expect([cluster.evicted(), cluster.killed(), nodegroups().length]).toEqual([[], [], 1]);
    expect(ready).toEqual({ lowest: 3, highest: 4 });
  });

  test('taints no node for an image that does not work', async () => {
    const { yard, cluster, instanceIds } = await scene({ world: { badImages: ['ami-0bad0bad0bad0bad0'] } });
    const on = (id) => ({ ...request, image: { family: 'al2023', id } });
    await yard.apply(on('ami-00000001'));
    const before = instanceIds();

    await yard.submit(on('ami-0bad0bad0bad0bad0'), { consent: true });
    await yard.advance(300);
    expect(cluster.nodes().flatMap(({ taints }) => taints)).toEqual([]);
    await yard.settle();

    expect([(await yard.status('workers')).state, instanceIds()]).toEqual(['Degraded', before]);
  });
});
