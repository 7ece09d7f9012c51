import { expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import {
  change,
  cluster,
  codesOf,
  errorsOf,
  type Fields,
  liveAsgs,
  offerings,
  pendingOf,
  planned,
  planOf,
  ready,
  SELF,
  subnet,
  subnetId,
  yardWith,
} from './support.ts';

const VpcId = 'vpc-0123456789abcdef0';
const ELB = 'kubernetes.io/role/internal-elb';

const tagged = (name: string, ...keys: string[]) =>
  subnet(name, { VpcId, Tags: keys.map((Key) => ({ Key, Value: '1' })) });
const tiny = (name: string) => subnet(name, { VpcId, CidrBlock: '10.0.250.0/28', AvailableIpAddressCount: 10 });

const vpc = (listed: string[], ...Subnets: Fields[]) => ({
  Clusters: [cluster({ resourcesVpcConfig: { vpcId: VpcId, subnetIds: listed.map(subnetId) } })],
  Subnets,
});

const WITH_DATABASE = vpc(['a1', 'b1'], tagged('a1', ELB), tagged('b1', ELB), tagged('c3', 'Name'));

test.each<[string, Fields, string[]]>([
  ['a database', WITH_DATABASE, ['a1', 'b1']],
  ['the control plane', vpc(['a0', 'b0'], tiny('a0'), tiny('b0'), tagged('a1', ELB), tagged('b5')), ['a1']],
  ['pods', vpc(['a1'], tagged('a1'), tagged('b2', 'kubernetes.io/role/cni', 'kubernetes.io/cluster/ml')), ['a1']],
  ['another cluster', vpc(['a1'], tagged('a1'), tagged('b2', ELB, 'kubernetes.io/cluster/other')), ['a1']],
])('a zone is not filled with a subnet that is meant for %s', async (_what, facts, expected) => {
  const { nodegroup, preview } = await planOf({}, facts);

  expect([nodegroup?.subnets, codesOf(preview)]).toEqual([expected.map(subnetId), []]);
});

test.each<[string, Fields, Fields]>([
  ['is named', { zones: ['us-east-1c'] }, {}],
  ['alone offers the type', {}, { InstanceTypeOfferings: offerings({ 'm6i.large': 'c' }) }],
])('such a subnet serves, with a warning, in a zone that %s', async (_why, request, facts) => {
  const { nodegroup, preview } = await planOf(request, { ...WITH_DATABASE, ...facts });

  expect([nodegroup?.subnets, codesOf(preview)]).toEqual([[subnetId('c3')], ['SubnetGuessed']]);
});

test.each([{}, SELF])('a live group keeps the subnets that a new one would not choose: %j', async (request) => {
  const yard = await yardWith(vpc(['a1'], tagged('a1', ELB), tagged('b1', ELB), tagged('c3', ELB)));
  await ready(yard, request);

  await change(yard, { Subnets: [tagged('c3', 'Name'), tiny('b1'), tagged('b2', ELB)] });

  expect(pendingOf(await yard.plan(group(request)))).toEqual([]);
  const { zones } = await ready(yard, { ...request, instanceTypes: ['m6a.large'] });
  expect(zones).toEqual(['us-east-1a', 'us-east-1b', 'us-east-1c']);
  expect((await liveAsgs(yard))[0]?.VPCZoneIdentifier).toBe(['a1', 'b1', 'c3'].map(subnetId).join());
});

test('the first Graviton is refused with Amazon Linux 2023, and taken with Bottlerocket', async () => {
  const yard = await yardWith();
  const a1 = { instanceTypes: ['a1.large'] };
  const asFallback = { instanceTypes: ['m6g.large'], capacity: { fallback: a1 } };

  expect(errorsOf(await yard.plan(group(a1)))).toMatchObject([{ code: 'ImageCannotBoot', path: 'instanceTypes[0]' }]);
  expect(codesOf(await yard.plan(group(asFallback)))).toEqual(['ImageCannotBoot']);
  await planned(yard, { ...a1, image: { family: 'bottlerocket' } });
});

test('requirements do not pick the first Graviton', async () => {
  const instanceRequirements = { vcpus: 2, memory: 4, architecture: 'arm64' };

  const { nodegroup } = await planOf({ instanceTypes: [], instanceRequirements, capacity: { spot: true } });

  expect(nodegroup?.instanceTypes).toContain('c6g.large');
  expect(nodegroup?.instanceTypes).not.toContain('a1.large');
});

test('an image that boots only by UEFI is refused on a type that has none', async () => {
  const ImageId = 'ami-0123456789abcdef0';
  const yard = await yardWith({ Images: [{ ImageId, Name: 'amazon-eks-node-al2023-1.35', BootMode: 'uefi' }] });

  expect(codesOf(await yard.plan(group({ image: { id: ImageId }, instanceTypes: ['m4.large'] })))).toEqual([
    'ImageCannotBoot',
  ]);
});

test('in a Local Zone volumes are gp2, and gp3 is warned of', async () => {
  const edge = { ...SELF, zones: ['us-east-1-mia-1a'] };

  const byDefault = await planOf({ ...edge, volumes: { data: [{ name: 'cache', size: 10 }] } });
  const tuned = await planOf({ ...edge, volumes: { root: { iops: 4000 } } });

  expect(byDefault.data.BlockDeviceMappings?.map(({ Ebs }) => Ebs?.VolumeType)).toEqual(['gp2', 'gp2']);
  expect(codesOf(byDefault.preview)).toEqual([]);
  expect([tuned.data.BlockDeviceMappings?.[0]?.Ebs?.VolumeType, codesOf(tuned.preview)]).toEqual([
    'gp3',
    ['VolumeTypeAtEdge'],
  ]);
});

test('a p3 group gets the NVIDIA image and becomes Ready', async () => {
  const yard = await yardWith();
  const p3 = { instanceTypes: ['p3.8xlarge'] };

  expect((await planned(yard, p3)).nodegroup?.amiType).toBe('AL2023_x86_64_NVIDIA');
  await ready(yard, p3);
});

test('p6e-gb200 comes only in a Capacity Block, and from Kubernetes 1.33', async () => {
  const yard = await yardWith();
  const gb200 = { instanceTypes: ['p6e-gb200.36xlarge'], efa: true };
  const inBlock = { ...gb200, capacity: { reservation: 'cr-0123456789abcdef0', block: true } };

  expect(codesOf(await yard.plan(group(gb200)))).toContain('OnDemandNotSupported');
  await ready(yard, inBlock);
  expect(
    errorsOf(await yard.plan(group({ ...inBlock, ...SELF, name: 'old', image: { kubernetesVersion: '1.32' } }))),
  ).toContainEqual(expect.objectContaining({ code: 'VersionTooOld' }));
});
