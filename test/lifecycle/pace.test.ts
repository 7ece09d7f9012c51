import { describe, expect, test } from 'vitest';
import { cr, GPU, holding, reservation } from '../capacity/reserved.ts';
import { group } from '../support/yard.ts';
import { actions, scene, TYPES, unitChange } from './support/scene.ts';

const CHANGE = { userData: { before: ['echo two'] } };
const STANDARD_VCPUS = 'L-1216C47A';

async function running(fields, { graceSeconds = 30, world = undefined } = {}) {
  const set = await scene({ world, keepsHistory: false });
  const request = group({ type: 'self-managed', zones: ['us-east-1a'], ...fields });
  await set.yard.apply(request);
  set.cluster.set({ workloads: [{ name: 'web', replicas: fields.size.min, onePerNode: true, graceSeconds }] });
  await set.yard.advance(30);

  async function roll(change = CHANGE) {
    const { yard, cluster, instanceIds, sizeOf } = set;
    const [before, startedAt, ready] = [instanceIds(), Date.now(), set.watchReady()];
    const most = { desired: 0, draining: 0 };
    await yard.submit({ ...request, ...change });
    let lookedAt = 0;
    await yard.until(() => {
      most.desired = Math.max(most.desired, sizeOf().desired);
      if (Date.now() > lookedAt) {
        lookedAt = Date.now();
        const ending = new Set(cluster.pods().flatMap(({ node, serving }) => (serving ? [] : node)));
        const draining = cluster.nodes().filter(({ name, cordoned }) => cordoned && ending.has(name));
        most.draining = Math.max(most.draining, draining.length);
      }
      return yard.executions.every(({ status }) => status !== 'RUNNING');
    });
    const { state } = await yard.status('workers');
    const old = instanceIds().filter((id) => before.includes(id)).length;
    return { state, old, most, fewestReady: ready.lowest, seconds: (Date.now() - startedAt) / 1000 };
  }
  return { ...set, request, roll };
}

describe.each(TYPES)('a %s group of 21 with no pace of its own', (type) => {
  const size = { min: 21 };

  test('rolls three at a time, with all its nodes Ready throughout', async () => {
    const { roll, yard, request } = await running({ type, size });
    const { surge } = unitChange(await yard.plan({ ...request, ...CHANGE }));

    const rolled = await roll();

    expect(rolled).toMatchObject({
      state: 'Ready',
      old: 0,
      fewestReady: 21,
      most: { desired: 21 + surge, draining: 3 },
    });
    expect(surge).toBe(type === 'managed' ? 3 : 6);
  });

  test('rolls with the room that its quota leaves', async () => {
    const world = { Quotas: [{ QuotaCode: STANDARD_VCPUS, Value: 2 * 23 }] };
    const rollOf = async (update) => (await running({ type, size, update }, { world })).roll();

    const rolled = await rollOf({});

    expect(rolled).toMatchObject({ state: 'Ready', old: 0, fewestReady: 21 });
    expect(rolled.seconds).toBeLessThan(0.8 * (await rollOf({ maxSurge: 1 })).seconds);
  });

  test('goes one by one in a full reservation', async () => {
    const fields = { type, size: { min: 11 }, instanceTypes: [GPU], capacity: { reservation: cr(1) } };
    const { roll } = await running(fields, { world: holding(reservation(1, 11)) });

    expect(await roll()).toMatchObject({ state: 'Ready', old: 0, fewestReady: 10, most: { desired: 11, draining: 1 } });
  });
});

test('a quota with room for one more node is enough, although one that is shutting down may count against it', async () => {
  const world = { Quotas: [{ QuotaCode: STANDARD_VCPUS, Value: 2 * 5 }] };
  const { roll } = await running({ size: { min: 4 } }, { world });

  expect(await roll()).toMatchObject({ state: 'Ready', old: 0, fewestReady: 4 });
});

test('a change whose first node does not work launches no second', async () => {
  const image = { id: 'ami-0bad0bad0bad0bad0', family: 'al2023' };
  const { roll } = await running({ size: { min: 21 } }, { world: { badImages: [image.id] } });

  expect(await roll({ image })).toMatchObject({ state: 'Degraded', old: 21, most: { desired: 22, draining: 0 } });
});

test('the next node launches while the last one drains, unless the request sets the surge', async () => {
  const rollOf = async (update) => (await running({ size: { min: 4 }, update }, { graceSeconds: 120 })).roll();

  const [overlapping, inTurns] = [await rollOf({}), await rollOf({ maxSurge: 1 })];

  expect([overlapping.most, inTurns.most]).toEqual([
    { desired: 6, draining: 1 },
    { desired: 5, draining: 1 },
  ]);
  expect(overlapping.seconds).toBeLessThan(0.8 * inTurns.seconds);
});

test('a group that spills from a reservation surges by one, so that its slots stay in use', async () => {
  const capacity = { reservation: cr(1), mode: 'reserved-first' };
  const { roll } = await running(
    { size: { min: 11 }, instanceTypes: [GPU], capacity },
    { world: holding(reservation(1, 11)) },
  );

  expect(await roll()).toMatchObject({ state: 'Ready', most: { desired: 12 } });
});

test("a managed group's batch follows the autoscaler only when it next rolls", async () => {
  const { yard, request, autoscale, nodegroups } = await running({ type: 'managed', size: { min: 2, max: 40 } });
  await autoscale(31);
  await yard.advance(600);

  expect(actions(await yard.plan(request))).toEqual([]);
  await yard.apply({ ...request, ...CHANGE });

  expect(nodegroups()[0].updateConfig.maxUnavailable).toBe(4);
});

test('a per-zone roll goes on when an old node fails in a zone that does not hold the surge', async () => {
  const zones = ['us-east-1a', 'us-east-1b'];
  const { yard, cluster, request, instances, instanceIds } = await running({
    layout: 'per-zone',
    zones,
    size: { min: 4 },
  });
  const before = instanceIds();
  await yard.submit({ ...request, ...CHANGE });
  await yard.advance(20);

  cluster.silence(instances().find(({ Placement }) => Placement.AvailabilityZone === zones[1]).InstanceId);
  await yard.settle();

  expect(await yard.status('workers')).toMatchObject({ state: 'Ready', nodes: { ready: 4, desired: 4 } });
  expect(instanceIds().filter((id) => before.includes(id))).toEqual([]);
});

test('a per-zone roll that waits for jobs adds no more nodes to a zone than its plan says', async () => {
  const zones = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
  const { yard, request, instanceIds } = await running({
    layout: 'per-zone',
    zones,
    size: { min: 6 },
    update: { strategy: 'when-empty' },
  });

  await yard.submit({ ...request, ...CHANGE });
  await yard.advance(1200);

  expect(instanceIds()).toHaveLength(9);
});
