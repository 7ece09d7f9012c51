import { AutoScalingClient, UpdateAutoScalingGroupCommand } from '@aws-sdk/client-auto-scaling';
import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
import { CreatePlacementGroupCommand, EC2Client } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { ownershipTags } from '../../shared/spec/ownership.ts';
import { tagList } from '../../shared/spec/tags.ts';
import { dueGroups } from '../../shared/store/groups.ts';
import { group } from '../support/yard.ts';
import { scene, TYPES, tagsOf } from './support/scene.ts';

const HOUR = 3600;
const orphansIn = ({ logs }) => [...new Set(logs.flatMap(({ orphan }) => orphan?.name ?? []))];

test.each(TYPES)('a sweep finds nothing wrong with a healthy %s group', async (type) => {
  const { yard } = await scene();
  await yard.apply(group({ type, instanceTypes: ['c6in.32xlarge'], efa: true }));

  await yard.advance(2 * HOUR);

  expect((await yard.status('workers')).problems.filter(({ code }) => code === 'Drift')).toEqual([]);
  expect(orphansIn(yard)).toEqual([]);
  expect(yard.logs.filter(({ level, message }) => level === 'ERROR' && message.includes('sweep'))).toEqual([]);
});

test('a sweep reports drift and resources that no group claims, and changes neither', async () => {
  const { yard, asgs, sizeOf, recordWrites } = await scene();
  await yard.apply(group({ type: 'self-managed' }));
  const { AutoScalingGroupName } = asgs()[0];
  await yard.client(AutoScalingClient).send(new UpdateAutoScalingGroupCommand({ AutoScalingGroupName, MaxSize: 9 }));
  const Tags = tagList(ownershipTags({ installation: yard.host.settings.installation, groupId: yard.idOf('gone') }));
  const stray = {
    GroupName: 'stray',
    Strategy: 'cluster',
    TagSpecifications: [{ ResourceType: 'placement-group', Tags }],
  };
  await yard.client(EC2Client).send(new CreatePlacementGroupCommand(stray));
  const writes = recordWrites();

  await yard.advance(2 * HOUR);

  expect((await yard.status('workers')).problems).toContainEqual(
    expect.objectContaining({ code: 'Drift', message: expect.stringContaining('size.max') }),
  );
  expect(orphansIn(yard)).toEqual(['stray']);
  expect(sizeOf().max).toBe(9);
  expect(writes.filter((write) => !write.startsWith('dynamodb'))).toEqual([]);
});

test('nodes that the autoscaler adds get their annotations at the next sweep', async () => {
  const { yard, cluster, autoscale } = await scene();
  await yard.apply(group({ annotations: { 'example.com/owner': 'research' } }));
  const owners = () => cluster.nodes().map(({ annotations }) => annotations['example.com/owner']);
  expect(owners()).toEqual(['research', 'research']);

  await autoscale(3);
  await yard.advance(600);

  expect(owners()).toEqual(['research', 'research', 'research']);
});

test.each(TYPES)('an instance that launches as the tags of a %s group change gets them too', async (type) => {
  const { yard, autoscale, instances } = await scene();
  const request = group({ type, size: { min: 0, max: 4, desired: 2 } });
  await yard.apply({ ...request, tags: { tier: 'gold', team: 'research' } });
  await yard.advance(600);
  yard.aws.addWorld({ staleReadSeconds: 100 });
  await autoscale(3);
  await yard.until(() => instances().length === 3);
  const tagged = () => instances().map((instance) => [tagsOf(instance).tier, tagsOf(instance).team]);

  await yard.apply({ ...request, tags: { tier: 'silver' } });
  expect(tagged()).toContainEqual(['gold', 'research']);
  await yard.advance(8 * 60);

  expect(tagged()).toEqual(Array(3).fill(['silver', undefined]));
  expect(await dueGroups(yard.host)).toEqual([]);
});

test('an Unverified group becomes Ready once its cluster answers', async () => {
  const { yard, cluster } = await scene();
  cluster.set({ reachable: false });
  await yard.apply(group({ type: 'self-managed' }));

  cluster.set({ reachable: true });
  await yard.advance(2 * HOUR);

  expect(await yard.status('workers')).toMatchObject({ state: 'Ready', evidence: 'kubernetes' });
});

test('the plans of a group that runs unchanged for a year do not expire', async () => {
  const { yard } = await scene({ schedules: [] });
  await yard.apply(group());
  await yard.advance(365 * 24 * HOUR);

  await yard.invoke('sweeper');

  const Key = { pk: { S: `group#${yard.idOf('workers')}` }, sk: { S: 'plans' } };
  const { Item } = await yard
    .client(DynamoDBClient)
    .send(new GetItemCommand({ TableName: yard.host.settings.table, Key }));
  expect(Number(Item.expiresAt.N) - Date.now() / 1000).toBeGreaterThan(365 * 24 * HOUR);
});

test('a group that the autoscaler cannot wake does not stay Ready, and recovers by itself', async () => {
  const { yard, autoscale } = await scene();
  await yard.apply(group({ type: 'self-managed', size: { min: 0, max: 4 } }));
  yard.aws.addWorld({ shortages: [{ forSeconds: 3 * HOUR }] });

  await autoscale(2);
  await yard.advance(2.5 * HOUR);
  expect(await yard.status('workers')).toMatchObject({
    state: 'Degraded',
    cause: { class: 'Capacity', code: 'InsufficientCapacity' },
  });

  await yard.advance(2.5 * HOUR);
  expect(await yard.status('workers')).toMatchObject({ state: 'Ready', nodes: { ready: 2, desired: 2 } });
});

test.each([
  ['roll', (yard, request) => yard.submit({ ...request, labels: { v: '2' } })],
  ['delete', (yard) => yard.api.deleteGroup(yard.idOf('workers'))],
])('the cordons of a %s that failed without the cluster are undone once that answers', async (_, begin) => {
  const { yard, cluster, instanceIds } = await scene();
  const request = group({ type: 'self-managed', size: { min: 2, max: 4 } });
  await yard.apply(request);
  for (const on of instanceIds()) cluster.addPod({ name: on, on, pinned: true });
  const isCordoned = () => cluster.nodes().some(({ cordoned }) => cordoned);
  await begin(yard, request);
  await yard.until(isCordoned);
  cluster.set({ reachable: false });
  await yard.advance(HOUR);
  expect(await yard.status('workers')).toMatchObject({ state: 'Degraded', settled: true });
  expect(isCordoned()).toBe(true);
  const running = instanceIds();

  cluster.set({ reachable: true });
  await yard.advance(6 * 60);

  expect(isCordoned()).toBe(false);
  expect(instanceIds()).toEqual(running);
  expect(await dueGroups(yard.host)).toEqual([]);
});
