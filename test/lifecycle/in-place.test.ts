import { AutoScalingClient, CreateOrUpdateTagsCommand, DeleteTagsCommand } from '@aws-sdk/client-auto-scaling';
import { EC2Client, RevokeSecurityGroupEgressCommand } from '@aws-sdk/client-ec2';
import { describe, expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { actions, scene, TYPES, tagsOf, unitChange } from './support/scene.ts';

describe.each(TYPES)('a %s group', (type) => {
  const sized = (size) => group({ type, size });

  test.each([
    ['its maximum rises', { min: 1, desired: 2, max: 10 }, { min: 1, desired: 2, max: 20 }, 7],
    ['its minimum changes and no desired size is written', { min: 2, max: 10 }, { min: 1, max: 10 }, 7],
    ['its minimum rises above it', { min: 1, max: 10 }, { min: 8, max: 10 }, 8],
  ])("keeps the autoscaler's size when %s", async (_, before, after, desired) => {
    const { yard, autoscale, sizeOf } = await scene();
    await yard.apply(sized(before));
    await autoscale(7);

    expect((await yard.apply(sized(after))).state).toBe('Ready');

    expect(sizeOf()).toEqual({ ...after, desired });
  });

  test('shrinks to a lower maximum only with consent, and drains first', async () => {
    const { yard, cluster, sizeOf, instanceIds } = await scene();
    await yard.apply(sized({ min: 1, desired: 4, max: 4 }));
    for (const on of instanceIds()) cluster.addPod({ name: `pod-${on}`, on });
    const smaller = sized({ min: 1, desired: 2, max: 2 });

    expect(unitChange(await yard.plan(smaller))).toMatchObject({ impact: 'in-place', nodesRemoved: 2 });
    await expect(yard.submit(smaller)).rejects.toMatchObject({ reason: 'needs-consent' });
    expect((await yard.apply(smaller, { consent: true })).state).toBe('Ready');

    expect(sizeOf()).toEqual({ min: 1, desired: 2, max: 2 });
    expect(cluster.evicted()).toHaveLength(2);
    expect(cluster.killed()).toEqual([]);
  });

  test('is scaled down by its idle nodes, and a later apply keeps that size', async () => {
    const { yard, cluster, instanceIds, sizeOf } = await scene();
    const request = sized({ min: 0, desired: 4, max: 6 });
    await yard.apply(request);
    const busy = instanceIds()[2];
    cluster.addPod({ name: 'training', on: busy });

    expect(await yard.scale('workers', 1)).toMatchObject({ state: 'Ready', nodes: { ready: 1, desired: 1 } });

    expect(instanceIds()).toEqual([busy]);
    expect((await yard.submit(request)).outcome).toBe('unchanged');
    expect((await yard.scale('workers', 6)).nodes).toEqual({ ready: 6, desired: 6 });
    expect(sizeOf()).toEqual({ min: 0, desired: 6, max: 6 });
    await expect(yard.scale('workers', 7)).rejects.toMatchObject({ problems: [{ code: 'SizeOutOfBounds' }] });
  });

  test("is retagged without a new node, and keeps others' tags", async () => {
    const { yard, instances, instanceIds, asgs, region } = await scene();
    await yard.apply(group({ type, tags: { team: 'a', old: 'x' } }));
    const before = instanceIds();
    const resource = { ResourceId: asgs()[0].AutoScalingGroupName, ResourceType: 'auto-scaling-group' };
    const Tags = [{ ...resource, Key: 'backup', Value: 'daily', PropagateAtLaunch: false }];
    await yard.client(AutoScalingClient).send(new CreateOrUpdateTagsCommand({ Tags }));
    const retagged = group({ type, tags: { team: 'b' } });

    expect(unitChange(await yard.plan(retagged)).impact).toBe('in-place');
    await yard.apply(retagged);

    expect(instanceIds()).toEqual(before);
    const volume = region().volumes[instances()[0].BlockDeviceMappings[0].Ebs.VolumeId];
    for (const tags of [asgs()[0], volume, ...instances()].map(tagsOf))
      expect([tags.team, tags.old]).toEqual(['b', undefined]);
    expect(tagsOf(asgs()[0]).backup).toBe('daily');
    expect(actions(await yard.plan(retagged))).toEqual([]);
  });

  test('shows drift field by field, and is put right by its own request', async () => {
    const { yard, asgs, region } = await scene();
    const request = group({ type, instanceTypes: ['c6in.32xlarge'], efa: true, tags: { team: 'a' } });
    await yard.apply(request);
    const Tags = [{ ResourceId: asgs()[0].AutoScalingGroupName, ResourceType: 'auto-scaling-group', Key: 'team' }];
    await yard.client(AutoScalingClient).send(new DeleteTagsCommand({ Tags }));
    const { GroupId } = Object.values(region().securityGroups).find((one) => tagsOf(one)['nodeyard:group']);
    const IpPermissions = [{ IpProtocol: '-1', UserIdGroupPairs: [{ GroupId }] }];
    await yard.client(EC2Client).send(new RevokeSecurityGroupEgressCommand({ GroupId, IpPermissions }));

    const fields = (await yard.plan(request)).changes.flatMap((change) => change.fields ?? []);
    expect(fields).toMatchObject([{ path: 'Egress' }, { path: expect.stringMatching(/Tags\.team$/), wanted: 'a' }]);

    await yard.apply(request);
    expect(actions(await yard.plan(request))).toEqual([]);
  });
});

test("a managed group's labels and taints change on the nodes that it has", async () => {
  const { yard, nodegroups, instanceIds } = await scene();
  await yard.apply(group({ labels: { a: '1', b: '1' }, taints: ['x=1:NoSchedule', 'y:NoExecute'] }));
  const before = instanceIds();

  await yard.apply(group({ labels: { a: '2' }, taints: ['x=2:NoSchedule'] }));

  expect(nodegroups()[0].labels).toMatchObject({ a: '2' });
  expect(nodegroups()[0].labels.b).toBeUndefined();
  expect(nodegroups()[0].taints).toEqual([{ key: 'x', value: '2', effect: 'NO_SCHEDULE' }]);
  expect(instanceIds()).toEqual(before);
});

test("an ASG's settings and a role's policies come and go", async () => {
  const { yard, asgs, instanceIds } = await scene();
  const plain = group({ type: 'self-managed' });
  const targetGroups = ['arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef'];
  const autoScalingGroup = {
    targetGroups,
    loadBalancers: ['web'],
    metrics: true,
    maxInstanceLifetime: '7d',
    suspendedProcesses: [],
  };
  const rich = {
    ...plain,
    autoScalingGroup,
    iam: { policies: ['arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess'], presets: ['fsx'] },
  };
  await yard.apply(plain);
  const before = instanceIds();

  await yard.apply(rich);
  expect(asgs()[0]).toMatchObject({
    TargetGroupARNs: targetGroups,
    MaxInstanceLifetime: 604_800,
    SuspendedProcesses: [],
  });
  expect(actions(await yard.plan(rich))).toEqual([]);

  await yard.apply(plain);
  expect(asgs()[0]).toMatchObject({ TargetGroupARNs: [], LoadBalancerNames: [], EnabledMetrics: [] });
  expect(JSON.stringify(yard.aws.contextOf().account.roles)).not.toMatch(/AmazonS3ReadOnlyAccess|fsx:/);
  expect(instanceIds()).toEqual(before);
});

test("EKS's word does not cover an annotation, which only the cluster can take", async () => {
  const { yard, cluster } = await scene();
  cluster.set({ reachable: false });

  expect(await yard.apply(group({ annotations: { 'example.com/tier': 'gold' } }))).toMatchObject({
    state: 'Unverified',
    evidence: 'ec2-only',
  });
});
