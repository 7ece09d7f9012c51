import { readFileSync } from 'node:fs';
import { AutoScalingClient, EnterStandbyCommand } from '@aws-sdk/client-auto-scaling';
import { describe, expect, test } from 'vitest';
import { cr, gpuGroup, holding, placesOf, reservation } from '../capacity/reserved.ts';
import { group } from '../support/yard.ts';
import { actions, scene, TYPES, unitChange } from './support/scene.ts';

// The judge checks every law in each of these. They state what else the user is owed.

const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const BAD_IMAGE = 'ami-0bad0bad0bad0bad0';
const BAD = { image: { family: 'al2023', id: BAD_IMAGE } };
const CHANGE = { userData: { before: ['echo two'] } };
const CONSENT = { consent: true };
const pinned = (replicas) => ({
  workloads: [{ name: 'db', replicas, onePerNode: true, budget: { maxUnavailable: 0 } }],
});
const zonesOf = (instances) => instances.map(({ Placement }) => Placement.AvailabilityZone).sort();
const messageOf = ({ problems }, code) => problems.find((problem) => problem.code === code)?.message;

/** Publishes newer stock images, and makes their nodes fail to join. */
async function publishBadImage(yard) {
  yard.aws.addWorld({ publishImages: true });
  await yard.apply(group({ name: 'probe', cluster: { name: 'other', region: 'us-east-1' }, size: { min: 0, max: 1 } }));
  yard.aws.addWorld({ badImages: [(await yard.status('probe')).image.id] });
}

describe.each(TYPES)('a %s group', (type) => {
  const zoned = group({
    type,
    layout: 'per-zone',
    zones: ZONES,
    size: { desired: 3 },
    update: { maxSurge: 0, maxUnavailable: 1 },
  });

  test('that rolls its zones to a bad image keeps two of three nodes, and is rolled back to three', async () => {
    const { yard, watchReady, cluster } = await scene();
    const { image } = await yard.apply(zoned);
    await publishBadImage(yard);
    const ready = watchReady();

    expect(await yard.upgrade('workers')).toMatchObject({ state: 'Degraded', image, nodes: { ready: 3, desired: 3 } });
    expect([ready.lowest, cluster.readyCount()]).toEqual([2, 3]);
  });

  test('that rolls its zones to a good image keeps two of three nodes', async () => {
    const { yard, watchReady, instances } = await scene();
    await yard.apply(zoned);
    const ready = watchReady();

    expect((await yard.apply({ ...zoned, ...CHANGE })).state).toBe('Ready');
    expect([ready.lowest, zonesOf(instances())]).toEqual([2, ZONES]);
  });

  test('in a full reservation for each zone rolls one node at a time', async () => {
    const slots = ZONES.map((AvailabilityZone, index) => reservation(index + 1, 1, { AvailabilityZone }));
    const { yard, watchReady } = await scene({ world: holding(...slots) });
    const request = gpuGroup(
      3,
      { pool: { tags: { pool: 'research' } }, mode: 'reserved-only' },
      { type, layout: 'per-zone', zones: ZONES },
    );
    expect((await yard.apply(request)).state).toBe('Ready');
    const ready = watchReady();

    expect((await yard.apply({ ...request, ...CHANGE })).state).toBe('Ready');
    expect(ready.lowest).toBe(2);
  });

  test('whose only node, in a full reservation, gets a bad image is rolled back', async () => {
    const { yard, instances } = await scene({ world: holding(reservation(1, 1)) });
    const { image } = await yard.apply(gpuGroup(1, { reservation: cr(1) }, { type }));
    yard.aws.addWorld({ publishImages: true });
    await yard.apply(gpuGroup(0, {}, { name: 'probe' }));
    yard.aws.addWorld({ badImages: [(await yard.status('probe')).image.id] });

    const status = await yard.upgrade('workers');

    expect(status).toMatchObject({ state: 'Degraded', nodes: { ready: 1, desired: 1 } });
    expect(status.cause.message).toContain('rolled back');
    expect(instances().map(({ ImageId }) => ImageId)).toEqual([image.id]);
  });

  test('that shrinks after a blocked roll stops at the budget', async () => {
    const { yard, cluster, instanceIds } = await scene();
    const request = group({ type, size: { min: 0, desired: 10, max: 20 }, update: { drainTimeout: 60 } });
    await yard.apply(request);
    cluster.set(pinned(10));
    await yard.apply({ ...request, ...CHANGE });

    const status = await yard.apply({ ...request, size: { ...request.size, desired: 2 } }, CONSENT);

    expect(status).toMatchObject({ state: 'Degraded', cause: { code: 'DrainBlocked' } });
    expect([instanceIds().length, cluster.killed()]).toEqual([10, []]);
  });

  test.each([100, 300, 500, 700])(
    'that is scaled to 2 after %i s of a roll drains every node that goes',
    async (seconds) => {
      const { yard, cluster } = await scene();
      const request = group({ type, size: { min: 0, desired: 6, max: 20 } });
      await yard.apply(request);
      cluster.set({ workloads: [{ name: 'web', replicas: 6, budget: { maxUnavailable: 1 } }] });
      await yard.submit({ ...request, ...CHANGE });
      await yard.advance(seconds);

      expect(await yard.scale('workers', 2)).toMatchObject({ state: 'Ready', nodes: { ready: 2, desired: 2 } });
      expect(cluster.killed()).toEqual([]);
    },
  );

  const oneZone = group({ type, layout: 'per-zone', zones: [ZONES[0]], size: { min: 1, max: 12 } });

  test('that gains zones keeps its size throughout', async () => {
    const { yard, watchReady, instances } = await scene();
    await yard.apply(oneZone);
    await yard.scale('workers', 10);
    const ready = watchReady();

    expect((await yard.apply({ ...oneZone, zones: ZONES }, CONSENT)).nodes).toEqual({ ready: 10, desired: 10 });
    expect([ready.lowest, new Set(zonesOf(instances())).size]).toEqual([10, 3]);
  });

  test('that gains a zone with a shortage keeps its nodes in the old one', async () => {
    const { yard, watchReady, instanceIds } = await scene({ world: { shortages: [{ zone: ZONES[1] }] } });
    await yard.apply(oneZone);
    await yard.scale('workers', 10);
    const [before, ready] = [instanceIds(), watchReady()];

    expect((await yard.apply({ ...oneZone, zones: ZONES.slice(0, 2) }, CONSENT)).cause.class).toBe('Capacity');
    expect(await yard.apply(oneZone)).toMatchObject({ state: 'Ready', nodes: { ready: 10, desired: 10 } });
    expect([ready.lowest, instanceIds()]).toEqual([10, before]);
  });

  test.each(['default', 'newest', 'any'])(
    'keeps a node in each zone through a roll (ASG ends: %s)',
    async (scaleInVictim) => {
      const { yard, instances } = await scene({ world: { scaleInVictim } });
      const request = group({ type, zones: ZONES, size: { min: 3, max: 6 } });
      await yard.apply(request);

      await yard.apply({ ...request, ...CHANGE });

      expect(zonesOf(instances())).toEqual(ZONES);
    },
  );

  test('says so when a shortage has cost a zone its node', async () => {
    const { yard } = await scene();
    const request = group({ type, zones: ZONES, size: { min: 3, max: 6 } });
    await yard.apply(request);
    yard.aws.addWorld({ shortages: [{ zone: ZONES[1] }] });

    expect(messageOf(await yard.apply({ ...request, ...CHANGE }), 'ZonesChanged')).toContain(ZONES[1]);
  });

  test.each([8, 90])(
    'ends an instance once when a scale is repeated while reads lag %i s',
    async (staleReadSeconds) => {
      const { yard, cluster, instanceIds } = await scene();
      await yard.apply(group({ type, size: { min: 0, desired: 4, max: 4 } }));
      cluster.set({ workloads: [{ name: 'web', replicas: 4, onePerNode: true }] });
      yard.aws.addWorld({ staleReadSeconds });
      await yard.api.scaleGroup(yard.idOf('workers'), 3);
      await yard.until(() => instanceIds().length === 3);

      expect(await yard.scale('workers', 3)).toMatchObject({ state: 'Ready', nodes: { ready: 3, desired: 3 } });
      await yard.advance(300);
      expect([instanceIds().length, cluster.killed()]).toEqual([3, []]);
    },
  );

  test('keeps nothing of a request that was rolled back', async () => {
    const { yard, cluster, sizeOf } = await scene({ world: { badImages: [BAD_IMAGE] } });
    const request = group({ type, size: { min: 1, desired: 2, max: 4 } });
    await yard.apply(request);
    const more = {
      annotations: { 'example.com/tier': 'gold' },
      size: { min: 1, desired: 5, max: 9 },
      addons: ['nvidia'],
    };
    await yard.apply({ ...request, ...BAD, ...more }, CONSENT);
    expect(sizeOf()).toEqual(request.size);

    await expect(yard.scale('workers', 9)).rejects.toMatchObject({ problems: [{ code: 'SizeOutOfBounds' }] });
    await yard.scale('workers', 3);

    expect(sizeOf()).toEqual({ min: 1, desired: 3, max: 4 });
    expect(cluster.nodes().filter(({ annotations }) => annotations['example.com/tier'])).toEqual([]);
    expect(cluster.daemonSets()).toEqual([]);
    expect((await yard.apply({ ...request, size: more.size })).nodes).toEqual({ ready: 5, desired: 5 });
  });

  test('gets no add-on from a request that failed in Validate', async () => {
    const { yard, cluster } = await scene();
    await yard.apply(group({ type }));
    const mend = yard.aws.intercept((call, proceed) => {
      if (!yard.invocation?.executionArn || call.operation !== 'DescribeAutoScalingGroups') return proceed();
      mend();
      yard.aws.addWorld({ faults: [{ operation: call.operation, error: 'AccessDenied', times: 1 }] });
      return proceed();
    });
    expect((await yard.apply(group({ type, addons: ['nvidia'] }))).cause.class).toBe('Denied');

    expect((await yard.scale('workers', 3)).state).toBe('Ready');
    expect(cluster.daemonSets()).toEqual([]);
  });

  test('keeps a node cordoned whose interruption is announced during a change', async () => {
    const { yard, cluster, instanceIds } = await scene();
    const request = group({ type, size: { min: 0, desired: 3, max: 9 } });
    await yard.apply(request);
    const [, , warned] = instanceIds();
    await yard.api.scaleGroup(yard.idOf('workers'), 5);
    await yard.advance(20);

    const event = JSON.parse(readFileSync('events/capacity-interruption-warning.json', 'utf8'));
    await yard.emit({ ...event, detail: { 'instance-id': warned } });
    await yard.settle();

    expect(cluster.nodes().filter(({ cordoned }) => cordoned)).toMatchObject([{ instanceId: warned }]);
  });

  test('takes a tag while one node is NotReady, and reports the node', async () => {
    const { yard, cluster, instanceIds } = await scene();
    const request = group({ type, size: { min: 4 } });
    await yard.apply(request);
    await yard.advance(5);
    const before = instanceIds();
    cluster.silence(before[0]);
    const startedAt = Date.now();

    const status = await yard.apply({ ...request, tags: { team: 'research' } });

    expect(status).toMatchObject({ state: 'Ready', nodes: { ready: 3, desired: 4 } });
    expect(messageOf(status, 'NodeNotReady')).toContain(before[0]);
    expect(Date.now() - startedAt).toBeLessThan(30_000);
    expect([instanceIds(), actions(await yard.plan({ ...request, tags: { team: 'research' } }))]).toEqual([before, []]);
  });

  test.each([
    [
      'a quota',
      { launchFailure: 'You have requested more vCPU capacity than your current vCPU limit of 0 allows.' },
      undefined,
    ],
    ['a bad image', { badImages: [BAD_IMAGE] }, group({ type })],
  ])('that meets %s ends in a failed execution and a metric', async (_, world, earlier) => {
    const { yard } = await scene({ world });
    if (earlier) await yard.apply(earlier);

    await yard.apply(group({ type, ...BAD }), CONSENT);
    await yard.advance(1);

    expect(yard.executions.at(-1)).toMatchObject({
      stateMachine: 'provision',
      status: 'FAILED',
      error: 'RequestFailed',
    });
    expect(yard.metrics.filter(({ name }) => name === 'Failures')).toHaveLength(1);
  });

  test('names the pod that blocks its roll, and still grows', async () => {
    const { yard, cluster } = await scene();
    const request = group({ type, size: { min: 2, max: 4 } });
    await yard.apply(request);
    cluster.set(pinned(1));

    expect((await yard.apply({ ...request, ...CHANGE })).cause.message).toContain('default/db-');
    const scaled = await yard.scale('workers', 4);

    expect(scaled).toMatchObject({ state: 'Degraded', nodes: { ready: 4, desired: 4 } });
    expect(scaled.cause.message).toContain('default/db-');
  });

  test('neither counts nor ends an instance in Standby, and reports it', async () => {
    const { yard, asgs, instanceIds } = await scene();
    const request = group({ type, size: { min: 0, desired: 3, max: 6 } });
    await yard.apply(request);
    const [aside] = instanceIds();
    const { AutoScalingGroupName } = asgs()[0];
    const input = { AutoScalingGroupName, InstanceIds: [aside], ShouldDecrementDesiredCapacity: true };
    await yard.client(AutoScalingClient).send(new EnterStandbyCommand(input));

    expect(unitChange(await yard.plan({ ...request, ...CHANGE })).nodesReplaced).toBe(2);
    const status = await yard.apply({ ...request, ...CHANGE });

    expect(status).toMatchObject({ state: 'Ready', nodes: { ready: 2, desired: 2 } });
    expect(status.instances).toContainEqual(expect.objectContaining({ instanceId: aside, state: 'Standby' }));
    expect(messageOf(status, 'InstanceInStandby')).toContain(aside);
    expect((await yard.delete('workers')).cause.code).toBe('InstanceInStandby');
    expect(instanceIds()).toHaveLength(3);
    expect((await yard.delete('workers', { force: true })).state).toBe('Deleted');
  });

  describe('as the canary of a fleet', () => {
    async function fleet(world = {}) {
      const set = await scene({ world });
      for (const name of ['a', 'b', 'c']) await set.yard.apply(group({ type, name }));
      return {
        ...set,
        untouched: async () =>
          [await set.yard.status('b'), await set.yard.status('c')].map(({ generation }) => generation),
      };
    }
    const rollout = { canary: 1, failureBudget: 0 };

    test('halts it although it is scaled during its rollback', async () => {
      const { yard, untouched } = await fleet({ badImages: [BAD_IMAGE] });
      const { id } = await yard.api.applyFleet(
        ['a', 'b', 'c'].map((name) => group({ type, name, ...BAD })),
        { ...CONSENT, rollout },
      );
      await yard.until(async () => (await yard.status('a')).cause);

      await yard.scale('a', 3);
      await yard.settle();

      expect([(await yard.api.getFleet(id)).state, await untouched()]).toEqual(['Halted', [1, 1]]);
    });

    test('halts it when it parks with no new node', async () => {
      const { yard, untouched } = await fleet({ shortages: [{ instanceType: 'm7i.large' }] });
      const change = { instanceTypes: ['m7i.large'], capacity: { waitTimeout: '2d' } };
      const { id } = await yard.api.applyFleet(
        ['a', 'b', 'c'].map((name) => group({ type, name, ...change })),
        { ...CONSENT, rollout },
      );

      await yard.settle();

      expect([(await yard.api.getFleet(id)).state, await untouched()]).toEqual(['Halted', [1, 1]]);
    });

    test('gives way to the next group when it has no node to prove anything', async () => {
      const { yard, untouched } = await fleet({ badImages: [BAD_IMAGE] });
      await yard.scale('a', 1);
      const requests = ['a', 'b', 'c'].map((name) =>
        group({ type, name, ...BAD, ...(name === 'a' && { size: { min: 0, desired: 0, max: 4 } }) }),
      );
      const { id } = await yard.api.applyFleet(requests, { ...CONSENT, rollout });

      await yard.settle();

      expect([(await yard.api.getFleet(id)).state, await untouched()]).toEqual(['Halted', [2, 1]]);
    });
  });
});

describe('a self-managed group', () => {
  test.each(['default', 'newest', 'any'])(
    'loses no pod when a heavier node launches (ASG ends: %s)',
    async (scaleInVictim) => {
      const { yard, cluster } = await scene({ world: { scaleInVictim } });
      const capacity = { weights: { 'm6i.large': 1, 'm6i.2xlarge': 4 } };
      const request = group({
        type: 'self-managed',
        instanceTypes: ['m6i.large', 'm6i.2xlarge'],
        size: { min: 0, desired: 8, max: 32 },
        capacity,
      });
      await yard.apply(request);
      cluster.set(pinned(8));

      await yard.apply({ ...request, instanceTypes: ['m6i.2xlarge', 'm6i.large'], ...CHANGE });
      await yard.advance(600);

      expect([cluster.killed(), cluster.pods().filter(({ serving }) => serving).length]).toEqual([[], 8]);
    },
  );

  test('whose executions are stopped six times in a roll is left with no cordon and no surge', async () => {
    const { yard, cluster, instanceIds, sizeOf } = await scene();
    const request = group({ type: 'self-managed' });
    await yard.apply(request);
    for (const on of instanceIds()) cluster.addPod({ name: on, on, graceSeconds: 600 });
    await yard.submit({ ...request, ...CHANGE });
    await yard.until(() => cluster.evicted().length > 0);

    for (let stop = 0; stop < 6; stop++) {
      await yard.advance(10);
      yard.stopExecution();
    }
    await yard.settle();

    expect((await yard.status('workers')).cause.code).toBe('RunsKeepEnding');
    expect([sizeOf(), cluster.nodes().filter(({ ready, cordoned }) => ready && cordoned)]).toEqual([request.size, []]);
  });
});

describe('a managed group that EKS cannot roll', () => {
  test.each(['apply', 'upgrade'])(
    'in a Capacity Block is replaced node by node for an %s, as its plan says',
    async (how) => {
      const block = reservation(1, 2, { ReservationType: 'capacity-block', EndDate: 'now+30d' });
      const { yard, watchReady, instanceIds } = await scene({ world: holding(block) });
      const request = gpuGroup(2, { reservation: cr(1) });
      await yard.apply(request);
      yard.aws.addWorld({ publishImages: true });
      const [before, ready] = [instanceIds(), watchReady()];

      const { preview } = await (how === 'apply'
        ? yard.submit({ ...request, ...CHANGE }, CONSENT)
        : yard.api.upgradeGroup(yard.idOf('workers')));
      await yard.settle();

      expect(unitChange(preview)).toMatchObject({ action: 'replace', nodesReplaced: 2, terminateFirst: true });
      expect(messageOf(preview, 'ReplacedInsteadOfRolled')).toContain('Capacity Block');
      expect([(await yard.status('workers')).state, ready.lowest, placesOf(yard, 'workers')]).toEqual([
        'Ready',
        1,
        { [cr(1)]: 2 },
      ]);
      expect(instanceIds().filter((id) => before.includes(id))).toEqual([]);
      expect(actions(await yard.plan(how === 'apply' ? { ...request, ...CHANGE } : request))).toEqual([]);
    },
  );

  test('back to an earlier release that its request names is replaced', async () => {
    const { yard, watchReady } = await scene();
    const { image } = await yard.apply(group());
    yard.aws.addWorld({ publishImages: true });
    await yard.upgrade('workers');
    const earlier = group({ image: { release: image.release } });
    const ready = watchReady();

    expect(messageOf(await yard.plan(earlier), 'ReplacedInsteadOfRolled')).toContain('earlier');
    expect(await yard.apply(earlier, CONSENT)).toMatchObject({ state: 'Ready', image });
    expect(ready.lowest).toBe(2);
  });

  test('back to its last good release is replaced by its rollback', async () => {
    const { yard, cluster, instances } = await scene();
    cluster.set({ devicePlugins: ['nvidia'] });
    const request = gpuGroup(2, {}, { requireDevices: true });
    const { image } = await yard.apply(request);
    yard.aws.addWorld({ publishImages: true });
    // EKS takes its update for a success, since the nodes join.
    cluster.set({ missingDevices: { resource: 'nvidia.com/gpu', nodes: 100 } });
    await yard.api.upgradeGroup(yard.idOf('workers'));
    await yard.until(async () => (await yard.status('workers')).cause);
    cluster.set({ missingDevices: { resource: 'nvidia.com/gpu', nodes: 0 } });
    await yard.settle();

    expect(await yard.status('workers')).toMatchObject({ state: 'Degraded', image, nodes: { ready: 2 } });
    expect(instances().map(({ ImageId }) => ImageId)).toEqual([image.id, image.id]);
    expect(actions(await yard.plan(request))).toEqual([]);
  });
});
