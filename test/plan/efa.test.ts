import {
  DescribeSecurityGroupsCommand,
  EC2Client,
  paginateDescribeInstanceTypes,
  type RequestLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { instanceTypeOf } from '../../sandbox/aws/catalogue/catalogue.ts';
import { collect } from '../../shared/aws/pages.ts';
import { group } from '../support/yard.ts';
import {
  codesOf,
  liveInstances,
  offerings,
  P5,
  pendingOf,
  planned,
  planOf,
  ready,
  SELF,
  subnet,
  subnetId,
  yardWith,
} from './support.ts';

const slotsOf = ({ NetworkInterfaces = [] }: RequestLaunchTemplateData) =>
  NetworkInterfaces.map((one) => `${one.NetworkCardIndex},${one.DeviceIndex} ${one.InterfaceType}`);

const onCards = (first: number, last: number, slot: string) =>
  Array.from({ length: last - first + 1 }, (_, index) => `${first + index},${slot}`);

test.each(['fewest-addresses', 'most-bandwidth', 'plain'])('%s fits the cards of every EFA type', async (layout) => {
  const yard = await yardWith();
  const catalogue = await collect(
    paginateDescribeInstanceTypes({ client: yard.client(EC2Client) }, {}),
    (page) => page.InstanceTypes,
  );
  // p6e-gb200 uses only some of its cards, and has a test of its own.
  const types = catalogue.filter((type) => type.NetworkInfo?.EfaSupported && !type.InstanceType?.startsWith('p6e-'));
  expect(types.length).toBeGreaterThan(250);

  const previews = await yard.api.plan(
    types.map(({ InstanceType }, index) =>
      group({ name: `efa-${index}`, instanceTypes: [InstanceType], efa: { layout } }),
    ),
  );

  for (const [index, { InstanceType, NetworkInfo = {} }] of types.entries()) {
    const template = previews[index]?.changes.find(({ kind }) => kind === 'launch-template')?.input;
    const { NetworkInterfaces = [] } = (template?.LaunchTemplateData ?? {}) as RequestLaunchTemplateData;
    const efaCards = NetworkInterfaces.filter(({ InterfaceType }) => InterfaceType !== 'interface').map(
      (one) => one.NetworkCardIndex,
    );
    const places = NetworkInterfaces.map((one) => `${one.NetworkCardIndex},${one.DeviceIndex}`);
    const addressed = NetworkInterfaces.filter(({ InterfaceType }) => InterfaceType !== 'efa-only');
    const efas = NetworkInfo.EfaInfo?.MaximumEfaInterfaces;

    expect([efaCards.length, new Set(efaCards).size], InstanceType).toEqual([efas, efas]);
    expect(new Set(places).size, InstanceType).toBe(places.length);
    expect(addressed[0], InstanceType).toMatchObject({ NetworkCardIndex: 0, DeviceIndex: 0 });
    if (layout === 'fewest-addresses') expect(addressed, InstanceType).toHaveLength(1);
    for (const { NetworkCardIndex, DeviceIndex = Infinity } of NetworkInterfaces) {
      const card = NetworkInfo.NetworkCards?.find((one) => one.NetworkCardIndex === NetworkCardIndex);
      expect(DeviceIndex, InstanceType).toBeLessThan(card?.MaximumNetworkInterfaces ?? 0);
    }
  }
});

test.each([
  ['p5.48xlarge', ['0,0 interface', '0,1 efa-only', ...onCards(1, 31, '0 efa-only')]],
  ['p6-b300.48xlarge', ['0,0 interface', ...onCards(1, 16, '0 efa-only')]],
  ['hpc6id.32xlarge', ['0,0 efa', '1,0 efa-only']],
  ['c5n.18xlarge', ['0,0 efa']],
])('%s gets its own layout, and its nodes join', async (type, slots) => {
  const yard = await yardWith();
  const request = { instanceTypes: [type], efa: true };

  expect(slotsOf((await planned(yard, request)).data)).toEqual(slots);
  await ready(yard, request);
  expect(pendingOf(await yard.plan(group(request)))).toEqual([]);
});

function typeWithCards(InstanceType: string, efas: number, cards: object[]) {
  const like = instanceTypeOf('p6-b300.48xlarge');
  const NetworkCards = cards.map((card, NetworkCardIndex) => ({ NetworkCardIndex, ...card }));
  return {
    ...like,
    InstanceType,
    NetworkInfo: { ...like?.NetworkInfo, EfaInfo: { MaximumEfaInterfaces: efas }, NetworkCards },
  };
}

test('p6e-gb200 gets the four cards that AWS advises', async () => {
  const cards = Array.from({ length: 17 }, (_, index) => ({ MaximumNetworkInterfaces: index % 2 ? 1 : 2 }));
  const InstanceTypes = [typeWithCards('p6e-gb200.36xlarge', 16, cards)];

  const { data } = await planOf({ instanceTypes: ['p6e-gb200.36xlarge'], efa: true }, { InstanceTypes });

  expect(slotsOf(data)).toEqual(['0,0 interface', '1,0 efa-only', '5,0 efa-only', '9,0 efa-only', '13,0 efa-only']);
});

test('the interface types that EC2 lists for a card are obeyed', async () => {
  const kinds = [['interface', 'efa', 'efa-only'], ['interface'], ['efa-only']];
  const cards = kinds.map((InterfaceTypes) => ({ InterfaceTypes, MaximumNetworkInterfaces: 2 }));
  const InstanceTypes = [typeWithCards('p9.48xlarge', 2, cards)];

  const { data } = await planOf({ instanceTypes: ['p9.48xlarge'], efa: { layout: 'plain' } }, { InstanceTypes });

  expect(slotsOf(data)).toEqual(['0,0 efa', '2,0 efa-only']);
});

test('p5 and p4d together get the four cards that both have', async () => {
  const yard = await yardWith();
  const request = { instanceTypes: ['p5.48xlarge', 'p4d.24xlarge'], efa: true };

  const { data, preview } = await planned(yard, request);

  expect(slotsOf(data)).toEqual(['0,0 interface', '0,1 efa-only', ...onCards(1, 3, '0 efa-only')]);
  expect(codesOf(preview)).toContain('EfaCardsUnused');
  await ready(yard, request);
});

test("the EFA group talks to itself both ways, and only the cluster's group carries the cluster tag", async () => {
  const yard = await yardWith();
  await ready(yard, { ...P5, ...SELF, tags: { 'kubernetes.io/cluster/ml': 'owned' } });

  const [instance] = await liveInstances(yard);
  const GroupIds = instance?.SecurityGroups?.map(({ GroupId = '' }) => GroupId);
  const { SecurityGroups = [] } = await yard.client(EC2Client).send(new DescribeSecurityGroupsCommand({ GroupIds }));

  const efa = SecurityGroups.find(({ GroupName }) => GroupName?.endsWith('-efa'));
  const withItself = expect.objectContaining({
    IpProtocol: '-1',
    UserIdGroupPairs: [expect.objectContaining({ GroupId: efa?.GroupId })],
  });
  expect(efa?.IpPermissions).toContainEqual(withItself);
  expect(efa?.IpPermissionsEgress).toContainEqual(withItself);
  const tagged = SecurityGroups.filter(({ Tags }) => Tags?.some(({ Key }) => Key === 'kubernetes.io/cluster/ml'));
  expect([SecurityGroups.length, tagged.length]).toEqual([2, 1]);
});

test('without zones, EFA takes the roomiest subnet of the zones that offer the type', async () => {
  const Subnets = [
    subnet('a1'),
    subnet('b1', { AvailableIpAddressCount: 50 }),
    subnet('c1', { AvailableIpAddressCount: 90 }),
    subnet('c2', { AvailableIpAddressCount: 900 }),
  ];

  const { nodegroup, data, placementGroups } = await planOf(P5, {
    Subnets,
    InstanceTypeOfferings: offerings({ 'p5.48xlarge': 'bc' }),
  });

  expect(nodegroup?.subnets).toEqual([subnetId('c2')]);
  expect(placementGroups).toMatchObject([{ Strategy: 'cluster', GroupName: data.Placement?.GroupName }]);
});

test('a type with EFA but no cluster placement gets no placement group', async () => {
  const { placementGroups, data } = await planOf({ instanceTypes: ['vt1.24xlarge'], efa: true });

  expect([placementGroups, data.Placement]).toEqual([[], undefined]);
});

test('a self-managed p5 is told of the pod slots that its EFA takes', async () => {
  const { data } = await planOf({ ...P5, ...SELF });

  expect(Buffer.from(data.UserData ?? '', 'base64').toString()).toMatch(/maxPods: 51\b/);
});

test('ENA Express goes on the interfaces that carry IP', async () => {
  const { data } = await planOf({ ...P5, network: { enaExpress: { udp: true } } });

  const express = data.NetworkInterfaces?.filter(({ EnaSrdSpecification }) => EnaSrdSpecification);
  expect(express).toMatchObject([
    {
      InterfaceType: 'interface',
      EnaSrdSpecification: { EnaSrdEnabled: true, EnaSrdUdpSpecification: { EnaSrdUdpEnabled: true } },
    },
  ]);
});
