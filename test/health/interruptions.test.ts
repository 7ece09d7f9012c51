import { readFileSync } from 'node:fs';
import { AutoScalingClient, DeleteLifecycleHookCommand } from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { accessDenied } from '../../sandbox/aws/aws-error.ts';
import { actions, TYPES } from '../lifecycle/support/scene.ts';
import { MINUTE, ward } from './ward.ts';

const sample = (name, detail) => {
  const event = JSON.parse(readFileSync(`events/${name}.json`, 'utf8'));
  return { ...event, detail: { ...event.detail, ...detail } };
};
const codes = ({ problems }) => problems.map(({ code }) => code);

test.each(TYPES)('a Spot warning has a %s node evicted within five seconds, and kills no pod', async (type) => {
  const { yard, cluster, befall, calls, cordoned, healers } = await ward({ type }, {}, { graceSeconds: 110 });
  const warnedAt = Date.now();

  befall('spot-interruption');
  await yard.advance(10 * MINUTE);

  expect(cluster.evicted()).toHaveLength(1);
  expect(cluster.evicted()[0].at - warnedAt).toBeLessThanOrEqual(5000);
  expect([cluster.killed(), cordoned(), healers(), cluster.readyCount()]).toEqual([[], [], [], 3]);
  // EKS drains its own.
  expect(calls.some(({ operation }) => operation === 'StartExecution')).toBe(type === 'self-managed');
  expect(await yard.status('workers')).toMatchObject({ state: 'Ready', generation: 1 });
});

test('pods that their budget lets go one by one all leave within the two minutes', async () => {
  const { yard, cluster, befall } = await ward({ size: { min: 2 } });
  cluster.set({
    workloads: [{ name: 'web', replicas: 16, startSeconds: 8, graceSeconds: 20, budget: { maxUnavailable: 1 } }],
  });
  await yard.advance(10);

  befall('spot-interruption');
  await yard.advance(5 * MINUTE);

  expect([cluster.evicted().length, cluster.killed()]).toEqual([9, []]);
});

test('warnings for many nodes, seconds apart, are each met in time while a roll is paused and the installation frozen', async () => {
  const { yard, cluster, request, befall } = await ward({ size: { min: 6 } });
  await yard.api.pauseGroup(yard.idOf('workers'));
  await yard.apply({ ...request, userData: { before: ['echo two'] } });
  await yard.api.setFreeze({ frozen: true, reason: 'Month end' });

  const warnings = [];
  for (const seconds of [0, 1, 7, 45, 30]) {
    await yard.advance(seconds);
    warnings.push(Date.now());
    befall('spot-interruption');
  }
  await yard.advance(5 * MINUTE);

  const delays = cluster.evicted().map(({ at }, index) => at - warnings[index]);
  expect([delays.length, Math.max(...delays) <= 5000, cluster.killed()]).toEqual([5, true, []]);
  expect(await yard.status('workers')).toMatchObject({ generation: 2, paused: expect.anything() });
});

test('a warning is kept while the relay wakes, and the hook has its heartbeats meanwhile', async () => {
  const { yard, cluster, befall, instanceIds } = await ward({}, { schedules: [] });
  cluster.set({ reachable: false, relay: 'inactive' });
  await yard.advance(5 * MINUTE);

  befall('scale-in');
  await yard.advance(4 * MINUTE);

  expect([cluster.evicted().length, cluster.killed(), instanceIds().length, yard.deadLetters]).toEqual([1, [], 2, []]);
});

test("an ASG's own termination waits until a slow pod is gone, and no longer", async () => {
  const { yard, cluster, befall, instanceIds, sizeOf } = await ward({}, {}, { graceSeconds: 10 * MINUTE });

  befall('scale-in');
  await yard.advance(10 * MINUTE - 1);
  expect(instanceIds()).toHaveLength(3);
  await yard.advance(15);

  expect([instanceIds().length, sizeOf().desired, cluster.killed()]).toEqual([2, 2, []]);
});

test('a scale-in that the autoscaler asks for by size alone is drained too', async () => {
  const { yard, cluster, autoscale, instanceIds } = await ward();

  await autoscale(1);
  await yard.advance(MINUTE);

  expect([instanceIds().length, cluster.evicted().length, cluster.killed()]).toEqual([1, 2, []]);
});

test('a budget that never gives way holds the instance for the drain time-out', async () => {
  const { yard, cluster, befall, instanceIds } = await ward({ update: { drainTimeout: '8m' } }, {}, { pinned: true });

  befall('scale-in');
  await yard.advance(8 * MINUTE - 5);
  expect(instanceIds()).toHaveLength(3);
  await yard.advance(20);

  expect([instanceIds().length, cluster.killed().length]).toEqual([2, 1]);
});

test('an instance that never joined is let go at once', async () => {
  const { yard, autoscale, instanceIds } = await ward({ size: { min: 0, max: 2 } });
  await autoscale(1);
  await yard.advance(25);

  await autoscale(0);
  await yard.advance(6);

  expect(instanceIds()).toEqual([]);
});

test.each([true, false])(
  "the pipeline's own terminations never wait out the hook, with events forwarded: %s",
  async (forwardsEvents) => {
    const { yard, instanceIds, callsTo } = await ward({}, { world: { forwardsEvents } });

    await yard.scale('workers', 1);

    expect(instanceIds()).toHaveLength(1);
    expect(callsTo('StartExecution').map(({ input }) => input.stateMachineArn.split('-').at(-1))).toEqual([
      'provision',
    ]);
  },
);

test('a lost event costs one hook time-out, and doctor finds the missing forwarding', async () => {
  const { yard, befall, instanceIds } = await ward({}, { schedules: [] });
  const forwarding = async () =>
    (await yard.api.doctor({ region: 'us-east-1' })).checks.find(({ check }) => check === 'node-events');
  expect(await forwarding()).toMatchObject({ result: 'ok' });
  yard.aws.addWorld({ forwardsEvents: false });

  befall('scale-in');
  await yard.advance(2 * MINUTE + 1);

  expect(instanceIds()).toHaveLength(2);
  expect(await forwarding()).toMatchObject({
    result: 'warning',
    nextAction: expect.stringContaining('event-forwarding.yml'),
  });
});

test('a sweep that finds an instance waiting for a lost event drains it', async () => {
  const { yard, cluster, befall, instanceIds } = await ward({}, { schedules: [], world: { forwardsEvents: false } });

  befall('scale-in');
  await yard.advance(MINUTE);
  await yard.invoke('sweeper');
  await yard.advance(MINUTE - 10);

  expect([instanceIds().length, cluster.killed()]).toEqual([2, []]);
});

test('a delete lets a drain finish that the hook waits for', async () => {
  const { yard, cluster, befall } = await ward({}, {}, { graceSeconds: 1 });
  const [leaving] = befall('scale-in');
  cluster.addPod({ name: 'slow', on: leaving, graceSeconds: 5 * MINUTE });
  await yard.advance(5);

  expect(await yard.delete('workers')).toMatchObject({ state: 'Deleted' });
  expect(cluster.killed()).toEqual([]);
});

test('with spot.rebalance, a node at risk is drained once its successor is Ready', async () => {
  const { yard, cluster, befall, instanceIds } = await ward({ capacity: { spot: { rebalance: true } } });

  const [atRisk] = befall('rebalance-recommendation');
  await yard.advance(1);
  expect(cluster.nodes().find(({ instanceId }) => instanceId === atRisk).taints).toMatchObject([
    { key: 'nodeyard/retiring' },
  ]);
  await yard.until(() => cluster.evicted().length > 0);
  expect(cluster.readyCount()).toBe(4);
  await yard.advance(5 * MINUTE);

  expect([instanceIds().includes(atRisk), cluster.readyCount(), cluster.killed()]).toEqual([false, 3, []]);
});

test('a recommendation is ignored unless the request asks for it, and lapses when no successor can launch', async () => {
  const { yard, cluster, request, befall, healers } = await ward({ capacity: { spot: true } });
  const tainted = () => cluster.nodes().filter(({ taints }) => taints.length > 0).length;
  befall('rebalance-recommendation');
  await yard.advance(MINUTE);
  expect(tainted()).toBe(0);

  await yard.apply({ ...request, capacity: { spot: { rebalance: true } } });
  yard.aws.addWorld({ shortages: [{}] });
  befall('rebalance-recommendation');
  await yard.advance(MINUTE);
  expect(tainted()).toBe(1);
  await yard.advance(16 * MINUTE);

  expect([tainted(), cluster.evicted(), healers()]).toEqual([0, [], []]);
});

test.each(TYPES.flatMap((type) => [true, false].map((hears) => [type, hears])))(
  'a %s node that is to retire is replaced ahead, successor first, with events forwarded: %s',
  async (type, forwardsEvents) => {
    const { yard, cluster, befall, instanceIds, watchReady } = await ward({ type }, { world: { forwardsEvents } });
    await yard.advance(40 * MINUTE);
    const ready = watchReady();

    const [retiring] = befall('retirement');
    await yard.advance((forwardsEvents ? 15 : 75) * MINUTE);

    expect([instanceIds().includes(retiring), instanceIds().length, ready.lowest, cluster.killed()]).toEqual([
      false,
      3,
      3,
      [],
    ]);
    expect(await yard.status('workers')).toMatchObject({ state: 'Ready', requestedBy: 'nodeyard health' });
  },
);

test("a retirement neither overtakes a person's request nor hides its failure, and its date is met by the hook", async () => {
  const { yard, cluster, request, befall, instanceIds } = await ward();
  yard.aws.addWorld({ badImages: ['ami-0bad0bad0bad0bad0'] });
  const [retiring] = befall('retirement', { noticeSeconds: 60 * MINUTE });

  const failed = await yard.apply({ ...request, image: { id: 'ami-0bad0bad0bad0bad0', family: 'al2023' } });
  await yard.advance(70 * MINUTE);

  expect(await yard.status('workers')).toMatchObject({ generation: failed.generation, cause: failed.cause });
  expect([instanceIds().includes(retiring), cluster.killed()]).toEqual([false, []]);
});

test("another account's or installation's lifecycle event drains nothing", async () => {
  const { yard, cluster, old, asgs } = await ward();
  const own = `${yard.host.settings.installation} ${yard.idOf('workers')}`;
  const detail = { EC2InstanceId: old[0], AutoScalingGroupName: asgs()[0].AutoScalingGroupName };

  await yard.emit({ ...sample('lifecycle-action', { ...detail, NotificationMetadata: own }), account: '999999999999' });
  await yard.emit(sample('lifecycle-action', { ...detail, NotificationMetadata: `other ${yard.idOf('workers')}` }));
  await yard.emit({ ...sample('spot-interruption-warning', { 'instance-id': old[0] }), account: '999999999999' });
  await yard.advance(MINUTE);

  expect([cluster.evicted(), yard.deadLetters]).toEqual([[], []]);
});

test("a warning reads one other group's item, however many the account has, and looks past deleted ones", async () => {
  const { yard, old, cordoned, request } = await ward();
  for (const name of ['a', 'b', 'c', 'd']) await yard.apply({ ...request, name, size: { min: 0, max: 1 } });
  const listed = [];
  yard.aws.intercept(async (call, proceed) => {
    const output = await proceed();
    if (call.input.IndexName === 'byList' && yard.invocation?.functionName !== 'sweeper') listed.push(...output.Items);
    return output;
  });
  const warn = async (id) => {
    await yard.emit(sample('spot-interruption-warning', { 'instance-id': id }));
    await yard.advance(5);
  };

  await warn(old[0]);
  expect([cordoned(), listed.length]).toEqual([[old[0]], 1]);

  await yard.delete('a');
  await warn(old[1]);
  expect(cordoned()).toContain(old[1]);
});

test('a warning that comes to nothing leaves no cordon', async () => {
  const { yard, old, cordoned } = await ward();

  await yard.emit(sample('spot-interruption-warning', { 'instance-id': old[0] }));
  await yard.advance(MINUTE);
  expect(cordoned()).toEqual([old[0]]);
  await yard.advance(15 * MINUTE);

  expect(cordoned()).toEqual([]);
});

test('a group without the hook is told so by its plan, which changes nothing, and gets it with its next run', async () => {
  const { yard, request, asgs } = await ward();
  const { AutoScalingGroupName } = asgs()[0];
  await yard
    .client(AutoScalingClient)
    .send(new DeleteLifecycleHookCommand({ AutoScalingGroupName, LifecycleHookName: 'nodeyard-drain' }));

  const plan = await yard.plan(request);
  expect([actions(plan), codes(plan)]).toEqual([[], ['NoDrainHook']]);
  await yard.scale('workers', 3);

  expect(codes(await yard.plan(request))).toEqual([]);
});

test('a member role from before the hook still makes groups, and says what it lacks', async () => {
  const { yard, request } = await ward();
  yard.aws.intercept((call, proceed) =>
    /Lifecycle|InstanceStatus/.test(call.operation)
      ? Promise.reject(accessDenied(call.service, 'Not allowed.'))
      : proceed(),
  );

  const status = await yard.apply({ ...request, name: 'later' });
  await yard.advance(70 * MINUTE);

  expect(status).toMatchObject({
    state: 'Ready',
    problems: [{ message: expect.stringContaining('member-account.yml') }],
  });
  expect(yard.logs.filter(({ level, message }) => level === 'ERROR' && message.includes('sweep'))).toEqual([]);
  expect((await yard.api.doctor({ region: 'us-east-1' })).checks).toContainEqual(
    expect.objectContaining({ check: 'status-checks', result: 'warning' }),
  );
});

test.each([false, true])('a healer that is stopped is replaced, silently: %s', async (silently) => {
  const { yard, cluster, befall, healers, cordoned } = await ward({ nodeRepair: true });
  befall('accelerator-fault');
  await yard.until(() => cluster.evicted().length > 0);

  yard.stopExecution(healers()[0], { silently });
  await yard.advance((silently ? 11 : 6) * MINUTE);

  expect([cordoned(), (await yard.status('workers')).repairs.length]).toEqual([[], 1]);
});

test('thirty warnings in one instant are all met within five seconds', async () => {
  const { yard, cluster, befall } = await ward({ size: { min: 30 } }, { schedules: [] });

  befall('spot-interruption', { nodes: 30 });
  await yard.advance(5);

  expect(cluster.evicted()).toHaveLength(30);
});

test('a group is released only once its drains are over, and without the hook', async () => {
  const { yard, befall, asgs } = await ward();
  const [asg] = asgs();
  const release = () => yard.follow(yard.api.releaseGroup(yard.idOf('workers')));
  befall('scale-in');
  await yard.advance(5);
  await expect(release()).rejects.toThrow('a drain');
  await yard.advance(5 * MINUTE);

  expect([(await release()).state, asg.hooks]).toEqual(['Released', {}]);
});

test.each([
  [14 * 24, true],
  [20, false],
])('a retirement in %i hours waits for the window: %s', async (hours, waits) => {
  const update = { window: { start: '12:00', duration: '2h' } };
  const { yard, befall, instanceIds } = await ward({ update }, { startsAt: Date.parse('2027-01-04T11:20:00Z') });

  const [retiring] = befall('retirement', { noticeSeconds: hours * 3600 });
  await yard.advance(30 * MINUTE);
  expect(instanceIds().includes(retiring)).toBe(waits);
  await yard.advance(20 * MINUTE);

  expect(instanceIds().includes(retiring)).toBe(false);
});

test('a healer whose history is full hands its drain to a new execution', async () => {
  const { yard, befall, cluster } = await ward();
  befall('scale-in');
  await yard.advance(2);
  const healers = () => yard.executions.filter(({ stateMachine }) => stateMachine === 'heal');
  const before = healers().length;

  await yard.invoke('heal', { ...JSON.parse(healers().at(-1).input), polls: 1000 });
  await yard.advance(5 * MINUTE);

  expect(healers().slice(before)).toMatchObject([{ status: 'SUCCEEDED' }]);
  expect([cluster.evicted().length > 0, cluster.killed()]).toEqual([true, []]);
});
