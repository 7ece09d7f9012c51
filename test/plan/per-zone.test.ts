import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitCount } from '../../shared/plan/units/zone-split.ts';
import { tagMap } from '../../shared/spec/tags.ts';
import { liveInstances, P5, planned, planOf, ready, SELF, subnet, subnetId, yardWith } from './support.ts';

const PER_ZONE = { layout: 'per-zone', zones: ['us-east-1c', 'us-east-1a', 'us-east-1b'] };

test.each([
  [7, [3, 2, 2]],
  [1, [1, 0, 0, 0]],
])('%i is split as %j', (value, shares) => {
  expect(shares.map((_, zone) => splitCount(value, zone, shares.length))).toEqual(shares);
});

test('shares add up, and a larger count never gives a zone less', () => {
  const property = fc.property(fc.nat(500), fc.integer({ min: 1, max: 9 }), (value, zones) => {
    const shares = Array.from({ length: zones }, (_, zone) => splitCount(value, zone, zones));
    expect(shares.reduce((sum, share) => sum + share)).toBe(value);
    expect(shares.every((share, zone) => share <= splitCount(value + 1, zone, zones))).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});

test('each zone gets its own group, subnet and label, in the order of the request', async () => {
  const yard = await yardWith({ Subnets: [subnet('a1'), subnet('b1'), subnet('c1')] });
  const request = { ...PER_ZONE, size: { min: 2, desired: 4, max: 10 } };

  const { nodegroups } = await planned(yard, request);

  expect(nodegroups.map((one) => [one.nodegroupName, one.subnets, one.scalingConfig, one.labels])).toEqual(
    [
      ['c', 1, 2, 4],
      ['a', 1, 1, 3],
      ['b', 0, 1, 3],
    ].map(([letter, minSize, desiredSize, maxSize]) => [
      `workers-us-east-1${letter}`,
      [subnetId(`${letter}1`)],
      { minSize, desiredSize, maxSize },
      { 'topology.ebs.csi.aws.com/zone': `us-east-1${letter}` },
    ]),
  );
  expect((await ready(yard, request)).nodes).toEqual({ ready: 4, desired: 4 });
});

test('an empty zone can be woken by a pod whose volume is there', async () => {
  const { asgs } = await planOf({ ...SELF, ...PER_ZONE, size: { min: 0, max: 3 } });

  const hints = asgs.map(
    ({ Tags }) => tagMap(Tags)['k8s.io/cluster-autoscaler/node-template/label/topology.ebs.csi.aws.com/zone'],
  );
  expect(hints).toEqual(PER_ZONE.zones);
});

test('a surge of one over three zones still rolls every zone', async () => {
  const yard = await yardWith();
  const request = { ...SELF, ...PER_ZONE, size: { min: 3 }, update: { maxSurge: 1, maxUnavailable: 0 } };
  await ready(yard, request);

  await ready(yard, { ...request, instanceTypes: ['c6i.large'] });

  expect((await liveInstances(yard)).map(({ InstanceType }) => InstanceType)).toEqual(Array(3).fill('c6i.large'));
});

test('a managed zone never gets less than one unavailable, or a larger share than the group', async () => {
  const counts = await planOf({ ...PER_ZONE, update: { maxUnavailable: 2 } });
  const percents = await planOf({ ...PER_ZONE, update: { maxUnavailable: '50%' } });

  expect(counts.nodegroups.map(({ updateConfig }) => updateConfig?.maxUnavailable)).toEqual([1, 1, 1]);
  expect(percents.nodegroups.map(({ updateConfig }) => updateConfig)).toMatchObject(
    Array(3).fill({ maxUnavailablePercentage: 50 }),
  );
});

test('the On-Demand base is of the whole group', async () => {
  const { asgs } = await planOf({ ...SELF, ...PER_ZONE, capacity: { spot: true, onDemand: { base: 4 } } });

  expect(asgs.map((asg) => asg.MixedInstancesPolicy?.InstancesDistribution?.OnDemandBaseCapacity)).toEqual([2, 1, 1]);
});

test('per-zone EFA gets a placement group in each zone', async () => {
  const yard = await yardWith();

  await ready(yard, { ...P5, ...PER_ZONE, size: { min: 3 } });

  expect(new Set((await liveInstances(yard)).map(({ Placement }) => Placement?.GroupName)).size).toBe(3);
});

test('the longest names still fit AWS', async () => {
  const yard = await yardWith();
  const long = { ...PER_ZONE, cluster: { name: 'c'.repeat(100), region: 'us-east-1' } };

  const managed = await ready(yard, { ...long, name: 'm'.repeat(63) });
  const selfManaged = await ready(yard, { ...long, ...SELF, name: 's'.repeat(63) });

  expect([managed.nodes.ready, selfManaged.nodes.ready]).toEqual([2, 2]);
});
