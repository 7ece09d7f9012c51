import { describe, expect, test } from 'vitest';
import { cr, GPU, holding, reservation } from '../capacity/reserved.ts';
import { actions, look } from '../lifecycle/support/look.ts';
import { createYard, group } from '../support/yard.ts';
import { CLUSTER, QUICK } from './estate.ts';

const PUBLIC_KEY = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl';

/** The same AWS, as if another installation had put every ownership tag there. */
function taggedFor(installation, cloud) {
  const KEY = 'nodeyard:installation';
  const retag = (key, value) =>
    key === KEY ? installation : value?.Key === KEY ? { ...value, Value: installation } : value;
  return JSON.parse(JSON.stringify(cloud, retag));
}

/** An installation with an empty table, beside groups that the installation `local-1` made. */
async function newInstallation(yard) {
  const { cloud, ...snapshot } = yard.snapshot();
  const seen = look(
    await yard.fork({ snapshot: { ...snapshot, cloud: taggedFor('local-1', cloud), items: {}, executions: {} } }),
  );
  await seen.yard.advance(15);
  const adopt = (more) =>
    seen.yard.api.adoptGroups({ cluster: CLUSTER, ...more }).then((groups) => seen.yard.settle().then(() => groups));
  return { ...seen, adopt };
}

const EFA = { instanceTypes: ['c6in.32xlarge'], efa: true };
const SHAPES = {
  'a plain managed group': {},
  'a self-managed group with labels and taints': {
    type: 'self-managed',
    labels: { team: 'a' },
    taints: ['dedicated=a:NoSchedule'],
    tags: { team: 'a' },
  },
  'a managed EFA group with scripts and more policies': {
    ...EFA,
    userData: { before: ['echo one'] },
    iam: { presets: ['ebs'] },
  },
  'a self-managed Spot group with a key and scripts': {
    type: 'self-managed',
    capacity: { spot: true },
    ssh: { publicKey: PUBLIC_KEY },
    userData: { after: ['echo one'] },
  },
  'a self-managed EFA group in each zone': {
    ...EFA,
    type: 'self-managed',
    layout: 'per-zone',
    zones: ['us-east-1a', 'us-east-1b'],
    size: { min: 2, max: 4 },
  },
  'a group that uses its reservation first': {
    type: 'self-managed',
    instanceTypes: [GPU],
    capacity: { reservation: cr(1), mode: 'reserved-first' },
  },
};

describe.each(Object.entries(SHAPES))('%s', (_shape, fields) => {
  test('moves to another installation with its image, and is removed whole there', async () => {
    const first = await createYard({ world: [QUICK, holding(reservation(1, 2))] });
    const original = group(fields);
    await first.apply(original);
    first.aws.addWorld({ publishImages: true });
    const { yard, adopt, instanceIds } = await newInstallation(first);
    const old = instanceIds();
    await expect(yard.submit(original)).rejects.toMatchObject({ message: expect.stringContaining('nodeyard adopt') });

    const [found] = await adopt();

    expect(found, JSON.stringify(found.problems)).toMatchObject({
      outcome: 'accepted',
      owner: { tool: 'nodeyard', name: 'local-1' },
    });
    expect(actions(await yard.plan(found.request))).toEqual([]);
    const { changes } = await yard.plan(original);
    expect(
      changes.flatMap(({ kind, action, fields }) => (kind === 'settings' || action === 'none' ? [] : [kind, fields])),
    ).toEqual([]);
    expect([(await yard.apply(original)).state, instanceIds()]).toEqual(['Ready', old]);
    await yard.delete('workers');
    await yard.advance(60);
    expect(yard.aws.leftovers()).toEqual([]);
  });
});

test.each(['managed', 'self-managed'])(
  'a %s group that was replaced comes back under its own request, in its zone',
  async (type) => {
    const first = await createYard({ world: QUICK });
    const original = group({ ...EFA, type, image: { kubernetesVersion: '1.35' }, userData: { before: ['echo one'] } });
    await first.apply({ ...original, zones: ['us-east-1a'] });
    await first.apply({ ...original, zones: ['us-east-1c'] }, { consent: true });
    first.aws.addWorld({ publishImages: true });
    const { yard, adopt } = await newInstallation(first);

    const [found] = await adopt({ requests: [original] });

    expect(found).toMatchObject({
      name: 'workers',
      outcome: 'accepted',
      units: [{ name: expect.stringMatching(/-r2$/) }],
    });
    expect([actions(await yard.plan(original)), (await yard.status('workers')).zones]).toEqual([[], ['us-east-1c']]);
  },
);

test('a replacement that a lost table left half done is finished at the same size', async () => {
  const { yard: first, asgs, cluster } = look(await createYard({ world: QUICK }));
  const moved = group({ type: 'self-managed', zones: ['us-east-1b'] });
  await first.apply({ ...moved, zones: ['us-east-1a'] });
  for (const { name } of cluster.nodes()) cluster.addPod({ name, on: name, graceSeconds: 600 });
  await first.submit(moved, { consent: true });
  await first.until(() => asgs().length === 2 && cluster.readyCount() > 2);
  const second = await newInstallation(first);

  const [found] = await second.adopt({ requests: [moved] });
  const status = await second.yard.apply(moved, { consent: true });

  expect(found.problems.map(({ code }) => code)).toContain('ReplacementUnfinished');
  expect([status.state, second.asgs().map(({ DesiredCapacity }) => DesiredCapacity), second.cluster.killed()]).toEqual([
    'Ready',
    [2],
    [],
  ]);
});

test.each(['managed', 'self-managed'])(
  'the installation that has lost a %s group writes nothing to it any more',
  async (type) => {
    const first = await createYard({ world: QUICK });
    await first.apply(group({ type }));
    const { cloud, ...snapshot } = first.snapshot();
    const { yard, recordWrites } = look(
      await first.fork({ snapshot: { ...snapshot, cloud: taggedFor('prod', cloud) } }),
    );
    const writes = recordWrites();

    await expect(yard.submit(group({ type, zones: ['us-east-1b'] }), { consent: true })).rejects.toMatchObject({
      problems: [{ code: 'AdoptedElsewhere' }],
    });
    expect((await yard.live('workers')).cause.code).toBe('AdoptedElsewhere');
    expect((await yard.scale('workers', 1)).cause.code).toBe('AdoptedElsewhere');
    expect((await yard.delete('workers')).cause.code).toBe('AdoptedElsewhere');
    await yard.advance(2 * 3600);
    expect((await yard.follow(yard.api.releaseGroup(yard.idOf('workers')))).state).toBe('Released');

    expect(writes.filter((write) => !/^(dynamodb|states|events):/.test(write))).toEqual([]);
  },
);

test.each(['managed', 'self-managed'])(
  'the installation that has lost a %s group makes no twin once the other has replaced it',
  async (type) => {
    const first = await createYard({ world: QUICK });
    const request = group({ type, zones: ['us-east-1a'] });
    await first.apply(request);
    const before = first.snapshot();
    await first.apply({ ...request, zones: ['us-east-1b'] }, { consent: true });
    const after = first.snapshot();
    const { yard, recordWrites } = look(
      await first.fork({ snapshot: { ...after, items: before.items, cloud: taggedFor('prod', after.cloud) } }),
    );
    const writes = recordWrites();

    expect((await yard.live('workers')).cause.code).toBe('AdoptedElsewhere');
    await expect(yard.submit(request)).rejects.toMatchObject({ problems: [{ code: 'AdoptedElsewhere' }] });
    await expect(yard.scale('workers', 3)).rejects.toMatchObject({ problems: [{ code: 'AdoptedElsewhere' }] });
    expect((await yard.follow(yard.api.releaseGroup(yard.idOf('workers')))).state).toBe('Released');
    expect(writes.filter((write) => !/^(dynamodb|states|events):/.test(write))).toEqual([]);
  },
);

describe('release', () => {
  test.each(['managed', 'self-managed'])(
    'leaves a %s group running with no ownership tag, and adopt takes it back whole',
    async (type) => {
      const { yard, instanceIds, cluster, region } = look(
        await createYard({ world: [QUICK, holding(reservation(1, 2))] }),
      );
      const request = group({
        type,
        instanceTypes: [GPU],
        ssh: { publicKey: PUBLIC_KEY },
        capacity: { reservation: cr(1), mode: 'reserved-first' },
      });
      await yard.apply(request);
      const old = instanceIds();
      const id = yard.idOf('workers');

      expect((await yard.follow(yard.api.releaseGroup(id))).state).toBe('Released');

      await yard.advance(2 * 3600);
      expect([yard.aws.leftovers(id), cluster.readyCount(), await yard.api.allGroups()]).toEqual([[], 2, []]);
      expect(JSON.stringify(region().autoScalingGroups)).not.toContain('nodeyard-drain');
      expect((await yard.api.releaseGroup(id)).outcome).toBe('unchanged');
      for (const send of [() => yard.api.deleteGroup(id), () => yard.api.scaleGroup(id, 1)]) {
        await expect(send()).rejects.toMatchObject({ problems: [{ code: 'GroupReleased' }] });
      }
      await expect(yard.submit(request)).rejects.toMatchObject({ problems: [{ code: 'NameTaken' }] });
      await yard.api.adoptGroups({ cluster: CLUSTER, requests: [request] });
      await yard.settle();
      expect([actions(await yard.plan(request)), instanceIds()]).toEqual([[], old]);
      expect(yard.events.map((event) => event['detail-type'])).toEqual([
        'NodeGroup Ready',
        'NodeGroup Released',
        'NodeGroup Adopted',
      ]);
      await yard.delete('workers');
      await yard.advance(60);
      expect(yard.aws.leftovers()).toEqual([]);
    },
  );

  test('waits for a request that is under way', async () => {
    const yard = await createYard({ world: QUICK });
    const { status } = await yard.submit(group());

    await expect(yard.api.releaseGroup(status.id)).rejects.toMatchObject({ problems: [{ code: 'GroupBusy' }] });
  });
});
