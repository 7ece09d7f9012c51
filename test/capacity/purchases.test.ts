import { describe, expect, test } from 'vitest';
import { scene, TYPES, unitChange } from '../lifecycle/support/scene.ts';
import { group } from '../support/yard.ts';
import { cr, gpuGroup, holding, reservation } from './reserved.ts';

const CHANGE = { userData: { before: ['echo two'] } };
const SPILLING = { reservation: cr(1), mode: 'reserved-first' };
const reservedIn = (instances) => instances.filter(({ CapacityReservationId }) => CapacityReservationId).length;

describe.each(TYPES)('a %s group that spills from a reservation', (type) => {
  test('shrinks by its On-Demand nodes, even the busier ones, as its plan says', async () => {
    const { yard, cluster, instances, instanceIds } = await scene({ world: holding(reservation(1, 2)) });
    await yard.apply(gpuGroup(5, SPILLING, { name: 'workers', type, size: { min: 0, desired: 5, max: 5 } }));
    const spilled = instances().flatMap(({ InstanceId, CapacityReservationId }) =>
      CapacityReservationId ? [] : InstanceId,
    );
    for (const on of spilled) cluster.addPod({ name: `pod-${on}`, on });
    const { preview } = await yard.api.scaleGroup(yard.idOf('workers'), 2, { dryRun: true });

    await yard.scale('workers', 2);

    expect([instanceIds().length, reservedIn(instances())]).toEqual([2, 2]);
    expect(
      unitChange(preview)
        .nodes.map(({ instanceId }) => instanceId)
        .sort(),
    ).toEqual(spilled.sort());
  });

  test('ends a roll with every slot in use again', async () => {
    const { yard, instances, watchReady } = await scene({ world: holding(reservation(1, 4)) });
    const request = gpuGroup(4, SPILLING, { name: 'workers', type });
    await yard.apply(request);
    const ready = watchReady();

    expect((await yard.apply({ ...request, ...CHANGE })).state).toBe('Ready');

    expect([instances().length, reservedIn(instances()), ready.lowest]).toEqual([4, 4, 4]);
  });
});

test.each([
  [{ base: 2 }, 2, 2],
  [{ base: 1, percentage: 50 }, 3, 2],
  [{ percentage: 25 }, 4, 1],
])('a Spot group with onDemand %j that shrinks to %i keeps %i On-Demand', async (onDemand, size, expected) => {
  const { yard, instances } = await scene();
  await yard.apply(
    group({ type: 'self-managed', size: { min: 0, desired: 8, max: 8 }, capacity: { spot: true, onDemand } }),
  );

  await yard.scale('workers', size);

  expect(instances().filter(({ InstanceLifecycle }) => InstanceLifecycle !== 'spot')).toHaveLength(expected);
});

test('the plan says that EKS terminates first where it has one free slot', async () => {
  const { yard } = await scene({ world: holding(reservation(1, 3)) });
  const request = gpuGroup(2, { reservation: cr(1) }, { name: 'workers', type: 'managed' });
  await yard.apply(request);

  const { surge, terminateFirst } = unitChange(await yard.plan({ ...request, ...CHANGE }));

  expect([surge, terminateFirst]).toEqual([undefined, true]);
});
