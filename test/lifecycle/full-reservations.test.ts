import { describe, expect, test } from 'vitest';
import { cr, gpuGroup, holding, reservation } from '../capacity/reserved.ts';
import { scene, TYPES } from './support/scene.ts';

// Changes to a shared group that has few slots to spare, or none.

const [A, B, C] = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const CHANGE = { userData: { before: ['echo two'] } };
const CONSENT = { consent: true };
const BAD_IMAGE = { id: 'ami-0bad0bad0bad0bad0', family: 'al2023' };
const ZONE_LABEL = 'topology.kubernetes.io/zone';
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

  test.each([
    [2, 6, [{ severity: 'error', code: 'ReservationTooSmall' }]],
    [6, 2, []],
  ])(
    'with a request for %i nodes is judged by its size of %i when it moves to 2 slots',
    async (desired, size, found) => {
      const { yard } = await withSlots(2, 6);
      await yard.apply(sized(desired, { reservation: cr(2) }));
      await yard.scale('workers', size);

      const { problems } = await yard.plan(sized(desired, NAMED));
      expect(problems.filter(({ code }) => code === 'ReservationTooSmall')).toMatchObject(found);
    },
  );

  test('is not rolled back into slots that another group has taken', async () => {
    const { yard } = await withSlots(2, 2, 2);
    await yard.apply(sized(4, IN_GROUP, { zones: [A, B] }));
    await yard.apply(sized(4, IN_GROUP, { zones: [A, C] }), CONSENT);
    await yard.advance(300);
    await yard.apply(sized(2, { reservation: cr(2) }, { name: 'others' }));

    await expect(yard.api.rollBackGroup(yard.idOf('workers'))).rejects.toThrow('slots free');
  });

  test('keeps the nodes of a zone that it leaves when another group takes the slots of their successors', async () => {
    const { yard, watchReady, cluster } = await withSlots(2, 2);
    await yard.apply(sized(2, { reservation: cr(2) }));
    await yard.apply(sized(0, NAMED, { name: 'others', type: 'self-managed' }));
    const ready = watchReady(
      () => cluster.nodes().filter((node) => node.ready && node.labels[ZONE_LABEL] === B).length,
    );
    await yard.api.scaleGroup(yard.idOf('others'), 1);
    await yard.submit(sized(2, NAMED), CONSENT);
    await yard.settle();

    expect(ready.lowest).toBe(2);
  });

  test('launches first to replace a node into the slots of nodes that a shrink is ending', async () => {
    const { yard, instanceIds, watchReady } = await withSlots(4);
    await yard.apply(sized(4, NAMED));
    const ready = watchReady();
    await yard.scale('workers', 2);

    expect((await yard.follow(yard.api.replaceNode(yard.idOf('workers'), instanceIds()[0]))).state).toBe('Ready');
    expect(ready.lowest).toBe(2);
  });

  test('has no warning of changed zones once its move to other zones is rolled back', async () => {
    const { yard } = await withSlots(3, 3, 2);
    yard.aws.addWorld({ badImages: [BAD_IMAGE.id] });
    await yard.apply(sized(6, IN_GROUP, { zones: [A, B] }));

    const { state, problems } = await yard.apply(sized(6, IN_GROUP, { zones: [A, B, C], image: BAD_IMAGE }), CONSENT);
    expect([state, problems.some(({ code }) => code === 'ZonesChanged')]).toEqual(['Degraded', false]);
  });

  test('is replaced in a full reservation while it is still being created', async () => {
    const { yard, region } = await withSlots(2);
    // So the ASG that EKS makes has no ownership tags yet when its nodes launch.
    yard.aws.addWorld({
      faults: [{ operation: 'autoscaling:CreateOrUpdateTags', error: 'Throttling', forSeconds: 70 }],
    });
    await yard.submit(sized(2, NAMED));
    await yard.until(() => Object.keys(region().instances).length > 0);
    await yard.api.pauseGroup(yard.idOf('workers'));
    await yard.submit(sized(2, NAMED, { type: TYPES.find((other) => other !== type) }), CONSENT);
    await yard.advance(300);

    expect((await yard.follow(yard.api.resumeGroup(yard.idOf('workers')))).state).toBe('Ready');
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

    const accepted = yard.api.replaceNode(yard.idOf('workers'), id);
    expect(takingIn((await accepted).preview).terminateFirst).toBe(true);
    expect((await yard.follow(accepted)).state).toBe('Ready');
    expect(instanceIds('workers')).not.toContain(id);
  });
});
