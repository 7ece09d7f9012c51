import { AutoScalingClient, DeleteAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import { EC2Client, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { DeleteNodegroupCommand, EKSClient } from '@aws-sdk/client-eks';
import { describe, expect, test } from 'vitest';
import { seededDice } from '../capacity/dice.ts';
import { cr, gpuGroup, holding, reservation } from '../capacity/reserved.ts';
import { group } from '../support/yard.ts';
import { scene, TYPES } from './support/scene.ts';

const held = { workloads: [{ name: 'db', replicas: 4, onePerNode: true, budget: { maxUnavailable: 0 } }] };

describe.each(TYPES)('the status of a %s group', (type) => {
  const request = group({ type, size: { min: 0, desired: 4, max: 12 } });
  async function running(options = {}) {
    const set = await scene({ schedules: [], ...options });
    await set.yard.apply(request);
    await set.yard.advance(200);
    return set;
  }

  test('follows what others do to its size', async () => {
    const { yard, autoscale } = await running();

    await autoscale(10);
    await yard.advance(20);
    expect(await yard.live('workers')).toMatchObject({
      state: 'Updating',
      settled: true,
      nodes: { ready: 4, desired: 10 },
    });
    await yard.advance(200);
    expect(await yard.live('workers')).toMatchObject({ state: 'Ready', nodes: { ready: 10, desired: 10 } });
    await autoscale(0);
    await yard.advance(200);
    expect(await yard.live('workers')).toMatchObject({ nodes: { ready: 0, desired: 0 }, instances: [] });
  });

  test('says that it was deleted', async () => {
    const { yard, asgs } = await running();
    const { AutoScalingGroupName } = asgs()[0];
    await (type === 'managed'
      ? yard.client(EKSClient).send(new DeleteNodegroupCommand({ clusterName: 'ml', nodegroupName: 'workers' }))
      : yard
          .client(AutoScalingClient)
          .send(new DeleteAutoScalingGroupCommand({ AutoScalingGroupName, ForceDelete: true })));
    await yard.advance(600);

    expect(await yard.live('workers')).toMatchObject({
      state: 'Degraded',
      cause: { code: 'UnitMissing' },
      nodes: { ready: 0 },
    });
  });

  test('is Degraded while a node is not Ready, and names it, in the sweep too', async () => {
    const { yard, cluster, instanceIds } = await running();
    const [sick] = instanceIds();
    cluster.silence(sick);
    await yard.advance(3700);
    await yard.invoke('sweeper');

    const degraded = {
      state: 'Degraded',
      nodes: { ready: 3, desired: 4 },
      cause: { message: expect.stringContaining(sick) },
    };
    expect(await yard.live('workers')).toMatchObject(degraded);
    expect(await yard.api.allGroups({ state: 'Degraded' })).toMatchObject([degraded]);
  });

  test('is unknown while the cluster or the account cannot be asked', async () => {
    const { yard, cluster } = await running();
    cluster.set({ reachable: false });
    expect(await yard.live('workers')).toMatchObject({
      state: 'Unverified',
      evidence: 'ec2-only',
      cause: { code: 'ClusterUnreachable' },
    });

    cluster.set({ reachable: true });
    yard.aws.addWorld({
      faults: [{ operation: 'ec2:DescribeInstances', error: 'UnauthorizedOperation', forSeconds: 60 }],
    });
    expect(await yard.live('workers')).toMatchObject({ state: 'Unverified', cause: { class: 'Denied' } });
  });

  test('has the image that the nodes run after an upgrade was blocked', async () => {
    const { yard, cluster } = await running();
    const old = (await yard.status('workers')).image.id;
    cluster.set(held);
    yard.aws.addWorld({ publishImages: true });
    const { image } = await yard.upgrade('workers');

    expect(image.id).not.toBe(old);
    expect((await yard.live('workers')).images[0]).toMatchObject({ id: old, nodes: 4 });
    for (const live of [true, false]) expect(await yard.api.allGroups({ image: old, live })).toHaveLength(1);
  });

  test('counts no node as replaced whose successor has not joined', async () => {
    const { yard, instanceIds } = await running();
    const before = instanceIds();
    await yard.submit({ ...request, userData: { before: ['echo two'] } });
    await yard.until(() => instanceIds().length > 4);
    await yard.client(EC2Client).send(new TerminateInstancesCommand({ InstanceIds: before.slice(0, 2) }));
    await yard.advance(25);

    for (const { roll } of [await yard.live('workers'), await yard.status('workers')])
      expect(roll).toEqual({ replaced: 0, total: 4 });
  });

  test('counts a roll', async () => {
    const { yard, instanceIds } = await running();
    const before = instanceIds();
    await yard.submit({ ...request, userData: { before: ['echo two'] } });
    while (instanceIds().filter((id) => before.includes(id)).length > 3) await yard.advance(5);

    expect((await yard.live('workers')).roll).toEqual({ replaced: 1, total: 4 });
    await yard.settle();
    expect((await yard.live('workers')).roll).toBeUndefined();
  });

  test.each([1, 2, 3, 4, 5, 6])(
    "equals the simulator's state whatever others do, and apply does what plan showed (seed %i)",
    async (seed) => {
      const dice = seededDice(seed * 7919);
      const { yard, cluster, autoscale, instanceIds, instances, sizeOf, recordWrites } = await running();
      const mishaps = [
        () => autoscale(1 + dice.below(6)),
        () => yard.client(EC2Client).send(new TerminateInstancesCommand({ InstanceIds: [dice.pick(instanceIds())] })),
        () => yard.aws.addWorld({ publishImages: true }),
      ];
      for (let round = 0; round < 3; round++) {
        await dice.pick(mishaps)();
        await yard.advance(dice.pick([15, 60, 300]));
        const live = await yard.live('workers');
        const ready = cluster.nodes().filter((node) => node.ready && instanceIds().includes(node.instanceId));
        expect(live.nodes).toEqual({ ready: ready.length, desired: sizeOf().desired });
        expect(live.state === 'Ready').toBe(ready.length >= sizeOf().desired);
        expect(
          live.instances
            .filter(({ state }) => state !== 'Terminating')
            .map(({ instanceId, image }) => [instanceId, image])
            .sort(),
        ).toEqual(
          instances()
            .map(({ InstanceId, ImageId }) => [InstanceId, ImageId])
            .sort(),
        );
        await yard.advance(300);
      }

      const next = {
        ...request,
        ...dice.pick([
          {},
          { size: { min: 0, desired: 1, max: 12 } },
          { userData: { before: ['echo two'] } },
          { tags: { a: 'b' } },
        ]),
      };
      const [{ changes }, before, writes] = [await yard.plan(next), instanceIds(), recordWrites()];
      expect((await yard.apply(next, { consent: true })).state).toBe('Ready');

      const going = changes.flatMap(({ nodes = [] }) => nodes.map(({ instanceId }) => instanceId));
      expect(before.filter((id) => !instanceIds().includes(id))).toEqual(going.sort());
      const shows = (kind) => changes.some((change) => change.kind === kind && change.action !== 'none');
      expect(writes.some((write) => write.includes('LaunchTemplateVersion'))).toBe(
        changes.some(
          ({ kind, fields = [] }) =>
            kind === 'launch-template' && fields.some(({ path }) => /^(NodeHash|Tags\.instance)/.test(path)),
        ),
      );
      expect(writes.some((write) => write.startsWith('iam:'))).toBe(shows('node-role'));
      expect((await yard.plan(next)).changes.filter(({ action }) => action !== 'none')).toEqual([]);
    },
  );
});

test('status shows the reservation and its end', async () => {
  const { yard } = await scene({ world: holding(reservation(1, 2, { EndDate: '2099-01-01T00:00:00Z' })) });
  await yard.apply(gpuGroup(2, { reservation: cr(1) }));

  expect((await yard.live('workers')).reservation).toEqual({ ids: [cr(1)], endsAt: '2099-01-01T00:00:00.000Z' });
});
