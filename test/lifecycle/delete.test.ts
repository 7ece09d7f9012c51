import {
  AuthorizeSecurityGroupIngressCommand,
  EC2Client,
  RevokeSecurityGroupIngressCommand,
} from '@aws-sdk/client-ec2';
import { describe, expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { scene, TYPES, tagsOf } from './support/scene.ts';

const EFA = { instanceTypes: ['c6in.32xlarge'], efa: true };

describe.each(TYPES)('deleting a %s group', (type) => {
  test('drains it in batches', async () => {
    const { yard, cluster, instanceIds } = await scene();
    await yard.apply(group({ type, size: { min: 6 }, update: { maxUnavailable: 2 } }));
    for (const on of instanceIds()) cluster.addPod({ name: `pod-${on}`, on, graceSeconds: 60 });

    await yard.api.deleteGroup(yard.idOf('workers'));
    await yard.advance(30);
    expect(cluster.evicted()).toHaveLength(2);
    await yard.settle();

    expect(cluster.evicted()).toHaveLength(6);
    expect(cluster.killed()).toEqual([]);
    expect((await yard.delete('workers')).state).toBe('Deleted');
  });

  test('stops at a disruption budget, names the pod, and passes it only by force', async () => {
    const { yard, cluster, instanceIds } = await scene();
    await yard.apply(group({ type }));
    const [, pinned] = instanceIds();
    cluster.addPod({ name: 'database', on: pinned, pinned: true });

    const { state, cause } = await yard.delete('workers');
    expect([state, cause.code]).toEqual(['Degraded', 'DrainBlocked']);
    expect(cause.message).toContain('default/database');
    expect(cluster.nodes().find(({ instanceId }) => instanceId === pinned)).toMatchObject({
      ready: true,
      cordoned: false,
    });

    expect((await yard.delete('workers', { force: true })).state).toBe('Deleted');
  });

  test('needs force while the cluster cannot be asked', async () => {
    const { yard, cluster, instanceIds } = await scene();
    await yard.apply(group({ type }));
    cluster.set({ reachable: false });

    expect((await yard.delete('workers')).state).toBe('Degraded');
    expect(instanceIds()).toHaveLength(2);
    expect((await yard.delete('workers', { force: true })).state).toBe('Deleted');
  });

  test.each([0, 1, 20, 70])('%i s into its creation leaves nothing', async (seconds) => {
    const { yard } = await scene({ world: { staleReadSeconds: 5 } });
    await yard.submit(group({ type, ...EFA }));
    await yard.advance(seconds);

    expect((await yard.delete('workers')).state).toBe('Deleted');

    await yard.advance(60);
    expect(yard.aws.leftovers()).toEqual([]);
    expect((await yard.api.timeline(yard.idOf('workers'))).map(({ outcome }) => outcome).sort()).toEqual([
      'Deleted',
      'Superseded',
    ]);
  });
});

test('a protected group is not deleted, even by force', async () => {
  const { yard } = await scene();
  await yard.apply(group({ deletionProtection: true }));

  await expect(yard.delete('workers', { force: true })).rejects.toMatchObject({
    problems: [{ code: 'DeletionProtected' }],
  });

  await yard.apply(group());
  expect((await yard.delete('workers')).state).toBe('Deleted');
});

test('lingering interfaces are waited out, and a rule of another group is named', async () => {
  const { yard, region } = await scene({ world: { timings: { interfaceLinger: 600 } } });
  await yard.apply(group({ type: 'self-managed', ...EFA }));
  const groups = Object.values(region().securityGroups);
  const ours = groups.find((one) => tagsOf(one)['nodeyard:group']).GroupId;
  const { GroupId } = groups.find((one) => one.GroupId !== ours);
  const rule = { GroupId, IpPermissions: [{ IpProtocol: '-1', UserIdGroupPairs: [{ GroupId: ours }] }] };
  await yard.client(EC2Client).send(new AuthorizeSecurityGroupIngressCommand(rule));

  expect((await yard.delete('workers')).cause).toMatchObject({
    code: 'StillInUse',
    message: expect.stringContaining(GroupId),
  });

  await yard.client(EC2Client).send(new RevokeSecurityGroupIngressCommand(rule));
  expect((await yard.delete('workers')).state).toBe('Deleted');
  expect(yard.aws.leftovers()).toEqual([]);
});

test.each([
  ['self-managed', 'self-managed'],
  ['managed', 'self-managed'],
  ['self-managed', 'managed'],
])('the role of a %s group stays for a %s one that borrows it, and goes with that', async (lender, borrower) => {
  const { yard, cluster, region } = await scene();
  await yard.apply(group({ type: lender }));
  const role = Object.values(yard.aws.contextOf().account.roles).find((one) => tagsOf(one)['nodeyard:group']).Arn;
  await yard.apply(group({ name: 'borrower', type: borrower, iam: { role } }));

  await yard.delete('workers');
  expect((await yard.scale('borrower', 3)).state).toBe('Ready');
  expect(cluster.readyCount()).toBe(3);

  await yard.delete('borrower');
  await yard.advance(60);
  expect(yard.aws.leftovers()).toEqual([]);
  expect(Object.values(region().clusters.ml.accessEntries).map(({ principalArn }) => principalArn)).not.toContain(role);
});

test('a deleted group can be applied again under the same names', async () => {
  const { yard } = await scene();
  const request = group({ type: 'self-managed', ...EFA });
  await yard.apply(request);
  await yard.delete('workers');

  expect(await yard.apply(request)).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
});

test('a group whose cluster was made again under the same name is deleted without force', async () => {
  const { yard, cluster } = await scene();
  await yard.apply(group({ type: 'self-managed' }));
  cluster.set({ reachable: false });
  yard.aws.addWorld({
    Clusters: [{ name: 'ml', endpoint: 'https://0123456789ABCDEF.gr7.us-east-1.eks.amazonaws.com' }],
  });

  expect((await yard.delete('workers')).state).toBe('Deleted');
});

test('a delete that overtakes a roll and is given up gives the surge back', async () => {
  const { yard, cluster, instanceIds, sizeOf } = await scene();
  const request = group({ type: 'self-managed', size: { min: 1, max: 4 }, update: { drainTimeout: 60 } });
  await yard.apply(request);
  cluster.addPod({ name: 'database', on: instanceIds()[0], pinned: true });
  yard.aws.addWorld({ shortages: [{ forSeconds: 600 }] });
  await yard.submit({ ...request, userData: { before: ['echo two'] } });
  await yard.until(() => sizeOf().desired === 2);

  expect((await yard.delete('workers')).cause.code).toBe('DrainBlocked');

  expect(sizeOf()).toEqual({ min: 1, desired: 1, max: 4 });
});

test.each(TYPES)('a request that overtakes the delete of a %s group shrinks it evenly, with consent', async (type) => {
  const { yard, cluster, instanceIds, asgs } = await scene();
  const zones = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
  const request = group({ type, layout: 'per-zone', zones, size: { min: 0, desired: 6, max: 12 } });
  await yard.apply(request);
  await yard.scale('workers', 9);
  for (const on of instanceIds()) cluster.addPod({ name: on, on, graceSeconds: 60 });
  await yard.api.deleteGroup(yard.idOf('workers'));
  await yard.until(() => instanceIds().length === 8);
  await yard.advance(5);

  await expect(yard.submit(request)).rejects.toMatchObject({ reason: 'needs-consent' });
  expect((await yard.apply(request, { consent: true })).state).toBe('Ready');
  expect(asgs().map(({ DesiredCapacity }) => DesiredCapacity)).toEqual([2, 2, 2]);
});
