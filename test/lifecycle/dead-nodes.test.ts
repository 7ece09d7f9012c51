import { describe, expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { scene, TYPES } from './support/scene.ts';

// Requests for a group in which some node does not serve.

const ZONES = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const CONSENT = { consent: true };

describe.each(TYPES)('a %s per-zone group', (type) => {
  async function withDeadNodes(size, zones, deadIn, more = {}) {
    const seen = await scene();
    const request = group({ type, layout: 'per-zone', zones, size: { min: 0, max: 30, ...size }, ...more });
    await seen.yard.apply(request);
    const left = seen.instances();
    const dead = deadIn.map((index) => {
      const place = left.findIndex(({ Placement }) => Placement.AvailabilityZone === ZONES[index]);
      return left.splice(place, 1)[0].InstanceId;
    });
    for (const id of dead) seen.cluster.silence(id);
    await seen.yard.advance(180);
    return { ...seen, request, dead };
  }

  test.each([
    [3, 3, [0], 2],
    [4, 2, [0, 0], 2],
    [4, 2, [0, 0], 3],
    [6, 3, [0], 3],
    [6, 3, [0, 1], 5],
  ])('of %i in %i zones, with dead nodes in %j, gives up those first for %i', async (desired, count, deadIn, to) => {
    const { yard, cluster, instanceIds } = await withDeadNodes({ desired }, ZONES.slice(0, count), deadIn);

    expect((await yard.scale('workers', to)).state).toBe('Ready');
    expect([instanceIds().length, cluster.readyCount()]).toEqual([to, Math.min(to, desired - deadIn.length)]);
  });

  test('names the dead node in the plan of a shrink', async () => {
    const { yard, request, dead } = await withDeadNodes({ desired: 3 }, ZONES, [0]);

    const { changes } = await yard.plan({ ...request, size: { ...request.size, desired: 2 } });
    expect(changes.flatMap(({ nodes = [] }) => nodes.map(({ instanceId }) => instanceId))).toEqual(dead);
  });

  test("does not shrink at the cost of Ready nodes where a zone's minimum keeps a dead one", async () => {
    const { yard, cluster } = await withDeadNodes({ min: 2, desired: 4 }, ZONES.slice(0, 2), [0, 0]);

    expect((await yard.scale('workers', 2)).cause.code).toBe('NodeNotReady');
    expect(cluster.readyCount()).toBe(2);
  });

  test.each([
    ['drops', ZONES, ZONES.slice(0, 2), [0, 2]],
    ['adds', ZONES.slice(0, 2), ZONES, [0, 0]],
  ])('%s a zone beside a dead node that stays', async (_, from, zones, deadIn) => {
    const { yard, request, instanceIds, watchReady } = await withDeadNodes({ desired: 6 }, from, deadIn);
    const ready = watchReady();

    const { state, problems } = await yard.apply({ ...request, zones }, CONSENT);
    expect([state, instanceIds().length, ready.lowest]).toEqual(['Ready', 6, 4]);
    expect(problems.map(({ code }) => code)).toContain('NodeNotReady');
  });

  test('shrinks by the node that waits for its repair', async () => {
    const { yard, cluster, instanceIds } = await withDeadNodes({ desired: 4 }, ZONES.slice(0, 2), [], {
      nodeRepair: true,
    });
    yard.aws.addWorld({ incidents: [{ group: 'workers', kind: 'accelerator-fault' }] });
    await yard.advance(1);
    await yard.invoke('sweeper');
    await yard.advance(2);
    const sick = cluster.nodes().find(({ cordoned }) => cordoned).instanceId;

    expect((await yard.scale('workers', 3)).state).toBe('Ready');
    expect([instanceIds().length, instanceIds().includes(sick)]).toEqual([3, false]);
  });
});

test('a node that still reads as starting is replaced like one that serves, successor first', async () => {
  const { yard, cluster, autoscale, instanceIds, watchReady } = await scene({ world: { staleReadSeconds: 8 } });
  await yard.apply(group({ type: 'self-managed', size: { min: 0, desired: 1, max: 8 } }));
  const [first] = instanceIds();
  await autoscale(2);
  while (cluster.nodes().length < 2) await yard.advance(0.5);
  await yard.advance(2);
  const starting = instanceIds().find((id) => id !== first);
  const ready = watchReady();

  const { state } = await yard.follow(yard.api.replaceNode(yard.idOf('workers'), starting));
  expect([state, instanceIds().includes(starting), ready.lowest]).toEqual(['Ready', false, 2]);
});
