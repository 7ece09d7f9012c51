import {
  AutoScalingClient,
  CompleteLifecycleActionCommand,
  PutLifecycleHookCommand,
  RecordLifecycleActionHeartbeatCommand,
} from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { scene } from '../lifecycle/support/scene.ts';
import { group } from '../support/yard.ts';

// What AWS does by itself: no sweep runs, and no event reaches the pipeline.

async function unattended(fields = {}) {
  const seen = await scene({ schedules: [], world: { forwardsEvents: false } });
  await seen.yard.apply(group({ size: { min: 1, desired: 2, max: 4 }, ...fields }));
  for (const on of seen.instanceIds()) seen.cluster.addPod({ name: `pod-${on}`, on });
  const befall = (kind, more = {}) => seen.yard.aws.addWorld({ incidents: [{ group: 'workers', kind, ...more }] });
  return { ...seen, befall, old: seen.instanceIds() };
}

test("an incident's clock starts when its group has nodes, and it happens once however often it is stated", async () => {
  const world = { incidents: [{ group: 'workers', kind: 'not-ready', afterSeconds: 100 }] };
  const { yard, cluster } = await scene({ schedules: [], world });
  await yard.advance(1000);
  await yard.apply(group());
  yard.aws.addWorld(world);

  await yard.advance(60);
  expect(cluster.readyCount()).toBe(2);
  await yard.advance(600);
  expect(cluster.readyCount()).toBe(1);
});

test('a world that names no kind of incident is refused', async () => {
  const { yard } = await scene();
  expect(() => yard.aws.addWorld({ incidents: [{ group: 'workers', kind: 'flood' }] })).toThrow(
    /world\.incidents\[0\]\.kind.*spot-interruption/,
  );
});

test.each([
  ['managed', 0],
  ['self-managed', 1],
])('Spot takes a %s node after two minutes, and kills %i pods', async (type, killed) => {
  const { yard, cluster, befall, old, instanceIds } = await unattended({ type });

  befall('spot-interruption');
  await yard.advance(400);

  expect(cluster.killed()).toHaveLength(killed);
  expect(instanceIds().filter((id) => old.includes(id))).toHaveLength(1);
  expect(cluster.readyCount()).toBe(2);
});

test('a hook holds an instance for as long as it has heartbeats, and takes none afterwards', async () => {
  const { yard, befall, asgs, instanceIds } = await unattended({ type: 'self-managed' });
  const client = yard.client(AutoScalingClient);
  const [asg] = asgs();
  const hook = { AutoScalingGroupName: asg.AutoScalingGroupName, LifecycleHookName: 'own' };
  const LifecycleTransition = 'autoscaling:EC2_INSTANCE_TERMINATING';
  await client.send(new PutLifecycleHookCommand({ ...hook, LifecycleTransition, HeartbeatTimeout: 300 }));

  befall('scale-in');
  await yard.advance(200);
  const action = { ...hook, InstanceId: Object.values(asg.members).find(({ held }) => held).instanceId };
  await client.send(new RecordLifecycleActionHeartbeatCommand(action));
  await yard.advance(299);
  expect(instanceIds()).toHaveLength(2);
  await yard.advance(2);
  expect(instanceIds()).toHaveLength(1);

  const complete = new CompleteLifecycleActionCommand({ ...action, LifecycleActionResult: 'CONTINUE' });
  await expect(client.send(complete)).rejects.toThrow('No active Lifecycle Action');
});

test("EKS's own repair waits ten minutes on a GPU fault, and reboots without a drain", async () => {
  const { yard, cluster, befall, instances } = await unattended({ nodeRepair: { maxUnhealthy: 1 } });

  befall('accelerator-fault');
  await yard.advance(599);
  expect(instances().filter(({ fault }) => fault)).toHaveLength(1);
  await yard.advance(2);

  expect(instances().filter(({ fault }) => fault)).toEqual([]);
  expect(cluster.killed()).toHaveLength(1);
});
