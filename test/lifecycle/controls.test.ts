import { describe, expect, test } from 'vitest';
import { setPaused } from '../../shared/group/controls.ts';
import { deleteGroup } from '../../shared/group/intake.ts';
import { group } from '../support/yard.ts';
import { scene, TYPES } from './support/scene.ts';

const CHANGE = { userData: { before: ['echo two'] } };
const held = { workloads: [{ name: 'db', replicas: 3, onePerNode: true, budget: { maxUnavailable: 0 } }] };
const codeOf = (promise) =>
  promise.then(
    () => 'accepted',
    (error) => error.problems[0].code,
  );

async function running(type, options?) {
  const set = await scene(options);
  const request = group({ type, size: { min: 0, desired: 3, max: 8 } });
  await set.yard.apply(request);
  const { api, follow } = set.yard;
  const id = set.yard.idOf('workers');
  const before = set.instanceIds();
  return {
    ...set,
    request,
    api,
    follow,
    id,
    before,
    old: () => set.instanceIds().filter((one) => before.includes(one)),
  };
}

describe.each(TYPES)('a %s group', (type) => {
  test('that is paused takes no node, whatever is asked, until it is resumed', async () => {
    const { yard, api, follow, id, request, old, before } = await running(type);
    await api.pauseGroup(id);

    expect(await yard.apply({ ...request, ...CHANGE })).toMatchObject({ state: 'Updating', settled: true, paused: {} });
    expect((await yard.scale('workers', 4)).nodes).toEqual({ ready: 4, desired: 4 });
    yard.stopExecution();
    await yard.advance(5 * 3600);
    expect([old(), await codeOf(api.deleteGroup(id))]).toEqual([before, 'GroupPaused']);

    expect(await follow(api.resumeGroup(id))).toMatchObject({ state: 'Ready', nodes: { ready: 4 } });
    expect(old()).toEqual([]);
  });

  test('stuck on a budget is paused and rolled back, and loses no node that it had', async () => {
    const { yard, api, follow, id, request, old, before, cluster, instanceIds } = await running(type);
    cluster.set(held);
    await yard.submit({ ...request, ...CHANGE });
    await yard.advance(400);

    await api.pauseGroup(id);
    await yard.advance(30);
    if (type === 'managed') expect((await yard.status('workers')).waitingFor).toContain('cannot be stopped');
    await yard.settle();
    const status = await follow(api.rollBackGroup(id));

    expect(status).toMatchObject({ state: 'Ready', nodes: { ready: 3, desired: 3 } });
    expect([old(), instanceIds(), cluster.killed()]).toEqual([before, before, []]);
    expect((await yard.plan(request)).changes.every(({ action }) => action === 'none')).toBe(true);
  });

  test('is rolled back after an upgrade that succeeded', async () => {
    const { yard, api, follow, id, instances } = await running(type);
    expect(await codeOf(api.rollBackGroup(id))).toBe('NothingToRollBack');
    const { image } = await yard.status('workers');
    yard.aws.addWorld({ publishImages: true });
    await yard.upgrade('workers');
    await yard.scale('workers', 4);

    expect(await follow(api.rollBackGroup(id))).toMatchObject({ state: 'Ready', image, nodes: { ready: 4 } });
    expect([...new Set(instances().map(({ ImageId }) => ImageId))]).toEqual([image.id]);
    const [, upgrade] = await api.timeline(id);
    expect(upgrade.changes).toMatchObject([{ path: 'image', live: image.release }]);
  });

  test('has one node replaced, with its successor first', async () => {
    const { api, follow, id, before, old, cluster, watchReady } = await running(type);
    cluster.addPod({ name: 'job', on: before[1] });
    const ready = watchReady();

    expect(await follow(api.replaceNode(id, before[1]))).toMatchObject({ state: 'Ready', nodes: { ready: 3 } });
    expect([old(), ready.lowest, cluster.evicted().length]).toEqual([[before[0], before[2]], 3, 1]);
    expect(await codeOf(api.replaceNode(id, before[1]))).toBe('NodeNotFound');
  });

  test('has a hung node drained and rebooted, and it serves again', async () => {
    const { yard, api, follow, id, before, instanceIds, cluster } = await running(type);
    cluster.addPod({ name: 'job', on: before[0] });
    cluster.silence(before[0]);

    expect((await follow(api.rebootNode(id, before[0]))).state).toBe('Ready');
    expect([instanceIds(), cluster.evicted().length, cluster.killed()]).toEqual([before, 1, []]);
    expect(cluster.nodes().filter(({ ready, cordoned }) => ready && !cordoned)).toHaveLength(3);
    expect((await yard.live('workers')).state).toBe('Ready');
  });

  test('keeps a node whose budget forbids its reboot', async () => {
    const { yard, api, follow, id, before, cluster } = await running(type);
    cluster.set(held);
    cluster.pods();
    await yard.advance(60);

    expect(await follow(api.rebootNode(id, before[0]))).toMatchObject({
      state: 'Degraded',
      cause: { code: 'DrainBlocked' },
    });
    expect([cluster.killed(), cluster.nodes().filter(({ cordoned }) => cordoned)]).toEqual([[], []]);
  });

  test('whose roll was given up has a node replaced only while it is paused', async () => {
    const { yard, api, follow, id, request, before, old, cluster } = await running(type);
    for (const on of before) cluster.addPod({ name: on, on, pinned: true });
    await yard.apply({ ...request, ...CHANGE });
    for (const on of before) cluster.release(on);

    expect(await codeOf(api.replaceNode(id, before[0]))).toBe('ChangeUnfinished');
    await api.pauseGroup(id);
    await follow(api.replaceNode(id, before[0]));
    expect(old()).toEqual(before.slice(1));
  });
});

test('a pause in the middle of a roll lets the node in hand go, and gives back the surge', async () => {
  const { yard, api, follow, id, request, old, cluster, instanceIds, before } = await running('self-managed');
  for (const on of before) cluster.addPod({ name: on, on });
  await yard.submit({ ...request, ...CHANGE });
  while (cluster.evicted().length === 0) await yard.advance(1);

  expect(await follow(api.pauseGroup(id))).toMatchObject({ roll: { replaced: 1, total: 3 } });
  expect([old().length, instanceIds().length, cluster.nodes().filter((node) => node.ready && node.cordoned)]).toEqual([
    2,
    3,
    [],
  ]);
});

test('each control needs its own grant', async () => {
  const operator = 'arn:aws:iam::111122223333:role/on-call';
  const everything = {
    name: 'all',
    principals: ['arn:aws:iam::111122223333:role/platform-admin'],
    actions: ['*'],
    accounts: ['*'],
    powers: ['*'],
  };
  const grants = [everything, { name: 'on-call', principals: [operator], actions: ['pause'], accounts: ['*'] }];
  const { yard, id, before } = await running('managed', { config: { grants } });
  const onCall = yard.as('arn:aws:sts::111122223333:assumed-role/on-call/ada');

  const calls = [
    onCall.pauseGroup(id),
    onCall.rollBackGroup(id),
    onCall.replaceNode(id, before[0]),
    onCall.rebootNode(id, before[0]),
  ];
  expect(await Promise.all(calls.map(codeOf))).toEqual(['accepted', 'NotGranted', 'NotGranted', 'NotGranted']);
});

test("with another account's credentials, a request is refused and nothing is recorded", async () => {
  const { yard, id } = await running('managed');
  const host = { ...yard.host, settings: { ...yard.host.settings, account: '999988887777', memberRole: undefined } };
  const submission = { caller: { kind: 'pipeline', name: 'test' }, correlationId: 'wrong-account' };

  expect(await codeOf(deleteGroup(host, id, submission))).toBe('WrongAccount');
  for (const isPaused of [true, false]) {
    expect(await codeOf(setPaused(host, id, isPaused, submission.caller))).toBe('WrongAccount');
  }
  expect((await yard.status('workers')).paused).toBeUndefined();
  expect(await yard.status('workers')).toMatchObject({ state: 'Ready', generation: 1 });
});

test('force for one node holds for no other', async () => {
  const { yard, api, follow, id, request, before, cluster } = await running('self-managed');
  for (const on of before) cluster.addPod({ name: on, on, pinned: true });
  await api.pauseGroup(id);
  await yard.apply({ ...request, ...CHANGE });
  await follow(api.replaceNode(id, before[0], { force: true }));

  expect((await follow(api.resumeGroup(id))).cause.code).toBe('DrainBlocked');
  expect(cluster.killed()).toHaveLength(1);
});

test('a rollback drops a shrink that a pause has held', async () => {
  const { yard, api, follow, id, request, before, instanceIds } = await running('managed');
  await api.pauseGroup(id);
  await yard.apply({ ...request, size: { min: 0, desired: 1, max: 1 } }, { consent: true });

  expect((await follow(api.rollBackGroup(id))).nodes).toEqual({ ready: 3, desired: 3 });
  expect(instanceIds()).toEqual(before);
});

test.each([
  ['keeps the size of a group that was spreading over more zones', 4],
  ['drops the shrink that came with more zones', 3],
])('a rollback %s', async (_, desired) => {
  const { yard, instanceIds, sizeOf } = await scene();
  const size = { min: 0, desired: 4, max: 6 };
  const request = group({ type: 'self-managed', layout: 'per-zone', zones: ['us-east-1a'], size });
  await yard.apply(request);
  const before = instanceIds();
  const zones = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
  await yard.api.pauseGroup(yard.idOf('workers'));
  await yard.submit({ ...request, zones, size: { ...size, desired } }, { consent: true });
  await yard.advance(20);

  expect((await yard.follow(yard.api.rollBackGroup(yard.idOf('workers')))).state).toBe('Ready');

  expect([instanceIds(), sizeOf().desired]).toEqual([before, 4]);
});

test('a rollback of a replacement drops the shrink that came with it', async () => {
  const { yard, instanceIds, sizeOf } = await scene();
  const request = group({ type: 'self-managed', size: { min: 1, desired: 4, max: 4 } });
  await yard.apply(request);
  const before = instanceIds();
  await yard.submit({ ...request, type: 'managed', size: { min: 1, desired: 1, max: 4 } }, { consent: true });
  await yard.advance(20);

  expect((await yard.follow(yard.api.rollBackGroup(yard.idOf('workers')))).state).toBe('Ready');

  expect([instanceIds(), sizeOf().desired]).toEqual([before, 4]);
});

test.each([200, 250, 290])('a rollback %i seconds into a managed replacement keeps the size', async (seconds) => {
  const { yard, sizeOf } = await scene();
  const request = group({ size: { min: 4, max: 4 } });
  await yard.apply(request);
  await yard.submit({ ...request, instanceTypes: ['m6a.large'] }, { consent: true });
  await yard.advance(seconds);

  expect((await yard.follow(yard.api.rollBackGroup(yard.idOf('workers')))).state).toBe('Ready');

  expect(sizeOf()).toEqual({ min: 4, desired: 4, max: 4 });
});

test('a rollback keeps a scale-up that waits for an update by EKS', async () => {
  const { yard, sizeOf } = await scene();
  const request = group({ size: { min: 0, desired: 3, max: 9 } });
  await yard.apply(request);
  await yard.submit({ ...request, userData: { before: ['echo two'] } });
  await yard.advance(30);
  await yard.api.scaleGroup(yard.idOf('workers'), 6);
  await yard.advance(30);

  await yard.follow(yard.api.rollBackGroup(yard.idOf('workers')));

  expect(sizeOf().desired).toBe(6);
});

test.each(TYPES.flatMap((type) => [1, 2].map((tries) => [type, tries])))(
  'a rollback keeps the size of a %s group whose change of zones has failed %i times',
  async (type, tries) => {
    const { yard, cluster, instanceIds } = await scene();
    const size = { min: 0, desired: 4, max: 12 };
    const request = group({ type, layout: 'per-zone', zones: ['us-east-1a', 'us-east-1b'], size });
    await yard.apply(request);
    const before = instanceIds();
    for (const on of before) cluster.addPod({ name: on, on, pinned: true });
    for (let done = 0; done < tries; done++) {
      const { cause } = await yard.apply({ ...request, zones: ['us-east-1b', 'us-east-1c'] }, { consent: true });
      expect(cause.code).toBe('DrainBlocked');
    }

    const status = await yard.follow(yard.api.rollBackGroup(yard.idOf('workers')));

    expect(status).toMatchObject({ state: 'Ready', nodes: { ready: 4, desired: 4 } });
    expect(instanceIds()).toEqual(before);
  },
);
