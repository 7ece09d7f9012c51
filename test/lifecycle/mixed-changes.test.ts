import { expect, test } from 'vitest';
import { cr, gpuGroup, holding, reservation } from '../capacity/reserved.ts';
import { group } from '../support/yard.ts';
import { scene, unitChange } from './support/scene.ts';

const SELF = { type: 'self-managed' };
const ZONES = ['us-east-1a', 'us-east-1b'];
const WHEN_EMPTY = { ...SELF, update: { strategy: 'when-empty' } };
const CONSENT = { consent: true };
const zonesOf = (instances) => instances.map(({ Placement }) => Placement.AvailabilityZone).sort();
const held = (replicas) => ({ workloads: [{ name: 'db', replicas, onePerNode: true, budget: { maxUnavailable: 0 } }] });

test('a roll that empties a group in a shortage waits in its zone, whatever the fallback', async () => {
  const { yard, instances } = await scene();
  const request = group({
    ...SELF,
    size: { desired: 1 },
    zones: [ZONES[0]],
    capacity: { fallback: { zones: [ZONES[1]] } },
    update: { maxSurge: 0, maxUnavailable: 1 },
  });
  await yard.apply(request);
  yard.aws.addWorld({ shortages: [{ instanceType: 'm6i.large', zone: ZONES[0], forSeconds: 300 }] });

  expect((await yard.apply({ ...request, labels: { v: '2' } })).state).toBe('Ready');
  expect(zonesOf(instances())).toEqual([ZONES[0]]);
});

test('a second change during a when-empty roll takes over from the first', async () => {
  const { yard, cluster, instanceIds } = await scene();
  const request = group({ ...WHEN_EMPTY, size: { min: 1, desired: 1, max: 3 } });
  await yard.apply(request);
  cluster.addPod({ name: 'training', on: instanceIds()[0], runSeconds: 9000 });
  await yard.submit({ ...request, labels: { v: '2' } });
  await yard.advance(600);

  expect(await yard.apply({ ...request, labels: { v: '3' } })).toMatchObject({ state: 'Ready', nodes: { ready: 1 } });
  expect([...cluster.evicted(), ...cluster.killed()]).toEqual([]);
});

test("under when-empty, one zone's long job holds up no other zone", async () => {
  const { yard, cluster, instanceIds } = await scene();
  const request = group({ ...WHEN_EMPTY, layout: 'per-zone', zones: ZONES, size: { desired: 4 } });
  await yard.apply(request);
  const before = instanceIds();
  cluster.addPod({ name: 'training', on: before[0], runSeconds: 90_000 });

  await yard.submit({ ...request, labels: { v: '2' } });
  await yard.advance(7200);

  expect(instanceIds().filter((id) => before.includes(id))).toEqual([before[0]]);
});

test('growth that a heavy node overshoots takes no node that was serving', async () => {
  const { yard, cluster, instanceIds } = await scene({
    world: { shortages: [{ instanceType: 'm6i.2xlarge', available: 1, forSeconds: 80 }] },
  });
  const capacity = { weights: { 'm6i.large': 1, 'm6i.2xlarge': 4 } };
  await yard.apply(
    group({ ...SELF, instanceTypes: ['m6i.2xlarge', 'm6i.large'], size: { min: 1, desired: 10, max: 20 }, capacity }),
  );
  const before = instanceIds();
  cluster.set(held(before.length));

  expect((await yard.scale('workers', 11)).state).toBe('Ready');
  await yard.advance(3600);

  expect([before.length, instanceIds().length]).toEqual([7, 8]);
  expect(instanceIds()).toEqual(expect.arrayContaining(before));
});

test('a replacement launches first into the slots that its reservation has to spare', async () => {
  const { yard, watchReady } = await scene({ world: holding(reservation(1, 7)) });
  const request = gpuGroup(4, { reservation: cr(1) }, SELF);
  await yard.apply(request);
  const ready = watchReady();

  expect(unitChange(await yard.plan({ ...request, type: 'managed' })).terminateFirst).toBeUndefined();
  expect((await yard.apply({ ...request, type: 'managed' }, CONSENT)).state).toBe('Ready');
  expect(ready.lowest).toBe(4);
});

test('a blocked replacement tells of the nodes that it keeps, and a shrink takes its idle ones', async () => {
  const { yard, cluster, instanceIds } = await scene();
  const request = group({ ...SELF, size: { min: 1, desired: 4, max: 8 } });
  await yard.apply(request);
  cluster.set(held(4));

  const { problems } = await yard.apply({ ...request, type: 'managed' }, CONSENT);
  expect(problems.find(({ code }) => code === 'SurgeKept').message).toContain('still runs 4 nodes');

  await yard.scale('workers', 2);
  expect(instanceIds()).toHaveLength(6);
});

test('what the autoscaler adds while a group turns per-zone is spread over the zones', async () => {
  const { yard, autoscale, instances } = await scene();
  const request = group({ ...SELF, zones: ZONES, size: { min: 0, desired: 2, max: 12 } });
  await yard.apply(request);
  await yard.submit({ ...request, layout: 'per-zone' }, CONSENT);
  await yard.advance(20);
  await autoscale(6);
  await yard.settle();

  expect(zonesOf(instances())).toEqual(ZONES.flatMap((zone) => [zone, zone, zone]));
});

test('a failure whose record loses its answer is still cleaned up after', async () => {
  const { yard, cluster, instanceIds } = await scene();
  await yard.apply(group(SELF));
  cluster.addPod({ name: 'db', on: instanceIds()[0], pinned: true });
  let wasLost = false;
  const stop = yard.aws.intercept((call, proceed) => {
    if (call.operation !== 'PutItem' || yard.invocation?.functionName !== 'record-failure') return proceed();
    stop();
    wasLost = true;
    return proceed().finally(() => yard.loseInvocation());
  });

  const { cause } = await yard.delete('workers');

  expect(wasLost).toBe(true);
  expect([cause.code, cause.message.includes('failed too')]).toEqual(['DrainBlocked', false]);
  expect(cluster.nodes().filter(({ ready, cordoned }) => ready && cordoned)).toEqual([]);
});

test('a group that was never let at aws-auth is cleaned up after', async () => {
  const Clusters = [{ name: 'ml', accessConfig: { authenticationMode: 'CONFIG_MAP' } }];
  const { yard } = await scene({ world: { Clusters, Kubernetes: [{ cluster: 'ml', rbac: ['nodes'] }] } });

  expect(await yard.apply(group(SELF))).toMatchObject({ state: 'Failed', cause: { code: 'ClusterAccessDenied' } });
  expect(yard.aws.leftovers()).toEqual([]);
});

test.each([
  [{ 'm6i.2xlarge': 4 }, undefined],
  [undefined, { 'm6i.2xlarge': 4 }],
  [{ 'm6i.2xlarge': 4 }, { 'm6i.2xlarge': 2 }],
])('the weight of a running type cannot go from %j to %j until the group is empty', async (from, to) => {
  const { yard } = await scene();
  const weighing = (weights) =>
    group({
      type: 'self-managed',
      instanceTypes: ['m6i.2xlarge'],
      size: { min: 0, desired: 4, max: 8 },
      capacity: { weights },
    });
  await yard.apply(weighing(from));

  await expect(yard.submit(weighing(to), { consent: true })).rejects.toMatchObject({
    problems: [{ code: 'WeightChanged' }],
  });

  await yard.scale('workers', 0, { consent: true });
  expect((await yard.apply(weighing(to))).state).toBe('Ready');
});

test.each([
  [9, 6, 2],
  [6, 3, 1],
  [6, 4, 1],
  [3, 5, 1],
  [6, 7, 2],
])('a roll that takes the size from %i to %i leaves each zone at least %i', async (before, desired, least) => {
  const { yard, cluster, instances } = await scene();
  const zones = [...ZONES, 'us-east-1c'];
  const request = group({ ...SELF, zones, size: { min: 0, desired: before, max: 12 } });
  await yard.apply(request);
  cluster.set({ workloads: [{ name: 'app', replicas: before, graceSeconds: 30, budget: { maxUnavailable: 1 } }] });

  const status = await yard.apply({ ...request, size: { min: 0, desired, max: 12 }, labels: { v: '2' } }, CONSENT);

  expect(status).toMatchObject({ state: 'Ready', nodes: { ready: desired }, problems: [] });
  const counts = zones.map((zone) => zonesOf(instances()).filter((one) => one === zone).length);
  expect(Math.min(...counts)).toBeGreaterThanOrEqual(least);
});

test('a replacement that loses a zone says so, however long the old group takes to go', async () => {
  const { yard, instances } = await scene({ world: { staleReadSeconds: 60 } });
  const request = group({ zones: ZONES, size: { min: 0, desired: 2, max: 4 } });
  await yard.apply({ ...request, ...SELF });
  yard.aws.addWorld({ shortages: [{ instanceType: 'm6i.large', zone: ZONES[0] }] });

  const { problems } = await yard.apply(request, CONSENT);

  expect(zonesOf(instances())).toEqual([ZONES[1], ZONES[1]]);
  expect(problems.map(({ code }) => code)).toEqual(['ZonesChanged']);
});

const LARGER = { volumes: { root: { size: 120 } } };

async function inEksRoll() {
  const { yard, instanceIds } = await scene();
  const request = group({ size: { min: 1, desired: 6, max: 8 } });
  await yard.apply(request);
  await yard.submit({ ...request, ...LARGER });
  await yard.until(() => instanceIds().length > 6);
  return { api: yard.api, id: yard.idOf('workers') };
}

test("a rollback's plan counts the nodes that EKS is still making", async () => {
  const { api, id } = await inEksRoll();

  const change = unitChange((await api.rollBackGroup(id, { dryRun: true })).preview);

  expect(change.impact).toBe('rolling');
  expect(change.nodesReplaced).toBeGreaterThanOrEqual(6);
  expect(change.nodesRemoved).toBeUndefined();
});

test("a shrink's plan counts neither EKS's surge nor the nodes that it has rolled", async () => {
  const { api, id } = await inEksRoll();

  const change = unitChange((await api.scaleGroup(id, 3, { dryRun: true })).preview);

  expect(change.nodesRemoved).toBe(3);
  expect(change.nodesReplaced).toBeLessThanOrEqual(6);
});

test.each(['managed', 'self-managed'])(
  'a %s rollback in a full reservation says that it terminates first',
  async (type) => {
    const { yard } = await scene({ world: holding(reservation(1, 4)) });
    const request = gpuGroup(4, { reservation: cr(1) }, { type });
    await yard.apply(request);
    await yard.apply({ ...request, ...LARGER });

    const change = unitChange((await yard.api.rollBackGroup(yard.idOf('workers'), { dryRun: true })).preview);

    expect([change.terminateFirst, change.surge]).toEqual([true, undefined]);
  },
);

test('the plan of a weighted group above its size names the nodes that its shrink takes', async () => {
  const { yard, instanceIds } = await scene();
  const capacity = { weights: { 'm6i.xlarge': 4, 'm6i.large': 1 } };
  const size = { min: 1, desired: 12, max: 20 };
  await yard.apply(group({ ...SELF, instanceTypes: ['m6i.xlarge', 'm6i.large'], size, capacity }));
  await yard.scale('workers', 9);
  const before = instanceIds();

  const { nodes } = unitChange((await yard.api.scaleGroup(yard.idOf('workers'), 5, { dryRun: true })).preview);
  await yard.scale('workers', 5);

  expect(nodes.map(({ instanceId }) => instanceId)).toEqual(before.filter((id) => !instanceIds().includes(id)));
});

test.each([
  [4, true, 3],
  [9, undefined, 4],
])('taking back half a replacement in %i slots says whether it terminates first', async (slots, isFirst, lowest) => {
  const { yard, cluster, watchReady } = await scene({ world: holding(reservation(1, slots)) });
  const request = gpuGroup(4, { reservation: cr(1) }, SELF);
  await yard.apply(request);
  const pace = { update: { maxSurge: 0, maxUnavailable: 1, strategy: 'when-empty' } };
  cluster.addPod({ name: 'job', on: cluster.nodes()[0].instanceId });
  await yard.submit({ ...request, type: 'managed', ...pace }, CONSENT);
  await yard.advance(20 * 60);
  const ready = watchReady();

  const { changes } = await yard.plan(request);
  expect(changes.find(({ kind }) => kind === 'managed-node-group')).toMatchObject({ action: 'delete' });
  expect(changes.some(({ terminateFirst }) => terminateFirst) || undefined).toBe(isFirst);
  expect((await yard.apply(request, CONSENT)).state).toBe('Ready');
  expect(ready.lowest).toBe(lowest);
});

test('a roll that is given up keeps its last Ready node beside a heavy instance that does not join', async () => {
  const { yard, cluster, sizeOf, instanceIds } = await scene();
  const request = group({
    ...SELF,
    instanceTypes: ['m6i.large', 'm6i.xlarge'],
    capacity: { weights: { 'm6i.large': 1, 'm6i.xlarge': 2 } },
    size: { min: 0, desired: 2, max: 4 },
    update: { maxSurge: 1, maxUnavailable: 1 },
  });
  await yard.apply(request);
  yard.aws.addWorld({ timings: { boot: 7200 } });
  await yard.submit({ ...request, instanceTypes: ['m6i.xlarge', 'm6i.large'], userData: { before: ['two'] } }, CONSENT);
  await yard.advance(90);
  // The first refusal ends the roll, and the second its rollback.
  const refusal = { operation: 'DescribeAutoScalingGroups', error: 'AccessDenied', status: 403, times: 2 };
  yard.aws.addWorld({ faults: [refusal] });
  await yard.settle();

  const { state, problems } = await yard.status('workers');
  expect([state, problems.at(-1).code]).toEqual(['Degraded', 'SurgeKept']);
  expect([sizeOf().desired, cluster.readyCount(), instanceIds().length]).toEqual([3, 1, 2]);
});

test('a managed group that has grown into its reservation since a change rolls back by terminating first', async () => {
  const { yard, watchReady } = await scene({ world: holding(reservation(1, 4)) });
  const request = gpuGroup(2, { reservation: cr(1) });
  await yard.apply(request);
  await yard.apply({ ...request, userData: { before: ['echo two'] } });
  await yard.scale('workers', 4);
  const ready = watchReady();

  const { preview } = await yard.api.rollBackGroup(yard.idOf('workers'), { dryRun: true });
  expect(unitChange(preview).terminateFirst).toBe(true);
  expect((await yard.follow(yard.api.rollBackGroup(yard.idOf('workers')))).state).toBe('Ready');
  expect(ready.lowest).toBe(3);
});
