import { describe, expect, test } from 'vitest';
import { createYard } from '../support/yard.ts';
import { cr, gpuGroup, holding, liveNodes, nodeIds, placesOf, reservation, watchLowest } from './reserved.ts';

const TYPES = ['managed', 'self-managed'];
const P5 = { instanceTypes: ['p5.48xlarge'], efa: true };

describe.each(TYPES)('a %s group', (type) => {
  test('runs in the reservation that it names, in the zone of that reservation', async () => {
    const yard = await createYard({ world: holding(reservation(1, 4, { AvailabilityZone: 'us-east-1c' })) });

    const status = await yard.apply(gpuGroup(3, { reservation: cr(1) }, { type }));

    expect(status).toMatchObject({ state: 'Ready', zones: ['us-east-1c'] });
    expect(placesOf(yard, 'workers')).toEqual({ [cr(1)]: 3 });
  });

  test('spills to On-Demand when it is reserved-first, through a resource group that goes with it', async () => {
    const yard = await createYard({ world: holding(reservation(1, 2)) });

    await yard.apply(gpuGroup(3, { reservation: cr(1), mode: 'reserved-first' }, { type }));
    expect(placesOf(yard, 'workers')).toEqual({ [cr(1)]: 2, 'on-demand': 1 });
    expect(yard.aws.leftovers().map(({ kind }) => kind)).toContain('resource-group');

    await yard.delete('workers');
    expect(yard.aws.leftovers().map(({ kind }) => kind)).not.toContain('resource-group');
  });

  test('is rolled terminate-first in a full reservation, one node at a time, and the plan says so', async () => {
    const yard = await createYard({ world: holding(reservation(1, 3)) });
    await yard.apply(gpuGroup(3, { reservation: cr(1) }, { type }));
    const before = nodeIds(yard, 'workers');
    const changed = gpuGroup(3, { reservation: cr(1) }, { type, volumes: { root: { size: 200 } } });
    const lowest = watchLowest(yard, 'workers');

    const { changes } = await yard.plan(changed);
    const status = await yard.apply(changed, { consent: true });

    expect(changes.some(({ terminateFirst }) => terminateFirst)).toBe(true);
    expect(status.state).toBe('Ready');
    expect(placesOf(yard, 'workers')).toEqual({ [cr(1)]: 3 });
    expect(nodeIds(yard, 'workers').filter((id) => before.includes(id))).toEqual([]);
    expect(lowest.ready).toBe(2);
  });
});

test('a reserved-first group can still be changed after its reservation has expired', async () => {
  const yard = await createYard({ world: holding(reservation(1, 2, { EndDate: 'now+1h' })), schedules: [] });
  const capacity = { reservation: cr(1), mode: 'reserved-first' };
  await yard.apply(gpuGroup(2, capacity));
  await yard.advance(2 * 3600);

  const status = await yard.apply(gpuGroup(3, capacity));

  expect(status).toMatchObject({
    state: 'Ready',
    problems: [{ severity: 'warning', code: 'ReservationNotActive' }, { code: 'DevicePluginMissing' }],
  });
  expect(placesOf(yard, 'workers')).toEqual({ 'on-demand': 3 });
});

test('a plan names both sides of every mismatch', async () => {
  const yard = await createYard({
    world: holding(
      reservation(1, 4),
      reservation(2, 4, { InstancePlatform: 'Windows' }),
      reservation(3, 4, { Tenancy: 'dedicated' }),
      reservation(4, 4, { State: 'cancelled' }),
      reservation(5, 4, { AvailableInstanceCount: 1 }),
      reservation(6, 4, { PlacementGroupArn: 'arn:aws:ec2:us-east-1:111122223333:placement-group/spine' }),
    ),
  });
  const errorsOf = async (capacity: Record<string, unknown>, more = {}) => {
    const { problems } = await yard.plan(gpuGroup(2, capacity, more));
    return problems.filter(({ severity }) => severity === 'error').map(({ message }) => message);
  };
  const says = (text: string) => [expect.stringContaining(text)];

  expect(await errorsOf({ reservation: cr(1) }, { instanceTypes: ['g6.xlarge'] })).toEqual(
    says('is for g5.xlarge, but the group asks for g6.xlarge'),
  );
  expect(await errorsOf({ reservation: cr(1) }, { zones: ['us-east-1b'] })).toEqual(
    says('is in us-east-1a (use1-az1), but the group can use only us-east-1b (use1-az2)'),
  );
  expect(await errorsOf({ reservation: cr(2) })).toEqual(says("is for Windows, but the group's image is Linux/UNIX"));
  expect(await errorsOf({ reservation: cr(3) })).toEqual(says('has dedicated tenancy, but the group has default'));
  expect(await errorsOf({ reservation: cr(4) })).toEqual(says('is cancelled'));
  expect(await errorsOf({ reservation: cr(5) })).toEqual(says('has 1 of 4 slots free, but the group wants 2'));
  expect(await errorsOf({ reservation: cr(6) }, { placement: { group: 'leaf' } })).toEqual(
    says('is in placement group spine, but the group asks for leaf'),
  );
  expect(await errorsOf({ reservation: cr(1), block: true })).toEqual(says('is an On-Demand reservation'));
  expect(await errorsOf({ reservation: cr(9) })).toEqual(says('does not exist in us-east-1'));
  expect(await errorsOf({ reservation: cr(1), fallback: { zones: ['us-east-1b'] } })).toHaveLength(1);
});

test("an EFA group takes the reservation's placement group, and creates none", async () => {
  const PlacementGroupArn = 'arn:aws:ec2:us-east-1:111122223333:placement-group/spine';
  const p5 = { InstanceType: 'p5.48xlarge', InstanceMatchCriteria: 'open' };
  const yard = await createYard({
    world: holding(reservation(1, 2, { ...p5, PlacementGroupArn }), reservation(2, 2, p5)),
  });

  await yard.apply(gpuGroup(2, { reservation: cr(1) }, { ...P5, name: 'placed' }));
  await yard.apply(gpuGroup(2, { reservation: cr(2) }, { ...P5, name: 'loose' }));

  expect(liveNodes(yard, 'placed').map(({ Placement }) => Placement.GroupName)).toEqual(['spine', 'spine']);
  expect(placesOf(yard, 'loose')).toEqual({ [cr(2)]: 2 });
  expect(yard.aws.leftovers().filter(({ kind }) => kind === 'placement-group')).toEqual([]);
});

test('a shared reservation decides the zone by its id, whatever this account calls that zone', async () => {
  const yard = await createYard({
    world: { ...holding(reservation(1, 2)), reservationShares: { [cr(1)]: ['444455556666'] } },
  });
  const cluster = { name: 'ml', region: 'us-east-1', account: '444455556666' };

  const status = await yard.apply(gpuGroup(2, { reservation: cr(1) }, { cluster }));

  expect(status.zones).not.toEqual(['us-east-1a']);
  expect(placesOf(yard, 'workers')).toEqual({ [cr(1)]: 2 });
});

test('a resource group serves from all its members, and reserved-only refuses more than they hold', async () => {
  const ResourceGroups = [{ Name: 'gpus', Members: [cr(1), cr(2)] }];
  const yard = await createYard({ world: { ...holding(reservation(1, 1), reservation(2, 2)), ResourceGroups } });

  const tooMany = await yard.plan(gpuGroup(4, { resourceGroup: 'gpus', mode: 'reserved-only' }));
  const missing = await yard.plan(gpuGroup(1, { resourceGroup: 'others' }));
  await yard.apply(gpuGroup(4, { resourceGroup: 'gpus' }));

  expect(tooMany.problems).toMatchObject([{ code: 'ReservationTooSmall' }]);
  expect(missing.problems).toMatchObject([{ code: 'ResourceGroupNotFound' }]);
  expect(placesOf(yard, 'workers')).toEqual({ [cr(1)]: 1, [cr(2)]: 2, 'on-demand': 1 });
});

test('a preference takes open reservations or stays out of them', async () => {
  const yard = await createYard({ world: holding(reservation(1, 4, { InstanceMatchCriteria: 'open' })) });
  const zones = ['us-east-1a'];

  await yard.apply(gpuGroup(1, { preference: 'none' }, { name: 'outside', zones }));
  await yard.apply(gpuGroup(1, { preference: 'open' }, { name: 'inside', zones }));

  expect([placesOf(yard, 'outside'), placesOf(yard, 'inside')]).toEqual([{ 'on-demand': 1 }, { [cr(1)]: 1 }]);
});

test.each([
  ['reservation', { reservation: cr(7) }],
  ['Capacity Block', { reservation: cr(7), block: true }],
  ['resource group', { resourceGroup: 'arn:aws:resource-groups:us-east-1:111122223333:group/gpus' }],
])('the sandbox assumes a fitting %s, and says so', async (_, capacity) => {
  const yard = await createYard();

  const status = await yard.apply(gpuGroup(2, capacity, { ...P5, zones: ['us-east-1d'] }));

  expect(status.state).toBe('Ready');
  expect(Object.keys(placesOf(yard, 'workers'))).toEqual([expect.stringMatching(/^cr-/)]);
  expect(yard.aws.assumptions.map(({ message }) => message).join()).toContain('p5.48xlarge in us-east-1d');
});
