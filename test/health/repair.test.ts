import { describe, expect, test } from 'vitest';
import { cr, GPU, holding, reservation } from '../capacity/reserved.ts';
import { scene, TYPES } from '../lifecycle/support/scene.ts';
import { group } from '../support/group.ts';
import { MINUTE, ward } from './ward.ts';

const REPAIRED = { nodeRepair: true };
const IN_FULL_RESERVATION = [
  { ...REPAIRED, instanceTypes: [GPU], zones: ['us-east-1a'], capacity: { reservation: cr(1) }, size: { min: 3 } },
  { world: { ...holding(reservation(1, 3)), Kubernetes: [{ cluster: 'ml', devicePlugins: ['nvidia'] }] } },
];
const repairsOf = async (yard) => ((await yard.status('workers')).repairs ?? []).map(({ action }) => action);
const sickIn = async (yard) => (await yard.status('workers')).sickNodes;
const nodeOf = ({ cluster }, id) =>
  cluster.object('Node', cluster.nodes().find(({ instanceId }) => instanceId === id).name);

describe.each(TYPES)('in a %s group', (type) => {
  test.each([0, 290])(
    'a fatal GPU fault is cordoned within five minutes, and a reboot keeps the slot (+%i s)',
    async (offset) => {
      const [fields, options] = IN_FULL_RESERVATION;
      const { yard, cluster, befall, cordoned, old, instances, callsTo } = await ward({ ...fields, type }, options);
      await yard.advance(offset);

      const sick = befall('accelerator-fault');
      const faultAt = Date.now();
      await yard.until(() => cordoned().length > 0);
      expect([cordoned(), Date.now() - faultAt <= 5 * MINUTE * 1000]).toEqual([sick, true]);
      await yard.advance(30 * MINUTE);

      expect(
        instances()
          .map(({ InstanceId, CapacityReservationId, fault }) => [InstanceId, CapacityReservationId, fault])
          .sort(),
      ).toEqual(old.map((id) => [id, cr(1), undefined]));
      expect([cordoned(), cluster.killed(), callsTo('RebootInstances').length]).toEqual([[], [], 1]);
      const status = await yard.status('workers');
      expect(status).toMatchObject({
        state: 'Ready',
        generation: 1,
        problems: [],
        repairs: [{ instanceId: sick[0], action: 'Reboot' }],
      });
      expect(status.sickNodes).toBeUndefined();
    },
  );

  test('a fault that no reboot mends is replaced in its own slot', async () => {
    const [fields, options] = IN_FULL_RESERVATION;
    const { yard, cluster, befall, instanceIds, callsTo } = await ward({ ...fields, type }, options);

    const [sick] = befall('accelerator-fault', { reason: 'NvidiaXID79Error', rebootHeals: false });
    await yard.advance(20 * MINUTE);

    expect([instanceIds().includes(sick), cluster.readyCount(), cluster.killed()]).toEqual([false, 3, []]);
    expect([await repairsOf(yard), callsTo('RebootInstances')]).toEqual([['Replace'], []]);
  });

  test('a NotReady node is given ten minutes, and then rebooted', async () => {
    const { yard, cluster, befall, old, instanceIds, cordoned } = await ward({ ...REPAIRED, type });

    befall('not-ready');
    await yard.advance(10 * MINUTE - 1);
    expect([cordoned(), await sickIn(yard)]).toMatchObject([
      [],
      [{ condition: 'Ready', repair: expect.stringContaining('if it lasts') }],
    ]);
    await yard.advance(15 * MINUTE);

    expect([instanceIds(), cluster.readyCount(), cordoned(), await repairsOf(yard)]).toEqual([old, 3, [], ['Reboot']]);
  });

  test('when most nodes go NotReady at once, none is ended or rebooted', async () => {
    const { yard, cluster, befall, old, instanceIds, callsTo } = await ward({ ...REPAIRED, type, size: { min: 4 } });
    await yard.apply(group({ name: 'others', size: { min: 3 } }));

    befall('not-ready', { nodes: 3 });
    await yard.advance(100 * MINUTE);

    expect([instanceIds(), cluster.evicted(), callsTo('RebootInstances')]).toEqual([old, [], []]);
    expect((await sickIn(yard)).map(({ repair }) => repair)).toEqual(
      Array(3).fill(expect.stringContaining("3 of the group's 4")),
    );
  });
});

test('a reboot that has not helped is followed by a replacement', async () => {
  const { yard, cluster, befall, instanceIds } = await ward(REPAIRED);

  const [sick] = befall('accelerator-fault', { rebootHeals: false });
  await yard.advance(20 * MINUTE);

  expect([await repairsOf(yard), instanceIds().includes(sick), cluster.readyCount()]).toEqual([
    ['Reboot', 'Replace'],
    false,
    3,
  ]);
});

test('so is one from which the node never returns', async () => {
  const { yard, cluster, befall } = await ward(REPAIRED);

  befall('not-ready', { rebootHeals: false });
  await yard.advance(40 * MINUTE);

  expect([await repairsOf(yard), cluster.readyCount()]).toEqual([['Reboot', 'Replace'], 3]);
});

test.each([
  ['failed-status-check', true, 'InstanceStatus', 'Reboot'],
  ['failed-status-check', false, 'SystemStatus', 'Replace'],
  ['missing-device', true, 'DevicesPresent', 'Reboot'],
])(
  'a %s (a reboot heals: %s) shows as %s within five minutes, and gets a %s',
  async (kind, rebootHeals, condition, action) => {
    const { yard, befall, instances } = await ward(...IN_FULL_RESERVATION);
    await yard.advance(40 * MINUTE);

    const [instanceId] = befall(kind, { rebootHeals });
    await yard.advance(5 * MINUTE);
    expect(await sickIn(yard)).toMatchObject([{ instanceId, condition }]);
    await yard.advance(25 * MINUTE);

    expect([await repairsOf(yard), await sickIn(yard), instances().filter(({ fault }) => fault)]).toEqual([
      [action],
      undefined,
      [],
    ]);
  },
);

test('without nodeRepair, a sick node shows in status, one event and a metric, and is left alone', async () => {
  const { yard, befall, cordoned } = await ward();

  const [instanceId] = befall('accelerator-fault');
  const sickNodes = [{ instanceId, condition: 'AcceleratedHardwareReady', reason: 'NvidiaXID63Error' }];
  expect(await yard.live('workers')).toMatchObject({ sickNodes });
  await yard.advance(30 * MINUTE);

  expect([await sickIn(yard), cordoned()]).toMatchObject([sickNodes, []]);
  expect(yard.events.filter((event) => event['detail-type'] === 'Nodes Sick')).toMatchObject([
    { detail: { name: 'workers', nodes: sickNodes } },
  ]);
  expect(yard.metrics.findLast(({ name }) => name === 'SickNodes').value).toBe(1);
});

test('a repair waits for a job, and keeps neither another repair nor a request waiting', async () => {
  const { yard, cluster, request, befall, cordoned } = await ward({
    ...REPAIRED,
    size: { min: 0, desired: 5, max: 9 },
  });
  const [held] = befall('accelerator-fault');
  cluster.addPod({ name: 'training', on: held, pinned: true });
  await yard.advance(12 * MINUTE);
  expect(await sickIn(yard)).toMatchObject([{ repair: expect.stringContaining('default/training') }]);

  const [other] = befall('accelerator-fault');
  await yard.advance(12 * MINUTE);
  expect(await yard.apply({ ...request, tags: { team: 'research' } })).toMatchObject({
    generation: 2,
    observedGeneration: 2,
  });
  expect([cordoned(), (await yard.status('workers')).repairs]).toMatchObject([[held], [{ instanceId: other }]]);
  expect(yard.events.filter((event) => event['detail-type'] === 'Nodes Sick')).toHaveLength(2);

  cluster.release('training');
  await yard.advance(12 * MINUTE);
  expect([cordoned(), await repairsOf(yard), cluster.killed()]).toEqual([[], ['Reboot', 'Reboot'], []]);
});

test('under when-empty, a repair evicts nothing from a node that still runs its job', async () => {
  const { yard, cluster, befall } = await ward(
    { ...REPAIRED, update: { strategy: 'when-empty' } },
    {},
    { runSeconds: 40 * MINUTE },
  );

  befall('accelerator-fault');
  await yard.advance(39 * MINUTE);
  expect(await repairsOf(yard)).toEqual([]);
  await yard.advance(5 * MINUTE);

  expect([await repairsOf(yard), cluster.evicted(), cluster.killed()]).toEqual([['Reboot'], [], []]);
});

test('a fault that passes before its repair leaves no cordon', async () => {
  const { yard, befall, instances, cordoned } = await ward(REPAIRED, {}, { pinned: true });
  befall('accelerator-fault');
  await yard.advance(6 * MINUTE);

  for (const instance of instances()) instance.fault = undefined;
  await yard.advance(5 * MINUTE);

  expect([cordoned(), await repairsOf(yard), await sickIn(yard)]).toEqual([[], [], undefined]);
});

test('a fault whose reason turns harmless keeps its repair', async () => {
  const seen = await ward(REPAIRED, {}, { graceSeconds: 3 * MINUTE });
  const [sick] = seen.befall('accelerator-fault', { reason: 'NvidiaXID79Error' });
  await seen.yard.until(() => seen.cordoned().length > 0);
  await seen.yard.advance(10);

  nodeOf(seen, sick).status.conditions.at(-1).reason = 'DCGMError';
  await seen.yard.advance(5 * MINUTE);

  expect(await repairsOf(seen.yard)).toEqual(['Replace']);
});

test.each([
  ['a harmless reason', REPAIRED, 'DCGMError', []],
  [
    'NoAction',
    {
      nodeRepair: {
        overrides: [
          { condition: 'AcceleratedHardwareReady', reason: 'NvidiaXID63Error', waitMinutes: 1, action: 'NoAction' },
        ],
      },
    },
    'NvidiaXID63Error',
    [],
  ],
  [
    'an override',
    {
      nodeRepair: {
        overrides: [{ condition: 'AcceleratedHardwareReady', reason: 'DCGMError', waitMinutes: 3, action: 'Replace' }],
      },
    },
    'DCGMError',
    ['Replace'],
  ],
])('the table decides: %s', async (_, fields, reason, repairs) => {
  const { yard, befall, cordoned } = await ward(fields);

  befall('accelerator-fault', { reason });
  await yard.advance(20 * MINUTE);

  expect([await repairsOf(yard), cordoned()]).toEqual([repairs, []]);
});

test.each(['nodeyard/do-not-repair', 'karpenter.sh/do-not-repair'])(
  'a node annotated %s is left alone',
  async (key) => {
    const seen = await ward(REPAIRED);
    const [sick] = seen.befall('accelerator-fault');
    nodeOf(seen, sick).metadata.annotations = { [key]: 'true' };

    await seen.yard.advance(20 * MINUTE);

    expect([seen.cordoned(), await sickIn(seen.yard)]).toMatchObject([[], [{ repair: expect.stringContaining(key) }]]);
  },
);

test.each([
  ['a freeze', ({ yard }, isOn) => yard.api.setFreeze({ frozen: isOn, reason: 'Month end' }), 0],
  ['a cluster that cannot be asked', ({ cluster }, isOn) => cluster.set({ reachable: !isOn }), 0],
  ['a pause', ({ yard }, isOn) => yard.api[isOn ? 'pauseGroup' : 'resumeGroup'](yard.idOf('workers')), 1],
])('%s stops repairs until it ends', async (_, set, cordons) => {
  const seen = await ward(REPAIRED);
  await set(seen, true);

  seen.befall('accelerator-fault');
  await seen.yard.advance(30 * MINUTE);
  expect([seen.cluster.evicted(), seen.cordoned().length, seen.healers()]).toEqual([[], cordons, []]);
  await set(seen, false);
  await seen.yard.advance(12 * MINUTE);

  expect([await repairsOf(seen.yard), seen.cordoned()]).toEqual([['Reboot'], []]);
});

test('the last node to recover from an outage is not taken for a faulty one', async () => {
  const { yard, befall, instances, cluster } = await ward(REPAIRED);
  befall('not-ready', { nodes: 3 });
  await yard.advance(40 * MINUTE);

  for (const instance of instances()) {
    await yard.advance(instance === instances()[2] ? 4 * MINUTE : 0);
    instance.fault = undefined;
  }
  await yard.advance(20 * MINUTE);

  expect([await repairsOf(yard), cluster.evicted()]).toEqual([[], []]);
});

test('groups of one node are not repaired one by one while most of their cluster is down', async () => {
  const { yard, befall, request, callsTo } = await ward({ ...REPAIRED, size: { min: 1 } });
  await yard.apply({ ...request, name: 'other' });

  befall('not-ready');
  yard.aws.addWorld({ incidents: [{ group: 'other', kind: 'not-ready' }] });
  await yard.advance(40 * MINUTE);

  expect([callsTo('RebootInstances'), await sickIn(yard)]).toMatchObject([
    [],
    [{ repair: expect.stringContaining('cluster') }],
  ]);
});

test('two sick nodes are repaired one after the other', async () => {
  const { yard, befall, callsTo } = await ward({ ...REPAIRED, size: { min: 5 } });

  befall('accelerator-fault', { nodes: 2 });
  await yard.advance(20 * MINUTE);

  const [first, second] = callsTo('RebootInstances');
  expect(second.at - first.at).toBeGreaterThan(MINUTE * 1000);
});

test('a fourth replacement in a day is not made, and its node stays cordoned until the day is over', async () => {
  const { yard, befall, cordoned } = await ward(REPAIRED, { schedules: [] });
  const sweep = async () => {
    await yard.invoke('sweeper');
    await yard.advance(5 * MINUTE);
  };
  for (let count = 0; count < 4; count++) {
    befall('accelerator-fault', { reason: 'NvidiaFabricError' });
    await sweep();
  }
  expect([(await repairsOf(yard)).length, cordoned().length]).toEqual([3, 1]);
  expect(await sickIn(yard)).toMatchObject([{ repair: expect.stringContaining('Not replaced') }]);

  await yard.advance(24 * 60 * MINUTE);
  await sweep();

  expect([await repairsOf(yard), cordoned()]).toEqual([['Replace'], []]);
});

test('a managed node whose fault is as old as EKS waits is left to EKS', async () => {
  const { yard, befall, callsTo, instances } = await ward(
    { ...REPAIRED, type: 'managed', size: { min: 5 } },
    { schedules: [] },
  );
  befall('accelerator-fault', { reason: 'NvidiaXID79Error' });
  await yard.advance(9.5 * MINUTE);

  await yard.invoke('sweeper');
  expect(await sickIn(yard)).toMatchObject([{ repair: "Left to EKS's own repair." }]);
  await yard.advance(10 * MINUTE);

  expect([callsTo('TerminateInstanceInAutoScalingGroup'), instances().filter(({ fault }) => fault)]).toEqual([[], []]);
});

test('a roll takes a sick node first, and is not superseded by its repair', async () => {
  const { yard, cluster, request, befall, old, instanceIds } = await ward(
    REPAIRED,
    { schedules: [] },
    { graceSeconds: 100 },
  );
  const [sick] = befall('accelerator-fault');
  await yard.invoke('sweeper');
  await yard.advance(5);

  const status = await yard.apply({ ...request, userData: { before: ['echo two'] } });
  await yard.advance(10 * MINUTE);

  expect(status).toMatchObject({ state: 'Ready', generation: 2, nodes: { ready: 3 } });
  expect([instanceIds().filter((id) => old.includes(id)), cluster.killed(), cluster.evicted()[0].pod]).toEqual([
    [],
    [],
    `default/pod-${sick}`,
  ]);
});

test('a group that waits for capacity still has its nodes repaired', async () => {
  const { yard, befall, cordoned } = await ward({ ...REPAIRED, capacity: { waitTimeout: '1d' } });
  yard.aws.addWorld({ shortages: [{}] });
  await yard.api.scaleGroup(yard.idOf('workers'), 5);
  await yard.advance(35 * MINUTE);

  befall('accelerator-fault');
  await yard.advance(12 * MINUTE);

  expect([await yard.status('workers'), cordoned()]).toMatchObject([
    { state: 'WaitingForCapacity', generation: 2, repairs: [{ action: 'Reboot' }] },
    [],
  ]);
});

test('a monitor that fails on every node stops no repair', async () => {
  const { yard, befall, instances } = await ward(REPAIRED);
  befall('accelerator-fault', { nodes: 2, reason: 'DCGMError' });

  befall('accelerator-fault');
  await yard.advance(12 * MINUTE);

  expect([await repairsOf(yard), instances().filter(({ fault }) => fault).length]).toEqual([['Reboot'], 2]);
});

test("a fault is seen at the next sweep although the group's own read failed at this one", async () => {
  const { yard, cluster, befall } = await ward({}, { schedules: [] });
  befall('accelerator-fault');
  const stop = yard.aws.intercept((call, proceed) => {
    if (call.input.AutoScalingGroupNames) cluster.set({ reachable: false });
    return proceed();
  });
  await yard.invoke('sweeper');
  stop();
  cluster.set({ reachable: true });
  expect(await sickIn(yard)).toBeUndefined();

  await yard.invoke('sweeper');

  expect(await sickIn(yard)).toHaveLength(1);
});

test("a group's only node, whose budget needs somewhere for its pods to go, gets its successor first", async () => {
  const { yard, cluster, befall, instanceIds } = await ward({ ...REPAIRED, size: { min: 1 } });
  cluster.set({ workloads: [{ name: 'web', replicas: 3, budget: { maxUnavailable: 1 } }] });
  await yard.advance(10);

  const [sick] = befall('accelerator-fault');
  await yard.advance(30 * MINUTE);

  expect([instanceIds().includes(sick), cluster.readyCount(), cluster.killed(), await repairsOf(yard)]).toEqual([
    false,
    1,
    [],
    ['Replace'],
  ]);
});

test('a replacement that has failed is not listed as a repair, until the node is gone', async () => {
  const update = { drainTimeout: '5m' };
  const { yard, cluster, befall, instanceIds } = await ward({ ...REPAIRED, size: { min: 1 }, update });
  cluster.set({ workloads: [{ name: 'web', replicas: 1, budget: { maxUnavailable: 0 } }] });
  await yard.advance(10);

  const [sick] = befall('accelerator-fault', { reason: 'NvidiaXID79Error' });
  await yard.advance(45 * MINUTE);
  expect([(await yard.status('workers')).cause.code, await repairsOf(yard)]).toEqual(['DrainBlocked', []]);

  cluster.set({ workloads: [{ name: 'web', replicas: 1, budget: { maxUnavailable: 1 } }] });
  await yard.advance(20 * MINUTE);
  expect([instanceIds().includes(sick), await repairsOf(yard), (await yard.status('workers')).state]).toEqual([
    false,
    ['Replace'],
    'Ready',
  ]);
});

const sparing = (condition, reason) => ({
  nodeRepair: { overrides: [{ condition, reason, waitMinutes: 10, action: 'NoAction' }] },
});

test.each([
  ['self-managed', 'AcceleratedHardwareRedy', 'NvidiaXID79Error', 'error', 'Did you mean AcceleratedHardwareReady?'],
  ['managed', 'AcceleratedHardwareRedy', 'NvidiaXID79Error', 'warning', 'Did you mean AcceleratedHardwareReady?'],
  ['managed', 'DiskPressure', 'Any', 'warning', 'It knows Ready, '],
  ['self-managed', 'AcceleratedHardwareReady', 'NvidiaXID79Eror', 'warning', 'as NvidiaXID79Error'],
  ['managed', 'KernelReady', 'NvidiaXID79Error', 'warning', 'under AcceleratedHardwareReady'],
])('the plan of a %s group tells of an override for %s and %s', async (type, condition, reason, severity, advice) => {
  const { yard } = await scene();

  const { problems } = await yard.plan(group({ type, ...sparing(condition, reason) }));

  expect(problems.filter(({ path }) => path.startsWith('nodeRepair'))).toMatchObject([
    { severity, message: expect.stringContaining(advice) },
  ]);
});

test('an override holds for a status check, which has no reason', async () => {
  const overrides = [{ condition: 'SystemStatus', reason: 'Any', waitMinutes: 1, action: 'Reboot' }];
  const { yard, befall } = await ward({ nodeRepair: { overrides } });

  befall('failed-status-check', { rebootHeals: false });
  await yard.advance(9 * MINUTE);

  expect(await repairsOf(yard)).toEqual(['Reboot']);
});
