import { expect, test } from 'vitest';
import { fail } from '../../sandbox/aws/aws-error.ts';
import { cr, gpuGroup, holding, pooled, reservation } from '../capacity/reserved.ts';
import { groups } from '../org/support/fixtures.ts';
import { createYard, group } from '../support/yard.ts';
import { about, DISK, PRICES, priceCalls } from './prices.ts';

const NONE = { onDemand: 0, spot: 0, reserved: 0, prepaid: 0 };
const DOWN = { faults: [{ operation: 'pricing:*', error: 'InternalErrorException', status: 500 }] };

test('a plan gives the cost before and after, through a create, a change of type, a scale and a delete', async () => {
  const yard = await createYard({ world: PRICES });
  const [small, large] = [1 + DISK, 2.5 + DISK];

  expect((await yard.plan(group())).cost).toEqual({
    hourlyBefore: 0,
    hourly: about(2 * small),
    maxHourly: about(4 * small),
    reservedHourly: 0,
    nodes: { ...NONE, onDemand: 2 },
  });
  const { id } = await yard.apply(group());

  const before = { hourlyBefore: about(2 * small) };
  expect((await yard.plan(group())).cost).toMatchObject({ ...before, hourly: about(2 * small) });
  expect((await yard.plan(group({ instanceTypes: ['m6i.xlarge'] }))).cost).toMatchObject({
    ...before,
    hourly: about(2 * large),
  });
  expect((await yard.plan(group({ volumes: { root: { size: 200 } } }))).cost).toMatchObject({
    ...before,
    hourly: about(2 * (1 + 2)),
  });
  for (const size of [1, 4]) {
    const { preview } = await yard.api.scaleGroup(id, size, { dryRun: true });
    expect(preview?.cost).toMatchObject({ ...before, hourly: about(size * small) });
  }
  expect((await yard.api.deleteGroup(id, { dryRun: true })).preview?.cost).toMatchObject({ ...before, hourly: 0 });
  expect((await yard.live('workers')).cost).toMatchObject({ hourly: about(2 * small), maxHourly: about(4 * small) });
});

test.each([
  ['Spot', { capacity: { spot: true } }, 2 * (0.25 + DISK), 4 * (1 + DISK)],
  [
    'a base, and a share that is rounded up',
    { size: { min: 0, desired: 6, max: 6 }, capacity: { spot: true, onDemand: { base: 1, percentage: 30 } } },
    3 * 1 + 3 * 0.25 + 6 * DISK,
    6 * (1 + DISK),
  ],
  [
    'weights, with which the last instance passes the size',
    {
      instanceTypes: ['m6i.2xlarge', 'm6i.large'],
      size: { min: 0, desired: 5, max: 5 },
      capacity: { weights: { 'm6i.2xlarge': 4, 'm6i.large': 1 } },
    },
    2 * (3 + DISK),
    4 * (1 + DISK) + (3 + DISK),
  ],
  [
    'the lowest price',
    { instanceTypes: ['m6i.xlarge', 'm6i.large'], capacity: { onDemand: { strategy: 'lowest-price' } } },
    2 * (1 + DISK),
    4 * (2.5 + DISK),
  ],
  [
    'a dearer fallback',
    { zones: ['us-east-1a'], capacity: { fallback: { instanceTypes: ['m6i.2xlarge'] } } },
    2 * (1 + DISK),
    4 * (3 + DISK),
  ],
  ['a group in each zone', { layout: 'per-zone', zones: ['us-east-1a', 'us-east-1b'] }, 2 * (1 + DISK), 4 * (1 + DISK)],
])('with %s, the plan foresees what then runs', async (_, fields, hourly, maxHourly) => {
  const yard = await createYard({ world: PRICES });
  const request = group({ type: 'self-managed', ...fields });
  const expected = { hourly: about(hourly), maxHourly: about(maxHourly) };

  expect((await yard.plan(request)).cost).toMatchObject(expected);
  if (_ === 'the lowest price') return;
  await yard.apply(request);

  expect((await yard.plan(request)).cost).toMatchObject({ ...expected, hourlyBefore: about(hourly) });
});

test('the shipped prices count IOPS and throughput above what is included, and the tiers of io2', async () => {
  const yard = await createYard();
  const root = { size: 100, iops: 4000, throughput: 200 };
  const data = [{ name: 'scratch', type: 'io2', size: 100, iops: 70_000 }];

  const { cost } = await yard.plan(group({ size: { min: 1, max: 1 }, volumes: { root, data } }));

  const gp3 = 100 * 0.08 + 1000 * 0.005 + 75 * 0.04;
  const io2 = 100 * 0.125 + 32_000 * 0.065 + 32_000 * 0.0455 + 6000 * 0.03185;
  expect(cost?.hourly).toEqual(about(0.096 + (gp3 + io2) / 730));
});

test('reserved nodes are already paid for, a block is prepaid, and a spill is warned of with its cost', async () => {
  const block = reservation(2, 2, { ReservationType: 'capacity-block', EndDate: 'now+2d', Tags: [] });
  const yard = await createYard({ world: [PRICES, holding(reservation(1, 3), block)] });

  const reserved = await yard.plan(gpuGroup(2, { reservation: cr(1) }));
  expect(reserved.cost).toMatchObject({ hourly: about(2 * DISK), reservedHourly: 20, nodes: { ...NONE, reserved: 2 } });
  expect(JSON.stringify(reserved.problems)).not.toContain('On-Demand');

  expect((await yard.plan(gpuGroup(2, { reservation: cr(2) }))).cost).toMatchObject({
    hourly: about(2 * DISK),
    maxHourly: about(20 * DISK),
    reservedHourly: 0,
    nodes: { ...NONE, prepaid: 2 },
  });

  const spilling = gpuGroup(5, { reservation: cr(1), mode: 'reserved-first' });
  const expected = {
    cost: { hourly: about(20 + 5 * DISK), reservedHourly: 30, nodes: { ...NONE, reserved: 3, onDemand: 2 } },
    problems: expect.arrayContaining([
      expect.objectContaining({
        severity: 'warning',
        message: expect.stringContaining('2 nodes of 5 would run On-Demand, for $20.00 an hour'),
      }),
    ]),
  };
  expect(await yard.plan(spilling)).toMatchObject(expected);
  expect(await yard.plan(pooled('pooled', 5))).toMatchObject(expected);
  expect((await yard.plan(pooled('waits', 5, { mode: 'reserved-only' }))).cost?.nodes).toEqual({
    ...NONE,
    reserved: 3,
  });

  await yard.apply(spilling);
  expect(await yard.plan(spilling)).toMatchObject(expected);
});

test.each([
  [
    'a type that is not listed',
    {},
    { instanceTypes: ['c6i.large'] },
    'c6i.large (On-Demand, Linux/UNIX) in us-east-1. AWS lists none',
  ],
  ['another operating system', {}, { image: { family: 'windows' } }, '(On-Demand, Windows)'],
  ['a Pricing API that is down', DOWN, {}, 'InternalErrorException'],
  [
    'a member role from before prices',
    { faults: [{ operation: 'DescribeSpotPriceHistory', error: 'UnauthorizedOperation', status: 403 }] },
    { capacity: { spot: true } },
    'update deploy/member-account.yml',
  ],
])('with %s the cost is unknown, not zero, and the change goes through', async (_, world, fields, reason) => {
  const yard = await createYard({ world: [PRICES, world] });

  const { cost, problems } = await yard.plan(group(fields));

  expect(cost).toMatchObject({ hourly: null, hourlyBefore: 0 });
  expect(cost?.unpriced?.join()).toContain(reason);
  expect(problems.filter(({ severity }) => severity === 'error')).toEqual([]);
  expect((await yard.apply(group(fields))).state).toBe('Ready');
});

test('a Pricing API that never answers leaves a plan without a price', async () => {
  const yard = await createYard();
  yard.aws.intercept((call, proceed) => (call.service === 'pricing' ? new Promise(() => {}) : proceed()));

  const { cost, changes } = await yard.plan(group());

  expect(changes.length).toBeGreaterThan(0);
  expect(cost).toMatchObject({ hourly: null, unpriced: expect.arrayContaining([expect.stringContaining('in time')]) });
});

test('no change asks for a price', async () => {
  const yard = await createYard();
  const calls = priceCalls(yard);

  await yard.apply(group());
  await yard.scale('workers', 3);
  await yard.delete('workers');

  expect(calls).toEqual([]);
});

test('many groups ask for each price once, and the table serves it until it is a day old, or longer in an outage', async () => {
  const yard = await createYard({ world: PRICES, schedules: [] });
  const calls = priceCalls(yard);
  const requests = groups(60).map((one, index) => ({
    ...one,
    instanceTypes: [index % 2 ? 'm6i.large' : 'm6i.xlarge'],
    capacity: { spot: index % 3 === 0 },
  }));

  const plans = await yard.api.plan(requests);
  expect(plans.every(({ cost }) => cost?.hourly)).toBe(true);
  expect(calls.toSorted()).toEqual(['gp3', 'm6i.large', 'm6i.large Spot', 'm6i.xlarge', 'm6i.xlarge Spot']);

  const cold = await yard.fork();
  const later = priceCalls(cold);
  cold.aws.addWorld({ Prices: [{ InstanceType: 'm6i.large', OnDemand: 7 }] });
  await cold.advance(23 * 3600);
  expect([(await cold.plan(group())).cost?.hourly, later]).toEqual([about(2 * (1 + DISK)), []]);

  await cold.advance(2 * 3600);
  cold.aws.addWorld(DOWN);
  expect((await cold.plan(group())).cost?.hourly).toEqual(about(2 * (1 + DISK)));

  await cold.advance(120);
  cold.aws.addWorld({ faults: [] });
  expect((await cold.plan(group())).cost?.hourly).toEqual(about(2 * (7 + DISK)));
});

test('prices come through empty and short pages, and to a hub in a region that has no Pricing endpoint', async () => {
  const yard = await createYard({ world: [PRICES, { emptyPages: true, pageSize: 1 }], region: 'eu-west-1' });

  const { cost } = await yard.plan(group({ instanceTypes: ['m6i.large', 'm6i.xlarge'], capacity: { spot: true } }));

  expect(cost).toMatchObject({ hourly: about(2 * (0.25 + DISK)), maxHourly: about(4 * (2.5 + DISK)) });
});

test('groups of many types share their calls, which the Pricing API throttles', async () => {
  const yard = await createYard();
  const types = ['m6i', 'c6i', 'r6i', 'm5', 'c5', 'r5'].flatMap((family) =>
    ['large', 'xlarge', '2xlarge', '4xlarge'].map((size) => `${family}.${size}`),
  );
  let calls = 0;
  yard.aws.intercept((call, proceed) => {
    if (call.service === 'pricing') calls++;
    return proceed();
  });

  const plans = await yard.api.plan(groups(24).map((one, index) => ({ ...one, instanceTypes: [types[index]] })));

  expect(new Set(plans.map(({ cost }) => cost?.hourly ?? 0))).not.toContain(0);
  expect(calls).toBeLessThanOrEqual(5);
});

test('the largest maximum is priced', async () => {
  const yard = await createYard({ world: PRICES });
  const capacity = { weights: { 'm6i.large': 2 } };

  const { cost } = await yard.plan(group({ type: 'self-managed', capacity, size: { min: 1, max: 99_999 } }));

  expect(cost?.maxHourly).toBeCloseTo(50_000 * (1 + DISK), 0);
});

test.each(['self-managed', 'managed'])('during a roll, each %s node is priced with its own volumes', async (type) => {
  const yard = await createYard({ world: PRICES });
  const withRoot = (size: number) => group({ type, size: { min: 6, max: 6 }, volumes: { root: { size } } });
  await yard.apply(withRoot(50));
  const billed = () => {
    const { instances, volumes } = yard.aws.contextOf().region;
    const nodes = Object.values(instances).filter(({ State }) => ['pending', 'running'].includes(State.Name));
    return nodes.map(({ BlockDeviceMappings }) => volumes[BlockDeviceMappings[0].Ebs.VolumeId].Size);
  };
  await yard.submit(withRoot(5000));

  const seen = new Set();
  while ((await yard.status('workers')).state !== 'Ready') {
    const hourly = about(billed().reduce((sum, size) => sum + 1 + size / 100, 0));
    seen.add([...new Set(billed())].sort().join());
    expect((await yard.live('workers')).cost?.hourly).toEqual(hourly);
    expect((await yard.api.cost()).totals.hourly).toEqual(hourly);
    expect((await yard.plan(withRoot(5000))).cost).toMatchObject({ hourlyBefore: hourly, hourly: about(6 * 51) });
    await yard.advance(70);
  }
  expect(seen).toContain('50,5000');
});

test.each(['finds nothing', 'is refused'])('prices are had even where a list with commas %s', async (reading) => {
  const yard = await createYard({ world: PRICES });
  let lists = 0;
  yard.aws.intercept(async (call, proceed) => {
    if (!JSON.stringify(call.input).includes('ANY_OF')) return proceed();
    lists++;
    return reading === 'is refused' ? fail('InvalidParameterException', 'Not so.') : { PriceList: [] };
  });

  const { cost } = await yard.plan(group({ instanceTypes: ['m6i.large', 'm6i.xlarge'] }));

  expect([lists, cost?.maxHourly]).toEqual([1, about(4 * (2.5 + DISK))]);
});
