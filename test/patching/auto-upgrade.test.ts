import { AutoScalingClient, SetDesiredCapacityCommand } from '@aws-sdk/client-auto-scaling';
import { createColors } from 'picocolors';
import { describe, expect, test } from 'vitest';
import { detailLines } from '../../cli/output/group.ts';
import { TYPES } from '../lifecycle/support/scene.ts';
import { evening, FIRST, HOUR, MINUTE, patched, SECOND } from './support.ts';

describe.each(TYPES)('a %s group with autoUpgrade', (type) => {
  test('takes a new image in its window, and not before', async () => {
    const { yard, cluster, to, publish, releases, instanceIds } = await evening();
    cluster.set({ workloads: [{ name: 'web', replicas: 6, budget: { maxUnavailable: 1 } }] });
    await yard.apply(patched({ type }));
    const before = instanceIds();
    publish();

    await to('06T01:59');
    expect(instanceIds()).toEqual(before);
    await to('06T03:00');

    expect([releases(), cluster.killed()]).toEqual([{ [SECOND]: 3 }, []]);
    expect(await yard.status('workers')).toMatchObject({
      state: 'Ready',
      action: 'upgrade',
      requestedBy: 'nodeyard auto-upgrade',
      image: { createdAt: expect.stringContaining('2027-02-05T22:0') },
      nextWindow: { opensAt: '2027-02-06T02:00:00.000Z', closesAt: '2027-02-06T04:00:00.000Z' },
      problems: [],
    });
    expect(yard.events.at(-1)).toMatchObject({ 'detail-type': 'Fleet Finished', detail: { state: 'Succeeded' } });
  });

  /** It starts a quarter of an hour before the window's end, and each node takes five minutes. */
  async function halfWay(fields = {}, world = {}) {
    const set = await evening({ schedules: [], world });
    const update = { window: { start: '02:00', duration: '30m' }, maxSurge: 1 };
    const request = patched({ type, size: { min: 1, desired: 6, max: 20 }, ...fields }, update);
    await set.yard.apply(request);
    for (const on of set.instanceIds())
      set.cluster.addPod({ name: on, on, graceSeconds: 4 * MINUTE, runSeconds: 4.7 * HOUR });
    set.publish();
    await set.to('06T02:30', ['02:14']);
    const evicted = set.cluster.evicted().length;
    await set.to('06T02:50', ['02:35']);
    expect(set.cluster.evicted()).toHaveLength(evicted);
    expect(set.releases()).toEqual({ [FIRST]: 6 - evicted, [SECOND]: evicted });
    expect(evicted).toBeOneOf([2, 3]);
    return { ...set, request, left: 6 - evicted };
  }

  test('stops at the end of the window, and goes on in the next with what the autoscaler has added', async () => {
    const { yard, cluster, to, releases, codes, left, asgs } = await halfWay({}, { staleReadSeconds: 20 });
    expect(await yard.status('workers')).toMatchObject({ state: 'Ready', settled: true, nodes: { ready: 6 } });
    expect(await codes()).toContain('UpgradeWaiting');
    const { AutoScalingGroupName, DesiredCapacity } = asgs().at(-1);
    await yard
      .client(AutoScalingClient)
      .send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: DesiredCapacity + 2 }));

    await to('07T01:59');
    expect(releases()).toEqual({ [FIRST]: left, [SECOND]: 8 - left });
    await to('07T03:00');

    expect([releases(), cluster.killed(), asgs().length]).toEqual([{ [SECOND]: 8 }, [], 1]);
    expect(await codes()).not.toContain('UpgradeWaiting');
  });

  test('between windows, takes old nodes only for those who ask', async () => {
    const { yard, request, releases, left, instances, cluster } = await halfWay();

    expect((await yard.plan(request)).problems.map(({ code }) => code)).toContain('UpgradeWaiting');
    expect((await yard.apply({ ...request, tags: { team: 'ml' } })).state).toBe('Ready');
    expect(releases()).toEqual({ [FIRST]: left, [SECOND]: 6 - left });

    await yard.scale('workers', 8);
    expect(releases()).toEqual({ [FIRST]: left, [SECOND]: 8 - left });

    await yard.scale('workers', 7);
    expect(releases()).toEqual({ [FIRST]: left - 1, [SECOND]: 8 - left });

    const [{ InstanceId }] = instances().toSorted((a, b) => a.LaunchTime - b.LaunchTime);
    await yard.follow(yard.api.replaceNode(yard.idOf('workers'), InstanceId));
    expect(releases()).toEqual({ [FIRST]: left - 2, [SECOND]: 9 - left });
    expect(instances().map((one) => one.InstanceId)).not.toContain(InstanceId);

    await yard.advance(HOUR);
    await yard.upgrade('workers');
    expect([releases(), cluster.killed()]).toEqual([{ [SECOND]: 7 }, []]);
  });

  const zones = { layout: 'per-zone', zones: ['us-east-1a', 'us-east-1b'] };
  const newestOf = (instances) => instances().toSorted((a, b) => b.LaunchTime - a.LaunchTime)[0].InstanceId;

  test.each([{}, zones])('between windows, replaces a node of the new image too (%j)', async (fields) => {
    const { yard, releases, left, instances, instanceIds, cluster, codes, to } = await halfWay(fields);
    const zonesOf = () => instances().map(({ Placement }) => Placement.AvailabilityZone);
    const [node, before] = [newestOf(instances), zonesOf()];
    cluster.addPod({ name: 'late', on: node });

    const status = await yard.follow(yard.api.replaceNode(yard.idOf('workers'), node));

    expect(status).toMatchObject({ state: 'Ready', nodes: { ready: 6, desired: 6 } });
    expect([releases(), instanceIds().includes(node)]).toEqual([{ [FIRST]: left, [SECOND]: 6 - left }, false]);
    expect(await codes()).not.toContain('SurgeKept');
    if (fields.layout) expect(zonesOf().sort()).toEqual(before.sort());
    await to('07T03:00');
    expect([releases(), cluster.killed()]).toEqual([{ [SECOND]: 6 }, []]);
  });

  test('between windows, replaces retiring nodes and repairs sick ones, of either image', async () => {
    const { yard, releases, instanceIds, cluster, to } = await halfWay({ nodeRepair: true });
    const sweeps = (hour) => [0, 10, 20, 30, 40, 50].map((minute) => `${hour}:${minute || '00'}`);
    const before = instanceIds();
    yard.aws.addWorld({
      incidents: [{ group: 'workers', kind: 'accelerator-fault', reason: 'NvidiaXID79Error', nodes: 2 }],
    });
    await to('06T03:55', sweeps('03'));

    const repaired = await yard.status('workers');
    expect(repaired).toMatchObject({ state: 'Ready', nodes: { ready: 6 }, repairs: [{}, {}] });
    expect(before.filter((id) => !instanceIds().includes(id))).toHaveLength(2);
    expect(Object.keys(releases())).toHaveLength(2);

    const retiring = instanceIds();
    yard.aws.addWorld({ incidents: [{ group: 'workers', kind: 'retirement', nodes: 6, noticeSeconds: 20 * HOUR }] });
    await to('06T06:55', [...sweeps('04'), ...sweeps('05'), ...sweeps('06')]);

    expect(instanceIds().filter((id) => retiring.includes(id))).toEqual([]);
    expect([releases(), cluster.killed(), (await yard.status('workers')).state]).toEqual([
      { [SECOND]: 6 },
      [],
      'Ready',
    ]);
  });

  test('does not take an image again that somebody has rolled back', async () => {
    const { yard, to, releases } = await halfWay({ layout: 'per-zone', zones: ['us-east-1a', 'us-east-1b'] });

    await yard.api.rollBackGroup(yard.idOf('workers'));
    const lines = detailLines(await yard.live('workers'), { colors: createColors(false), width: 100 });
    expect(lines.join('\n')).toMatch(new RegExp(`new nodes get \\S+${FIRST}, \\d\\dd\\S* old`));
    await yard.settle();
    await to('07T03:00');

    expect(releases()).toEqual({ [FIRST]: 6 });
  });

  test('gives back a node that a budget holds when the window closes', async () => {
    const { yard, cluster, to, publish, releases, instanceIds, codes } = await evening({ schedules: [] });
    await yard.apply(
      patched({ type }, { window: { start: '02:00', duration: '30m' }, drainTimeout: '2h', maxSurge: 1 }),
    );
    const before = instanceIds();
    for (const on of before) cluster.addPod({ name: on, on, pinned: true });
    publish();

    await to('06T02:40');
    for (const on of before) cluster.release(on);
    await to('06T04:00');

    expect([releases(), cluster.evicted()]).toEqual([{ [FIRST]: 3, [SECOND]: 1 }, []]);
    expect(cluster.nodes().filter(({ cordoned }) => cordoned)).toEqual([]);
    expect(await codes()).toEqual(expect.arrayContaining(['SurgeKept', 'UpgradeWaiting']));
    const fork = await yard.fork();
    expect((await fork.delete('workers')).state).toBe('Deleted');
    await yard.advance(0);
    await to('07T03:00');
    expect(releases()).toEqual({ [SECOND]: 3 });
  });

  test('a freeze stops it after the nodes in hand', async () => {
    const { yard, cluster, to, publish, releases, instanceIds } = await evening({ schedules: [] });
    await yard.apply(patched({ type }, { maxSurge: 1 }));
    for (const on of instanceIds()) cluster.addPod({ name: on, on, graceSeconds: MINUTE });
    publish();
    await to('06T02:00');
    await yard.until(() => cluster.evicted().length > 0);

    await yard.api.setFreeze({ frozen: true });
    await to('07T02:30');
    expect(releases()).toEqual({ [FIRST]: 2, [SECOND]: 1 });

    await yard.api.setFreeze({ frozen: false });
    await to('07T04:00');
    expect(releases()).toEqual({ [SECOND]: 3 });
  });

  test('a shortage until the window closes leaves the old image, and the new one is tried again', async () => {
    const { yard, to, publish, releases } = await evening({ schedules: [] });
    await yard.apply(patched({ type }, { window: { start: '02:00', duration: '30m' } }));
    publish();
    yard.aws.addWorld({ shortages: [{ forSeconds: 6 * HOUR }] });

    await to('06T03:00');
    expect(await yard.status('workers')).toMatchObject({
      cause: { code: 'UpgradeCutShort' },
      image: { release: expect.stringContaining(FIRST) },
    });

    await to('07T03:00');
    expect([releases(), (await yard.status('workers')).state]).toEqual([{ [SECOND]: 3 }, 'Ready']);
  });

  test('a bad image stops at the canary, and the next one goes out', async () => {
    const { yard, to, publish, publishBad, releases, instanceIds, cluster } = await evening({ schedules: [] });
    await yard.apply(patched({ type }));
    await yard.apply(patched({ type, name: 'canary', size: { desired: 1 } }));
    const before = [instanceIds(), instanceIds('canary')];
    await publishBad();

    await to('07T03:00');

    expect([instanceIds(), instanceIds('canary')]).toEqual(before);
    expect(await yard.status('workers')).toMatchObject({ state: 'Ready', generation: 1 });
    const canary = await yard.status('canary');
    expect(canary).toMatchObject({
      state: 'Degraded',
      generation: 2,
      image: { release: expect.stringContaining(FIRST) },
    });
    expect(await yard.api.getFleet(canary.correlationId)).toMatchObject({ state: 'Halted', counts: { skipped: 1 } });

    publish();
    await to('08T03:30');
    expect([releases(), releases('canary'), cluster.killed()]).toEqual([{ 20270212: 3 }, { 20270212: 1 }, []]);
    expect((await yard.status('canary')).state).toBe('Ready');
  });
});

test.each(['is gone', 'still runs'])('a retirement that failed holds up no upgrade when its node %s', async (fate) => {
  const { yard, cluster, to, publish, releases, instanceIds } = await evening({ schedules: [] });
  await yard.apply(patched({ type: 'self-managed' }, { window: undefined, drainTimeout: '5m' }));
  const before = instanceIds();
  for (const on of before) cluster.addPod({ name: on, on, pinned: true });
  const noticeSeconds = fate === 'is gone' ? HOUR : 100 * HOUR;
  yard.aws.addWorld({ incidents: [{ group: 'workers', kind: 'retirement', noticeSeconds }] });
  await to('05T22:50', ['22:10', '22:45']);
  expect(await yard.status('workers')).toMatchObject({ state: 'Degraded', cause: { code: 'DrainBlocked' } });

  for (const on of before) cluster.release(on);
  await to('05T23:35');
  const { state, cause } = await yard.status('workers');
  expect([state, cause?.code]).toEqual(fate === 'is gone' ? ['Ready', undefined] : ['Degraded', 'DrainBlocked']);

  publish();
  await to('06T02:50');
  expect([Object.keys(releases()), (await yard.status('workers')).state]).toEqual([[SECOND], 'Ready']);
});

test('a managed group that waits for jobs replaces a new node without waiting for the old ones', async () => {
  const { yard, cluster, to, publish, releases, instanceIds } = await evening({ schedules: [] });
  await yard.apply(patched({ type: 'managed' }, { strategy: 'when-empty' }));
  const old = instanceIds();
  for (const on of old) cluster.addPod({ name: on, on, runSeconds: 20 * HOUR });
  publish();
  await to('06T02:30');
  const node = instanceIds().find((id) => !old.includes(id));

  await yard.api.replaceNode(yard.idOf('workers'), node);
  await to('06T02:50');

  expect([instanceIds().includes(node), releases(), cluster.evicted()]).toEqual([
    false,
    { [FIRST]: 3, [SECOND]: 1 },
    [],
  ]);
});
