import { expect, test } from 'vitest';
import { cr, gpuGroup, holding, reservation } from '../capacity/reserved.ts';
import { MINUTE, ward } from '../health/ward.ts';
import { group } from '../support/yard.ts';
import { scene, TYPES } from './support/scene.ts';

// A request that comes while one node is on its way out, or back.

const CHANGE = { userData: { before: ['echo two'] } };
const TERMINATE_FIRST = { update: { maxSurge: 0, maxUnavailable: 1 } };

const codesOf = ({ problems }) => problems.map(({ code }) => code);

test.each(['replaceNode', 'rebootNode'].flatMap((action) => [0, 5, 20].map((seconds) => [action, seconds])))(
  'EKS begins a roll in a full reservation only when the node of a %s, %i s before, serves again',
  async (action, seconds) => {
    const { yard, instanceIds, watchReady } = await scene({ world: holding(reservation(1, 3)) });
    const request = gpuGroup(3, { reservation: cr(1) }, TERMINATE_FIRST);
    await yard.apply(request);
    const ready = watchReady();
    await yard.api[action](yard.idOf('workers'), instanceIds()[1]);
    await yard.advance(seconds);

    expect((await yard.apply({ ...request, ...CHANGE }, { consent: true })).state).toBe('Ready');
    expect(ready.lowest).toBe(2);
  },
);

test("EKS is asked to roll even though a replaced node's successor never launches", async () => {
  const { yard, instanceIds, recordWrites } = await scene();
  const request = group({ type: 'managed', size: { min: 0, desired: 3, max: 8 }, ...TERMINATE_FIRST });
  await yard.apply(request);
  const writes = recordWrites();
  yard.aws.addWorld({ shortages: [{ forSeconds: 17 * MINUTE }] });
  await yard.api.replaceNode(yard.idOf('workers'), instanceIds()[0]);
  await yard.advance(60);
  await yard.submit({ ...request, ...CHANGE }, { consent: true });

  await yard.advance(10 * MINUTE);
  expect(writes).not.toContain('eks:UpdateNodegroupVersion');
  await yard.advance(5.5 * MINUTE);
  expect(writes).toContain('eks:UpdateNodegroupVersion');
});

const GROUPS = {
  managed: { type: 'managed', capacity: { spot: true } },
  'self-managed': { capacity: { spot: { rebalance: true } } },
  protected: { capacity: { spot: { rebalance: true } }, autoScalingGroup: { scaleInProtection: true } },
};
const SCALES = Object.keys(GROUPS).flatMap((kind) =>
  ['spot-interruption', 'rebalance-recommendation'].flatMap((incident) =>
    [2, 4].flatMap((size) => [1, 15].map((seconds) => [kind, size, seconds, incident])),
  ),
);

test.each(SCALES)('a %s Spot group is scaled to %i, %i s after a %s', async (kind, size, seconds, incident) => {
  const { yard, cluster, befall, calls, instanceIds } = await ward({
    ...GROUPS[kind],
    size: { min: 0, desired: 3, max: 8 },
  });
  const [struck] = befall(incident);
  // With fewer pods than the others, a shrink would choose it in any case.
  cluster.addPod({ name: 'second', on: struck });
  await yard.advance(seconds);

  expect((await yard.scale('workers', size)).state).toBe('Ready');
  await yard.advance(10 * MINUTE);

  const ended = calls.filter(
    ({ operation, input }) => operation === 'TerminateInstanceInAutoScalingGroup' && input.InstanceId !== struck,
  );
  expect(ended.length).toBeLessThanOrEqual(size < 3 ? 1 : 0);
  expect([instanceIds().length, instanceIds().includes(struck), cluster.killed()]).toEqual([size, false, []]);
});

test('a terminate-first roll that also grows the group cures an image that no longer boots', async () => {
  const { yard, instances, cluster } = await scene();
  const request = group({ type: 'managed', size: { min: 0, desired: 3, max: 8 }, ...TERMINATE_FIRST });
  await yard.apply(request);
  yard.aws.addWorld({ badImages: [instances()[0].ImageId], publishImages: true });
  await yard.submit({ ...request, size: { min: 0, desired: 5, max: 8 } }, { consent: true });

  expect((await yard.upgrade('workers')).state).toBe('Ready');
  expect(cluster.readyCount()).toBe(5);
});

test('a roll that is planned while a replaced node still holds its slot leaves no warning of too few slots', async () => {
  const { yard, instanceIds, region } = await scene({ world: holding(reservation(1, 3)) });
  const request = gpuGroup(3, { reservation: cr(1) }, { type: 'self-managed' });
  await yard.apply(request);
  const [id] = instanceIds();
  await yard.api.replaceNode(yard.idOf('workers'), id);
  while (region().instances[id].State.Name === 'running') await yard.advance(1);
  await yard.advance(5);

  expect(codesOf(await yard.plan({ ...request, ...CHANGE }))).not.toContain('ReservationTooSmall');
  expect(codesOf(await yard.apply({ ...request, ...CHANGE }))).not.toContain('ReservationTooSmall');
});

test.each(TYPES.flatMap((type) => [0, 1].map((left) => [type, left])))(
  'a %s group that has shrunk to %i grows again into the slots that its ending nodes hold',
  async (type, left) => {
    const { yard } = await scene({ world: { ...holding(reservation(1, 3)), timings: { terminate: 300 } } });
    await yard.apply(gpuGroup(3, { reservation: cr(1) }, { type }));
    await yard.api.scaleGroup(yard.idOf('workers'), left);
    await yard.advance(120);

    expect(codesOf(await yard.plan(gpuGroup(4, { reservation: cr(1) }, { type })))).toContain('ReservationTooSmall');
    expect(codesOf(await yard.plan(gpuGroup(2, { reservation: cr(1) }, { type })))).not.toContain(
      'ReservationTooSmall',
    );
    expect(await yard.scale('workers', 3)).toMatchObject({ state: 'Ready', nodes: { ready: 3 } });
  },
);

test('a warning of too few slots goes once another group has given them back', async () => {
  const { yard } = await scene({ world: holding(reservation(1, 3)) });
  const sized = (name, desired) => gpuGroup(desired, { reservation: cr(1) }, { name, type: 'self-managed' });
  await yard.apply(sized('workers', 1));
  await yard.apply(sized('others', 2));
  await yard.submit(sized('workers', 3));
  await yard.advance(30);
  expect(codesOf(await yard.status('workers'))).toContain('ReservationTooSmall');

  await yard.scale('others', 0);
  await yard.settle();
  const status = await yard.status('workers');
  expect([status.state, codesOf(status).includes('ReservationTooSmall')]).toEqual(['Ready', false]);
});
