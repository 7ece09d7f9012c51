import { DescribePlacementGroupsCommand, EC2Client } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { change, liveInstances, offerings, P5, pendingOf, ready, SELF, yardWith } from './support.ts';

const short = (...letters: string[]) =>
  letters.map((letter) => ({ instanceType: 'p5.48xlarge', zone: `us-east-1${letter}` }));

test.each(['managed', 'self-managed'])(
  'an empty %s group moves zone with its placement group, and stays',
  async (type) => {
    const yard = await yardWith({ shortages: short('a', 'b') });
    const request = {
      ...P5,
      type,
      zones: ['us-east-1a'],
      capacity: { fallback: { zones: ['us-east-1b', 'us-east-1c'] } },
    };

    expect((await ready(yard, request)).zones).toEqual(['us-east-1c']);

    const { PlacementGroups } = await yard.client(EC2Client).send(new DescribePlacementGroupsCommand({}));
    expect(PlacementGroups?.map(({ GroupName }) => GroupName)).toEqual([
      (await liveInstances(yard))[0]?.Placement?.GroupName,
    ]);
    await change(yard, { shortages: [] });
    expect(pendingOf(await yard.plan(group(request)))).toEqual([]);
    expect((await ready(yard, { ...request, tags: { a: 'b' } })).zones).toEqual(['us-east-1c']);
  },
);

test('when every zone is short, the next type gets a layout of its own', async () => {
  const yard = await yardWith({ shortages: short('a', 'b') });
  const fallback = { zones: ['us-east-1b'], instanceTypes: ['p4d.24xlarge'] };
  const request = { ...P5, ...SELF, zones: ['us-east-1a'], capacity: { fallback } };

  await ready(yard, request);

  const [instance] = await liveInstances(yard);
  expect(instance).toMatchObject({ InstanceType: 'p4d.24xlarge', Placement: { AvailabilityZone: 'us-east-1a' } });
  expect(instance?.NetworkInterfaces).toHaveLength(5);
  expect(pendingOf(await yard.plan(group(request)))).toEqual([]);
});

test('an EFA group that names no zone tries those that offer its type', async () => {
  const yard = await yardWith({ shortages: short('b'), InstanceTypeOfferings: offerings({ 'p5.48xlarge': 'bd' }) });

  expect((await ready(yard, { ...P5, ...SELF })).zones).toEqual(['us-east-1d']);
});

test('a group that names its zone and no fallback waits there', async () => {
  const yard = await yardWith({ shortages: short('a') });

  await yard.submit(group({ ...P5, ...SELF, zones: ['us-east-1a'] }));
  await yard.advance(900);

  expect(await yard.status('workers')).toMatchObject({ state: 'WaitingForCapacity', zones: ['us-east-1a'] });
});

test('a changed zone starts afresh, whatever the group fell back to', async () => {
  const yard = await yardWith({ shortages: short('a') });
  const request = { ...P5, ...SELF, capacity: { fallback: { zones: ['us-east-1b'] } } };
  await ready(yard, { ...request, zones: ['us-east-1a'] });

  expect((await ready(yard, { ...request, zones: ['us-east-1c'] })).zones).toEqual(['us-east-1c']);
});

test('a fallback type on which kubelet would not start is refused at plan', async () => {
  const yard = await yardWith();
  const { problems } = await yard.plan(
    group({
      ...SELF,
      instanceTypes: ['m6i.4xlarge'],
      zones: ['us-east-1a'],
      capacity: { fallback: { instanceTypes: ['m5.4xlarge', 'm6i.large'] } },
      kubelet: { config: { kubeReserved: { memory: '12Gi' } } },
    }),
  );

  expect(problems).toMatchObject([
    { severity: 'error', code: 'InvalidSetting', path: 'capacity.fallback.instanceTypes[1]' },
  ]);
});
