import { describe, expect, test } from 'vitest';
import { cr, gpuGroup, HOUR, holding, placesOf, reservation } from '../capacity/reserved.ts';
import { scene, TYPES } from './support/scene.ts';

const block = (number, StartDate, EndDate) =>
  reservation(number, 2, { ReservationType: 'capacity-block', StartDate, EndDate });

describe.each(TYPES)('a %s group is drained before its Capacity Block ends', (type) => {
  const request = gpuGroup(2, { reservation: cr(1) }, { type });

  async function training() {
    const set = await scene({ world: holding(block(1, 'now', 'now+4h'), block(2, 'now+4h', 'now+1d')) });
    const blockEnd = Date.now() + 4 * HOUR * 1000;
    await set.yard.apply(request);
    for (const on of set.instanceIds()) set.cluster.addPod({ name: on, on, pinned: true });
    const release = () => {
      for (const on of set.instanceIds()) set.cluster.release(on);
    };
    /** EKS scales a managed group to zero 40 minutes before the end. */
    async function expectDrained() {
      await set.yard.advance((blockEnd - Date.now()) / 1000 - 46 * 60);
      expect([set.instanceIds().length, set.cluster.evicted()]).toEqual([2, []]);
      await set.yard.advance(5 * 60);
      expect([set.instanceIds(), set.cluster.killed()]).toEqual([[], []]);
    }
    return { ...set, release, expectDrained };
  }

  test('although its last change failed', async () => {
    const { yard, release, expectDrained } = await training();
    expect((await yard.apply({ ...request, userData: { before: ['echo two'] } }, { consent: true })).state).toBe(
      'Degraded',
    );
    release();

    await expectDrained();
  });

  test('and says so, although a rollback was under way', async () => {
    const { yard, release } = await training();
    release();
    yard.aws.addWorld({ badImages: ['ami-0bad0bad0bad0bad0'] });
    await yard.advance(3 * HOUR - 240);

    await yard.apply({ ...request, image: { family: 'al2023', id: 'ami-0bad0bad0bad0bad0' } }, { consent: true });
    await yard.advance(2 * HOUR);

    expect((await yard.status('workers')).cause.code).toBe('ReservationEnded');
  });

  test('although it already waits for the next block, which it then fills', async () => {
    const { yard, release, expectDrained } = await training();
    release();
    await yard.apply(gpuGroup(2, { reservation: cr(2) }, { type }), { consent: true });

    await expectDrained();

    await yard.advance(HOUR);
    expect(await yard.status('workers')).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
    expect(placesOf(yard, 'workers')).toEqual({ [cr(2)]: 2 });
  });
});

describe.each(TYPES)('a %s group outlasts the first end of a block that is extended', (type) => {
  test.each([
    ['hours ahead', HOUR, false],
    ['after the wake for the drain', 4 * HOUR - 48 * 60, false],
    ['while it is paused', HOUR, true],
  ])('%s', async (_, extendedAfter, isPaused) => {
    const { yard, instanceIds, cluster } = await scene({ world: holding(block(1, 'now', 'now+4h')) });
    const start = Date.now();
    const until = (seconds) => yard.advance(seconds - (Date.now() - start) / 1000);
    await yard.apply(gpuGroup(2, { reservation: cr(1) }, { type }));
    const before = instanceIds();
    for (const on of before) cluster.addPod({ name: on, on });
    if (isPaused) await yard.api.pauseGroup(yard.idOf('workers'));

    await until(extendedAfter);
    yard.aws.addWorld(holding(block(1, start / 1000, start / 1000 + 6 * HOUR)));
    await until(5 * HOUR);
    expect([instanceIds(), cluster.evicted()]).toEqual([before, []]);

    await until(6 * HOUR - 40 * 60);
    expect([instanceIds(), cluster.killed()]).toEqual([[], []]);
  });
});
