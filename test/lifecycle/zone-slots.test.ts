import { describe, expect, test } from 'vitest';
import { cr, gpuGroup, holding, reservation } from '../capacity/reserved.ts';
import { scene, TYPES } from './support/scene.ts';

// Per-zone groups that may launch only into reservations, which differ from zone to zone.

const ZONES = ['us-east-1a', 'us-east-1b'];
const CHANGE = { userData: { before: ['echo two'] } };
const CONSENT = { consent: true };
const TARGETS = { resourceGroup: 'training', pool: { tags: { pool: 'research' } } };

describe.each(TYPES.flatMap((type) => Object.keys(TARGETS).map((target) => [type, target])))(
  'a %s group in a %s',
  (type, target) => {
    async function inZones(slots, desired = 4) {
      const reservations = slots.map((count, index) =>
        reservation(index + 1, count, { AvailabilityZone: ZONES[index] }),
      );
      const ResourceGroups = [{ Name: 'training', Members: [cr(1), cr(2)] }];
      const seen = await scene({ world: { ...holding(...reservations), ResourceGroups } });
      const capacity = { [target]: TARGETS[target], mode: 'reserved-only' };
      const request = gpuGroup(desired, capacity, { type, layout: 'per-zone', zones: ZONES });
      expect((await seen.yard.apply(request)).state).toBe('Ready');
      const readyIn = (zone) =>
        seen.cluster.nodes().filter(({ ready, labels }) => ready && labels['topology.kubernetes.io/zone'] === zone);
      const watched = ZONES.map((zone) => seen.watchReady(() => readyIn(zone).length));
      const takesFirst = async (wanted) =>
        (await seen.yard.plan(wanted)).changes.flatMap(({ nodes, terminateFirst }) =>
          nodes ? Boolean(terminateFirst) : [],
        );
      return { ...seen, request, readyIn, takesFirst, lowest: () => watched.map(({ lowest }) => lowest) };
    }

    const CHANGES = { rolls: CHANGE, 'is replaced': { type: TYPES.find((other) => other !== type) } };

    test.each(
      Object.keys(CHANGES).flatMap((change) => [
        [change, [3, 9], [2, 3]],
        [change, [9, 3], [3, 2]],
      ]),
    )('%s with %j slots, and terminates first only in the full zone', async (change, slots, fewest) => {
      const { yard, request, takesFirst, lowest, instanceIds } = await inZones(slots, 6);
      const [before, wanted] = [instanceIds(), { ...request, ...CHANGES[change] }];

      expect((await yard.plan(request)).changes.filter(({ action }) => action !== 'none')).toEqual([]);
      expect(await takesFirst(wanted)).toEqual(slots.map((count) => count === 3));
      expect((await yard.apply(wanted, CONSENT)).state).toBe('Ready');
      expect([lowest(), instanceIds().filter((id) => before.includes(id))]).toEqual([fewest, []]);
    });

    test('rolls a full zone under when-empty beside one that has a slot to spare', async () => {
      const { yard, request } = await inZones([2, 3]);

      const wanted = { ...request, ...CHANGE, update: { strategy: 'when-empty' } };
      expect((await yard.apply(wanted, CONSENT)).state).toBe('Ready');
    });

    test('is replaced through one spare slot in each zone without losing a node', async () => {
      const { yard, request, lowest } = await inZones([4, 4], 6);

      expect((await yard.apply({ ...request, ...CHANGES['is replaced'] }, CONSENT)).state).toBe('Ready');
      expect(lowest()).toEqual([3, 3]);
    });

    test.each([
      [0, [1, 2]],
      [1, [2, 2]],
    ])('replaces a node of zone %i by what that zone has to spare', async (index, fewest) => {
      const { yard, readyIn, lowest } = await inZones([2, 6]);
      const [{ instanceId }] = readyIn(ZONES[index]);

      expect((await yard.follow(yard.api.replaceNode(yard.idOf('workers'), instanceId))).state).toBe('Ready');
      expect(lowest()).toEqual(fewest);
    });

    test('rolls in the zone that it fills by leaving another, and rolls back', async () => {
      const { yard, request, readyIn, watchReady } = await inZones([4, 4]);
      const ready = watchReady();

      expect((await yard.apply({ ...request, ...CHANGE, zones: [ZONES[0]] }, CONSENT)).state).toBe('Ready');
      expect(readyIn(ZONES[0])).toHaveLength(4);
      expect((await yard.follow(yard.api.rollBackGroup(yard.idOf('workers')))).state).toBe('Ready');
      expect(ready.lowest).toBe(3);
    });
  },
);

describe.each(TYPES)('a %s group in three zones', (type) => {
  const THREE = [...ZONES, 'us-east-1c'];
  const RESERVED = { resourceGroup: 'training', mode: 'reserved-only' };

  async function inThree(slots, capacity = RESERVED) {
    const reservations = slots.map((count, index) => reservation(index + 1, count, { AvailabilityZone: THREE[index] }));
    const ResourceGroups = [{ Name: 'training', Members: slots.map((_, index) => cr(index + 1)) }];
    const seen = await scene({ world: { ...holding(...reservations), ResourceGroups } });
    const request = gpuGroup(6, capacity, { type, layout: 'per-zone', zones: THREE });
    expect((await seen.yard.apply(request)).state).toBe('Ready');
    const counts = () =>
      THREE.map((zone) => seen.instances().filter(({ Placement }) => Placement.AvailabilityZone === zone).length);
    return { ...seen, request, counts };
  }

  test('grows where its resource group has slots', async () => {
    const { yard, counts } = await inThree([1, 3, 5]);
    expect(counts()).toEqual([1, 3, 2]);

    expect((await yard.scale('workers', 9)).state).toBe('Ready');
    expect(counts()).toEqual([1, 3, 5]);
  });

  test("rolls while it grows past a zone's even share", async () => {
    const { yard, request, counts } = await inThree([2, 5, 9]);

    const wanted = { ...request, ...CHANGE, size: { ...request.size, desired: 10 } };
    expect((await yard.apply(wanted, CONSENT)).state).toBe('Ready');
    expect(counts()).toEqual([2, 4, 4]);
  });

  test('leaves a zone during a roll for the one that has slots', async () => {
    const { yard, request, counts } = await inThree([2, 4, 2]);

    expect((await yard.apply({ ...request, ...CHANGE, zones: ZONES }, CONSENT)).state).toBe('Ready');
    expect(counts()).toEqual([2, 4, 0]);
  });

  test('keeps the zone that it is to leave while a pool has no slot for a successor', async () => {
    const { yard, request, counts } = await inThree([2, 4, 2], { pool: TARGETS.pool, mode: 'reserved-only' });

    await yard.submit({ ...request, ...CHANGE, zones: ZONES }, CONSENT);
    await yard.advance(10 * 60);
    expect(counts()[2]).toBe(2);
  });

  test.each([[[4, 4]], [[2, 3, 1]]])('is refused a move from On-Demand into %j slots', async (slots) => {
    const { yard, request } = await inThree(slots, {});

    const { problems } = await yard.plan({ ...request, capacity: RESERVED });
    expect(problems).toMatchObject([
      { severity: 'error', code: 'ReservationTooSmall', message: expect.stringContaining('us-east-1c') },
    ]);
  });
});

test.each([
  ['a batch in percent that is wider than its spare slots', 13, { maxUnavailable: '50%' }, 5],
  ['a default batch that its spare slots allow', 12, {}, 10],
])('a managed group of 10 rolls with %s', async (_, slots, update, fewest) => {
  const { yard, watchReady } = await scene({ world: holding(reservation(1, slots)) });
  const request = gpuGroup(10, { reservation: cr(1) }, { type: 'managed', update });
  await yard.apply(request);
  const ready = watchReady();

  expect((await yard.apply({ ...request, ...CHANGE }, CONSENT)).state).toBe('Ready');
  expect(ready.lowest).toBe(fewest);
});

test('a managed group that is scaled to fill its slots during a paused roll still rolls', async () => {
  const { yard } = await scene({ world: holding(reservation(1, 4)) });
  const request = gpuGroup(2, { reservation: cr(1) }, { type: 'managed' });
  await yard.apply(request);
  await yard.api.pauseGroup(yard.idOf('workers'));
  await yard.submit({ ...request, ...CHANGE }, CONSENT);
  await yard.advance(60);
  await yard.api.scaleGroup(yard.idOf('workers'), 4);
  await yard.advance(300);

  const status = await yard.follow(yard.api.resumeGroup(yard.idOf('workers')));
  expect(status).toMatchObject({ state: 'Ready', nodes: { ready: 4 } });
});
