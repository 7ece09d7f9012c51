import { describe, expect, test } from 'vitest';
import { cr, gpuGroup, holding, reservation } from '../capacity/reserved.ts';
import { scene, TYPES } from './support/scene.ts';

// Changes to a shared group that has few slots to spare, or none.

const [A, B, C] = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const CHANGE = { userData: { before: ['echo two'] } };
const CONSENT = { consent: true };
const NAMED = { reservation: cr(1) };
const IN_GROUP = { resourceGroup: 'training', mode: 'reserved-only' };

function withSlots(...slots) {
  const reservations = slots.map((count, index) =>
    reservation(index + 1, count, { AvailabilityZone: [A, B, C][index] }),
  );
  const ResourceGroups = [{ Name: 'training', Members: slots.map((_, index) => cr(index + 1)) }];
  return scene({ world: { ...holding(...reservations), ResourceGroups } });
}

const changesIn = ({ changes }) => changes.filter(({ action }) => action !== 'none');
const takingIn = ({ changes }) => changes.find(({ nodesReplaced }) => nodesReplaced);

describe.each(TYPES)('a %s group', (type) => {
  const sized = (desired, capacity, more = {}) => gpuGroup(desired, capacity, { type, ...more });

  test.each([
    [[2, 2, 2], 6, 4],
    [[6, 6, 4], 12, 12],
  ])('in %j slots leaves a zone, from %i nodes to %i, and keeps its size', async (slots, from, to) => {
    const { yard, watchReady } = await withSlots(...slots);
    await yard.apply(sized(from, IN_GROUP, { zones: [A, B, C] }));
    const ready = watchReady();

    expect((await yard.apply(sized(to, IN_GROUP, { zones: [A, B] }), CONSENT)).state).toBe('Ready');
    expect(ready.lowest).toBe(to);
  });

  test.each([
    [12, [A, B, C]],
    [8, [B, C]],
  ])('counts the slots of a zone that it gains, for %i nodes in %j', async (desired, zones) => {
    const { yard } = await withSlots(4, 4, 4);
    await yard.apply(sized(8, IN_GROUP, { zones: [A, B] }));

    const status = await yard.apply(sized(desired, IN_GROUP, { zones }), CONSENT);
    expect(status).toMatchObject({ state: 'Ready', nodes: { ready: desired } });
  });

  test('rolls into the slots that a shrink frees', async () => {
    const { yard, watchReady } = await withSlots(10);
    await yard.apply(sized(10, NAMED));
    const [ready, wanted] = [watchReady(), sized(4, NAMED, CHANGE)];

    expect(takingIn(await yard.plan(wanted)).terminateFirst).toBeUndefined();
    expect((await yard.apply(wanted, CONSENT)).state).toBe('Ready');
    expect([ready.lowest, changesIn(await yard.plan(wanted))]).toEqual([4, []]);
  });

  test('that grows to fill its slots in a roll has a plan that says what goes', async () => {
    const { yard, region } = await withSlots(6);
    await yard.apply(sized(4, NAMED));

    const { nodesReplaced, terminateFirst } = takingIn(await yard.plan(sized(6, NAMED, CHANGE)));
    await yard.apply(sized(6, NAMED, CHANGE), CONSENT);
    expect([nodesReplaced, terminateFirst]).toEqual([Object.keys(region().instances).length - 6, true]);
  });

  test('plans no change after it was scaled to fill its slots, and then rolls', async () => {
    const { yard } = await withSlots(6);
    await yard.apply(sized(3, NAMED));
    await yard.scale('workers', 6);

    expect(changesIn(await yard.plan(sized(3, NAMED)))).toEqual([]);
    expect((await yard.apply(sized(3, NAMED, CHANGE), CONSENT)).state).toBe('Ready');
  });

  test('keeps its floor in a roll beside dead nodes', async () => {
    const { yard, cluster, instanceIds, watchReady } = await withSlots(8);
    const update = { maxUnavailable: 3 };
    await yard.apply(sized(8, NAMED, { update }));
    for (const id of instanceIds().slice(-3)) cluster.silence(id);
    await yard.advance(200);
    const ready = watchReady();

    expect((await yard.apply(sized(8, NAMED, { update, ...CHANGE }), CONSENT)).state).toBe('Ready');
    expect(ready.lowest).toBe(5);
  });

  test('launches first in a rollback once another group has given its slots back', async () => {
    const { yard, watchReady } = await withSlots(4);
    await yard.apply(sized(2, NAMED, { name: 'others' }));
    await yard.apply(sized(2, NAMED));
    await yard.apply(sized(2, NAMED, CHANGE), CONSENT);
    await yard.scale('others', 0);
    await yard.advance(300);
    const ready = watchReady();

    expect((await yard.follow(yard.api.rollBackGroup(yard.idOf('workers')))).state).toBe('Ready');
    expect(ready.lowest).toBe(2);
  });

  const FILLINGS = {
    'another group has taken its spare slots': async (yard) => {
      await yard.apply(sized(2, NAMED));
      await yard.apply(sized(2, NAMED, { name: 'others' }));
    },
    'it has moved in from On-Demand': async (yard) => {
      await yard.apply(sized(4, {}, { zones: [A] }));
      await yard.apply(sized(4, NAMED, { zones: [A] }), CONSENT);
    },
  };

  test.each(Object.keys(FILLINGS))('terminates first to replace a node after %s', async (filling) => {
    const { yard, instanceIds } = await withSlots(4);
    await FILLINGS[filling](yard);
    const [id] = instanceIds('workers');

    expect((await yard.follow(yard.api.replaceNode(yard.idOf('workers'), id))).state).toBe('Ready');
    expect(instanceIds('workers')).not.toContain(id);
  });
});
