import { AutoScalingClient, DeleteAutoScalingGroupCommand, DeleteTagsCommand } from '@aws-sdk/client-auto-scaling';
import { DeleteSecurityGroupCommand, EC2Client } from '@aws-sdk/client-ec2';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { settingsChanges } from '../../shared/group/preview/settings.ts';
import { nodeGroupSchema } from '../../shared/spec/request/node-group.ts';
import { group } from '../support/yard.ts';
import { actions, scene, TYPES, unitChange } from './support/scene.ts';

const CONSENT = { consent: true };
const EFA = { instanceTypes: ['c6in.32xlarge'], efa: true };
const codesOf = ({ problems }) => problems.map(({ code }) => code);
const settingsOf = ({ changes }) => changes.find(({ kind }) => kind === 'settings')?.fields.map(({ path }) => path);
const refusalOf = (promise) =>
  promise.then(
    () => 'accepted',
    (error) => error.problems[0].code,
  );

function* pathsIn(schema, path = []) {
  const objects = [schema, ...(schema.anyOf ?? [])].filter(({ properties }) => properties);
  if (objects.length === 0) yield path;
  for (const [key, inner] of objects.flatMap(({ properties }) => Object.entries(properties)))
    yield* pathsIn(inner, [...path, key]);
}

test('a change to any field of the schema that no resource shows is listed under settings', () => {
  const paths = [...pathsIn(z.toJSONSchema(nodeGroupSchema, { io: 'input', unrepresentable: 'any' }))];
  const holding = (path, value) => path.reduceRight((inner, key) => ({ [key]: inner }), value);

  expect(paths.length).toBeGreaterThan(100);
  for (const path of paths) {
    const [change] = settingsChanges(holding(path, 'one'), holding(path, 'two'), [{ action: 'none' }]);
    expect(change.fields.map((field) => field.path)).toEqual([path.join('.')]);
    expect(change.fields[0].live).not.toEqual(change.fields[0].wanted);
  }
});

test('settings show beside the changes to resources', async () => {
  const { yard } = await scene();
  const request = group({ type: 'self-managed', deletionProtection: true });
  await yard.apply(request);

  const plan = await yard.plan({
    ...request,
    deletionProtection: false,
    update: { strategy: 'when-empty' },
    labels: { a: 'b' },
  });
  expect(settingsOf(plan)).toEqual(['update.strategy', 'deletionProtection']);
});

test('requiring devices shows the node that lacks one', async () => {
  const { yard, cluster, instanceIds, region } = await scene();
  const request = group({ type: 'self-managed', instanceTypes: ['g5.12xlarge'], addons: ['nvidia'] });
  await yard.apply(request);
  await yard.advance(120);
  const [short] = instanceIds();
  cluster.object('Node', region().instances[short].PrivateDnsName).status.allocatable['nvidia.com/gpu'] = '3';

  const plan = await yard.plan({ ...request, requireDevices: true });
  expect([settingsOf(plan), unitChange(plan).nodes]).toMatchObject([['requireDevices'], [{ instanceId: short }]]);
});

test('a NoExecute taint for a live managed group needs consent', async () => {
  const { yard, cluster, instanceIds } = await scene();
  await yard.apply(group());
  cluster.addPod({ name: 'db', on: instanceIds()[0], pinned: true });
  const tainted = group({ taints: ['agent-not-ready=true:NoExecute'] });

  expect((await yard.plan(tainted)).needsConsent).toEqual([expect.stringContaining('past disruption budgets')]);
  expect(await refusalOf(yard.submit(tainted))).toBe('NeedsConsent');
  expect((await yard.plan(group({ taints: ['spare=true:NoSchedule'] }))).needsConsent).toEqual([]);
  await yard.apply(tainted, CONSENT);
  expect(cluster.killed()).toHaveLength(1);
});

describe.each(TYPES)('a %s group', (type) => {
  test('has a plan that names the nodes which go, and the budgets in their way', async () => {
    const { yard, cluster, instanceIds } = await scene();
    const request = group({ type, size: { min: 0, desired: 3, max: 6 } });
    await yard.apply(request);
    const [idle, busy, pinned] = instanceIds();
    cluster.addPod({ name: 'web', on: busy });
    cluster.addPod({ name: 'db', on: pinned, pinned: true });
    await yard.advance(5);

    expect(unitChange(await yard.plan({ ...request, userData: { before: ['echo two'] } }))).toMatchObject({
      surge: expect.any(Number),
      nodes: expect.arrayContaining([
        expect.objectContaining({ instanceId: pinned, pods: 1, blockedBy: ['default/db (budget db)'] }),
      ]),
    });
    const { outcome, preview } = await yard.api.scaleGroup(yard.idOf('workers'), 2, { dryRun: true });
    expect([outcome, unitChange(preview).nodes, instanceIds().length]).toMatchObject([
      'planned',
      [{ instanceId: idle, pods: 0 }],
      3,
    ]);
  });

  test('stays on its Kubernetes minor in a bare upgrade', async () => {
    const { yard } = await scene({ world: { Clusters: [{ name: 'ml', version: '1.34' }] } });
    await yard.apply(group({ type }));
    yard.aws.addWorld({ Clusters: [{ name: 'ml', version: '1.35' }], publishImages: true });

    expect((await yard.upgrade('workers')).image.release).toMatch(/^1\.34\./);
    expect((await yard.upgrade('workers', { kubernetesVersion: '1.35' })).image.release).toMatch(/^1\.35\./);
  });

  test('launches again after its EFA security group was deleted', async () => {
    const { yard, region } = await scene();
    const request = group({ type, ...EFA, size: { min: 0, desired: 0, max: 4 } });
    await yard.apply(request);
    const { GroupId } = Object.values(region().securityGroups).find(({ GroupName }) => GroupName.includes('efa'));
    await yard.client(EC2Client).send(new DeleteSecurityGroupCommand({ GroupId }));

    expect(actions(await yard.plan(request))).toEqual(
      expect.arrayContaining(['create security-group', 'update launch-template']),
    );
    await yard.apply(request);
    expect(await yard.scale('workers', 2)).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
  });

  test('leaves nothing when it is deleted at once under stale reads', async () => {
    const { yard } = await scene({
      world: { staleReadSeconds: 30, timings: { nodegroupSetup: 1, nodegroupCleanup: 1 } },
    });
    await yard.apply(group({ type, ...EFA, size: { min: 0, desired: 0, max: 4 } }));

    expect((await yard.delete('workers')).state).toBe('Deleted');
    expect(yard.aws.leftovers()).toEqual([]);
  });
});

test('a managed group whose ASG was deleted is replaced', async () => {
  const { yard, asgs } = await scene();
  await yard.apply(group());
  await yard
    .client(AutoScalingClient)
    .send(
      new DeleteAutoScalingGroupCommand({ AutoScalingGroupName: asgs()[0].AutoScalingGroupName, ForceDelete: true }),
    );
  await yard.advance(600);

  expect((await yard.live('workers')).state).toBe('Degraded');
  expect(codesOf(await yard.plan(group()))).toContain('AsgDeleted');
  expect(await yard.apply(group(), CONSENT)).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
});

test('a managed group whose role was deleted is replaced, and its new nodes join', async () => {
  const { yard, cluster } = await scene();
  await yard.apply(group());
  await yard.advance(600);
  const { roles } = yard.aws.contextOf().account;
  for (const name of Object.keys(roles).filter((one) => one.includes('workers'))) delete roles[name];

  expect(codesOf(await yard.plan(group()))).toContain('RoleDeleted');
  expect(await yard.apply(group(), CONSENT)).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
  expect(cluster.readyCount()).toBe(2);
});

test('a delete stops at a group that has lost its ownership tag', async () => {
  const { yard, asgs, census } = await scene();
  await yard.apply(group({ type: 'self-managed' }));
  const [before, ResourceId] = [census(), asgs()[0].AutoScalingGroupName];
  const Tags = [{ ResourceId, ResourceType: 'auto-scaling-group', Key: 'nodeyard:installation' }];
  await yard.client(AutoScalingClient).send(new DeleteTagsCommand({ Tags }));

  expect(await yard.delete('workers')).toMatchObject({ state: 'Degraded', cause: { code: 'OwnershipLost' } });
  expect(census()['launch-template']).toBe(before['launch-template']);
});

test('a protected group in a cluster that is being deleted can be unprotected, and then deleted', async () => {
  const { yard } = await scene();
  await yard.apply(group({ type: 'self-managed', deletionProtection: true }));
  yard.aws.addWorld({ Clusters: [{ name: 'ml', status: 'DELETING' }] });
  await yard.advance(600);

  await yard.apply(group({ type: 'self-managed' }));
  expect((await yard.delete('workers', { force: true })).state).toBe('Deleted');
});

describe('a group that names its image', () => {
  const image = (State) => ({ ImageId: 'ami-0aaaaaaaaaaaaaaa1', Name: 'golden-al2023', Architecture: 'x86_64', State });
  const request = group({ type: 'self-managed', image: { id: image().ImageId, family: 'al2023' } });

  test('is warned in its plan and by the sweep when that is gone', async () => {
    const { yard } = await scene({ world: { Images: [image('available')] } });
    await yard.apply(request);
    yard.aws.addWorld({ Images: [image('deregistered')] });
    await yard.advance(2 * 3600);

    expect(codesOf(await yard.plan(request))).toContain('PinnedImageGone');
    expect(codesOf(await yard.status('workers'))).toContain('PinnedImageGone');
  });

  test('is refused an upgrade, and skipped in a fleet before any group starts', async () => {
    const { yard } = await scene({ world: { Images: [image('available')] } });
    await yard.apply(request);
    await yard.apply(group({ name: 'others' }));
    const id = yard.idOf('workers');

    expect(await refusalOf(yard.api.upgradeGroup(id, { kubernetesVersion: '1.36' }))).toBe('ImageIsInRequest');
    expect(await refusalOf(yard.api.upgradeGroup(id))).toBe('ImageIsInRequest');
    const fleet = await yard.api.upgradeFleet({});
    expect(fleet.groups).toMatchObject([
      { outcome: 'waiting' },
      { id, outcome: 'skipped', problems: [{ code: 'ImageIsInRequest' }] },
    ]);
    await yard.settle();
    expect((await yard.api.getFleet(fleet.id)).state).toBe('Succeeded');
  });
});
