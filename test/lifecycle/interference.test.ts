import {
  AutoScalingClient,
  CreateAutoScalingGroupCommand,
  EnterStandbyCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import { EC2Client, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { scene, TYPES, tagsOf } from './support/scene.ts';

const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const size = { min: 0, desired: 4, max: 30 };
const CHANGE = { userData: { before: ['echo two'] } };

const interrupt = (yard, InstanceIds) => yard.client(EC2Client).send(new TerminateInstancesCommand({ InstanceIds }));

test('scaling a per-zone group up takes no node from the zone that the autoscaler has filled', async () => {
  const { yard, autoscale, instanceIds } = await scene();
  await yard.apply(group({ type: 'self-managed', layout: 'per-zone', zones: ZONES, size: { ...size, desired: 3 } }));
  await autoscale(8);
  await yard.advance(300);
  const before = instanceIds();

  expect((await yard.scale('workers', 11)).nodes).toEqual({ ready: 11, desired: 11 });
  expect(instanceIds()).toEqual(expect.arrayContaining(before));
});

test('the zones that stay take over the size of one that is dropped', async () => {
  const { yard, watchReady } = await scene();
  const request = group({ type: 'self-managed', layout: 'per-zone', zones: ZONES, size: { ...size, desired: 6 } });
  await yard.apply(request);
  const ready = watchReady();
  const fewer = { ...request, zones: ZONES.slice(0, 2) };

  await yard.submit(fewer, { consent: true });
  await yard.advance(20);

  expect((await yard.apply({ ...fewer, tags: { again: 'yes' } })).nodes).toEqual({ ready: 6, desired: 6 });
  expect(ready.lowest).toBe(6);
});

test('a replacement grows with the group that it replaces, which the autoscaler then loses sight of', async () => {
  const { yard, cluster, autoscale, asgs, instanceIds } = await scene();
  await yard.apply(group({ size }));
  cluster.addPod({ name: 'slow', on: instanceIds()[0], graceSeconds: 600 });
  await yard.submit(group({ size, instanceTypes: ['m7i.large'] }), { consent: true });
  await yard.advance(45);

  await autoscale(7);
  await yard.until(() => cluster.evicted().length > 0);
  await yard.advance(10);
  expect(asgs().map((asg) => tagsOf(asg)['k8s.io/cluster-autoscaler/enabled'])).toEqual([undefined, 'true']);
  await yard.settle();

  expect((await yard.status('workers')).nodes).toEqual({ ready: 7, desired: 7 });
});

test.each(TYPES)('the old nodes stay while the %s ones that replace them are lost', async (type) => {
  const { yard, cluster, instanceIds, watchReady } = await scene();
  const request = group({ type, size, zones: [ZONES[0]] });
  await yard.apply(request);
  const old = instanceIds();
  for (const on of old) cluster.addPod({ name: on, on, graceSeconds: 20 });
  await yard.submit({ ...request, zones: [ZONES[1]] }, { consent: true });
  await yard.until(() => cluster.evicted().length > 0);
  const ready = watchReady();

  yard.aws.addWorld({ shortages: [{ forSeconds: 900 }] });
  await interrupt(
    yard,
    instanceIds().filter((id) => !old.includes(id)),
  );
  await yard.settle();

  expect(ready.lowest).toBeGreaterThanOrEqual(3);
  expect(await yard.status('workers')).toMatchObject({ state: 'Ready', nodes: { ready: 4 } });
});

test('old nodes that lack the devices of the new plan are rolled at the usual pace', async () => {
  const { yard, cluster, watchReady } = await scene();
  const request = group({ type: 'self-managed', instanceTypes: ['c6in.32xlarge'], zones: [ZONES[0]], size });
  await yard.apply(request);
  cluster.set({ devicePlugins: ['efa'] });
  const ready = watchReady();

  expect((await yard.apply({ ...request, efa: true, requireDevices: true }, { consent: true })).state).toBe('Ready');
  expect(ready.lowest).toBe(4);
});

test('what the autoscaler adds late in a long roll stays', async () => {
  const { yard, cluster, autoscale, sizeOf, instanceIds } = await scene();
  const request = group({ type: 'self-managed', size, update: { strategy: 'when-empty', maxSurge: 3 } });
  await yard.apply(request);
  cluster.addPod({ name: 'training', on: instanceIds()[0], runSeconds: 3600 });
  await yard.submit({ ...request, ...CHANGE });
  await yard.advance(1200);

  await autoscale(sizeOf().desired + 2);
  await yard.settle();

  expect(sizeOf().desired).toBe(6);
});

test('instances that keep ending before they join do not keep a run waiting for ever', async () => {
  const { yard, instanceIds } = await scene();
  await yard.submit(group({ type: 'self-managed' }));

  for (let round = 0; round < 120 && !(await yard.status('workers')).cause; round++) {
    await yard.advance(20);
    if (instanceIds().length > 0) await interrupt(yard, instanceIds());
  }

  expect((await yard.status('workers')).cause?.code).toBe('InstancesKeepEnding');
});

test('an annotation that leaves the request shows in the plan, and leaves the nodes', async () => {
  const { yard, cluster } = await scene();
  await yard.apply(group({ annotations: { 'example.com/owner': 'research', 'example.com/tier': 'gold' } }));
  const changed = group({ annotations: { 'example.com/tier': 'silver' } });

  const fields = (await yard.plan(changed)).changes.flatMap(({ fields = [] }) => fields);
  await yard.apply(changed);

  expect(fields).toMatchObject([{ live: 'gold', wanted: 'silver' }, { live: 'research' }]);
  const ours = ({ annotations }) => Object.entries(annotations).filter(([key]) => key.startsWith('example.com'));
  expect(cluster.nodes().flatMap(ours)).toEqual(Array(2).fill(['example.com/tier', 'silver']));
});

test("groups that share a user's role and are deleted together leave no access entry", async () => {
  const { yard, region } = await scene();
  const role = 'arn:aws:iam::111122223333:role/shared-nodes';
  const names = ['one', 'two'];
  for (const name of names) await yard.apply(group({ name, type: 'self-managed', iam: { role }, size: { min: 0 } }));

  await Promise.all(names.map((name) => yard.api.deleteGroup(yard.idOf(name))));
  await yard.settle();

  expect(Object.values(region().clusters.ml.accessEntries).map(({ principalArn }) => principalArn)).not.toContain(role);
});

test('instances that an ASG keeps above its desired size outlive a change of tags, and go for a scale', async () => {
  const { yard, autoscale, instanceIds } = await scene();
  const request = group({ type: 'self-managed', size, autoScalingGroup: { scaleInProtection: true } });
  await yard.apply(request);
  const before = instanceIds();
  await autoscale(2);

  expect((await yard.apply({ ...request, tags: { team: 'research' } })).state).toBe('Ready');
  expect(instanceIds()).toEqual(before);

  await yard.scale('workers', 2);
  expect(instanceIds()).toHaveLength(2);
});

test('force ends a pod that outlasts the drain time-out', async () => {
  const { yard, cluster, instanceIds } = await scene();
  await yard.apply(group({ update: { drainTimeout: '2m' } }));
  cluster.addPod({ name: 'slow', on: instanceIds()[0], graceSeconds: 7200 });

  expect((await yard.delete('workers')).cause.code).toBe('DrainBlocked');
  expect((await yard.delete('workers', { force: true })).state).toBe('Deleted');
});

test('a node that is put into Standby while it drains is not left cordoned', async () => {
  const { yard, cluster, instanceIds, asgs } = await scene();
  await yard.apply(group({ type: 'self-managed' }));
  const [id] = instanceIds();
  cluster.addPod({ name: 'slow', on: id, graceSeconds: 600 });
  const isCordoned = () => cluster.nodes().find(({ instanceId }) => instanceId === id).cordoned;
  await yard.api.rebootNode(yard.idOf('workers'), id);
  await yard.until(isCordoned);

  const aside = {
    AutoScalingGroupName: asgs()[0].AutoScalingGroupName,
    InstanceIds: [id],
    ShouldDecrementDesiredCapacity: true,
  };
  await yard.client(AutoScalingClient).send(new EnterStandbyCommand(aside));
  await yard.settle();

  expect(isCordoned()).toBe(false);
});

test("a scale counts over a move of others' that came just before it, and just after the pipeline's own", async () => {
  const { yard, autoscale, sizeOf } = await scene();
  await yard.apply(group({ type: 'self-managed' }));
  await yard.api.scaleGroup(yard.idOf('workers'), 4);
  await yard.advance(5);
  await autoscale(3);

  await yard.scale('workers', 4);

  expect(sizeOf().desired).toBe(4);
});

test("a roll keeps the template version that another's ASG launches from", async () => {
  const { yard, asgs, region } = await scene();
  const saying = (word) => group({ type: 'self-managed', size: { min: 1 }, userData: { before: [`echo ${word}`] } });
  for (const word of ['one', 'two']) await yard.apply(saying(word));
  const [{ LaunchTemplate, VPCZoneIdentifier }] = asgs();
  const { LaunchTemplateId, Version } = LaunchTemplate;
  const theirs = { AutoScalingGroupName: 'theirs', LaunchTemplate: { LaunchTemplateId, Version }, VPCZoneIdentifier };
  await yard.client(AutoScalingClient).send(new CreateAutoScalingGroupCommand({ ...theirs, MinSize: 0, MaxSize: 1 }));

  await yard.apply(saying('three'));

  expect(Object.keys(region().launchTemplates[LaunchTemplateId].versions)).toEqual(['1', '2', '3']);
});

test.each(TYPES.flatMap((type) => [0, 1].map((index) => [type, index])))(
  'a %s group is not shrunk twice when reads do not show yet that its node %i was scaled in',
  async (type, index) => {
    const { yard, instanceIds } = await scene({ world: { staleReadSeconds: 8 } });
    await yard.apply(group({ type, size: { ...size, desired: 2 } }));
    await yard.advance(180);
    const [InstanceId, staying] = index === 0 ? instanceIds() : instanceIds().toReversed();
    await yard
      .client(AutoScalingClient)
      .send(new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: true }));

    expect((await yard.scale('workers', 1)).state).toBe('Ready');
    await yard.advance(300);
    expect(instanceIds()).toEqual([staying]);
  },
);

test.each(TYPES.flatMap((type) => [1, 3, 6].map((seconds) => [type, seconds])))(
  'a %s group gets its maximum back %i s after a change that reads do not show yet',
  async (type, seconds) => {
    const { yard, asgs } = await scene({ world: { staleReadSeconds: 8, timings: { configUpdate: 2 } } });
    await yard.apply(group({ type, size }));
    await yard.advance(180);
    await yard.submit(group({ type, size: { ...size, max: 40 } }));
    await yard.advance(seconds);

    expect((await yard.apply(group({ type, size }))).state).toBe('Ready');
    await yard.advance(60);
    expect(asgs().map(({ MaxSize }) => MaxSize)).toEqual([size.max]);
  },
);
