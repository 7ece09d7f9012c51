import { expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { ACCOUNT, change, cluster, codesOf, pendingOf, planned, planOf, ready, SELF, yardWith } from './support.ts';

const AMI = 'ami-0123456789abcdef0';
const OLD_CLUSTER = { Clusters: [cluster({ version: '1.32' })] };

test.each([
  ['m6i.large', {}, 'AL2023_x86_64_STANDARD'],
  ['m7g.large', {}, 'AL2023_ARM_64_STANDARD'],
  ['g6.xlarge', {}, 'AL2023_x86_64_NVIDIA'],
  ['g6f.large', {}, 'AL2023_x86_64_NVIDIA'],
  ['g5g.xlarge', {}, 'AL2023_ARM_64_NVIDIA'],
  ['g4ad.xlarge', {}, 'AL2023_x86_64_STANDARD'],
  ['inf1.xlarge', {}, 'AL2023_x86_64_NEURON'],
  ['trn1.2xlarge', {}, 'AL2023_x86_64_NEURON'],
  ['m7g.large', { family: 'al2' }, 'AL2_ARM_64'],
  ['inf2.xlarge', { family: 'al2' }, 'AL2_x86_64_GPU'],
  ['inf2.xlarge', { family: 'bottlerocket' }, 'BOTTLEROCKET_x86_64'],
  ['g5g.xlarge', { family: 'bottlerocket', edition: 'fips' }, 'BOTTLEROCKET_ARM_64_NVIDIA_FIPS'],
  ['m6i.large', { family: 'windows' }, 'WINDOWS_CORE_2022_x86_64'],
  ['m6i.large', { family: 'windows', edition: '2019-full' }, 'WINDOWS_FULL_2019_x86_64'],
])('a managed %s with %j is %s, at a named release', async (type, image, amiType) => {
  const { nodegroup, data } = await planOf({ instanceTypes: [type], image }, OLD_CLUSTER);

  expect(nodegroup).toMatchObject({ amiType, version: '1.32', releaseVersion: expect.stringMatching(/^1\./) });
  expect(data.ImageId).toBeUndefined();
});

test.each(['al2023', 'al2', 'bottlerocket', 'ubuntu', 'windows'])(
  '%s nodes join in both kinds of group',
  async (family) => {
    const yard = await yardWith(OLD_CLUSTER);

    for (const type of ['managed', 'self-managed']) {
      const request = { name: type, type, image: { family } };
      const status = await ready(yard, request);

      expect(status.image).toMatchObject({ family, id: expect.stringMatching(/^ami-/) });
      expect(pendingOf(await yard.plan(group(request)))).toEqual([]);
    }
  },
);

test('a managed group with an AMI id bootstraps itself, and tells EKS nothing of the image', async () => {
  const yard = await yardWith({
    Images: [{ ImageId: AMI, Name: 'copy of amazon-eks-node-al2023-x86_64-standard-1.35-v1' }],
  });

  const { nodegroup, data } = await planned(yard, { image: { id: AMI } });

  expect(data.ImageId).toBe(AMI);
  expect([nodegroup?.amiType, nodegroup?.version, nodegroup?.releaseVersion]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(Buffer.from(data.UserData ?? '', 'base64').toString()).toMatch(
    /apiServerEndpoint.*certificateAuthority.*cidr/s,
  );
  await ready(yard, { image: { id: AMI } });
});

test("a name finds the owner's newest image for the type's architecture", async () => {
  const image = (digit: number, Architecture: string, OwnerId = ACCOUNT) => ({
    ImageId: `ami-0000000000000000${digit}`,
    Name: `golden-${digit}`,
    CreationDate: `2026-0${digit}-01T00:00:00.000Z`,
    Architecture,
    OwnerId,
  });
  const Images = [image(2, 'x86_64'), image(1, 'x86_64'), image(3, 'arm64'), image(4, 'x86_64', '999988887777')];

  const { data } = await planOf({ image: { family: 'al2023', name: 'golden-*', owner: ACCOUNT } }, { Images });

  expect(data.ImageId).toBe('ami-00000000000000002');
});

test('a parameter gives its image, and a value that is no image id is never repeated', async () => {
  const Parameters = [
    { Name: '/nodeyard/ami', Value: AMI },
    { Name: '/nodeyard/other', Value: 'hunter2' },
  ];
  const yard = await yardWith({ Parameters });
  const from = (ssmParameter: string) => ({ image: { family: 'al2023', ssmParameter } });

  expect((await planned(yard, from('/nodeyard/ami'))).data.ImageId).toBe(AMI);
  const refused = await yard.plan(group(from('/nodeyard/other')));
  expect(codesOf(refused)).toEqual(['ImageNotFound']);
  expect(JSON.stringify(refused)).not.toContain('hunter2');
});

test.each(['managed', 'self-managed'])('a %s group keeps its image until it is upgraded', async (type) => {
  const yard = await yardWith({ Clusters: [cluster({ version: '1.34' })] });
  const first = await ready(yard, { type });

  await change(yard, { publishImages: true, Clusters: [cluster({ version: '1.35' })] });
  expect(pendingOf(await yard.plan(group({ type })))).toEqual([]);
  expect((await ready(yard, { type, tags: { a: 'b' } })).image).toEqual(first.image);

  const upgraded = await yard.upgrade('workers', { kubernetesVersion: '1.35' });
  expect(upgraded).toMatchObject({ state: 'Ready', image: { release: expect.stringMatching(/^1\.35\./) } });
});

test.each(['al2023', 'bottlerocket', 'windows', 'ubuntu'])(
  'an earlier %s release can be asked for by name',
  async (family) => {
    const yard = await yardWith();
    const { image } = await ready(yard, { ...SELF, image: { family } });
    await change(yard, { publishImages: true });

    const { data } = await planned(yard, { ...SELF, name: 'second', image: { family, release: image?.release } });

    expect(image?.release).toBeDefined();
    expect(data.ImageId).toBe(image?.id);
  },
);

test('other types keep the pinned image unless they need another variant', async () => {
  const yard = await yardWith();
  const first = await ready(yard, SELF);
  await change(yard, { publishImages: true });

  expect((await ready(yard, { ...SELF, instanceTypes: ['c6i.large'] })).image).toEqual(first.image);
  expect((await ready(yard, { ...SELF, instanceTypes: ['g6.xlarge'] })).image?.id).not.toBe(first.image?.id);
});

test('a managed group cannot go back to an older version of Kubernetes', async () => {
  const yard = await yardWith();
  await ready(yard);

  expect(codesOf(await yard.plan(group({ image: { kubernetesVersion: '1.34' } })))).toEqual(['ImageDowngrade']);
});

test('a managed group that trails its cluster must be upgraded before it is replaced', async () => {
  const yard = await yardWith({ Clusters: [cluster({ version: '1.34' })] });
  await ready(yard);
  await change(yard, { Clusters: [cluster({ version: '1.35' })] });

  const { problems } = await yard.plan(group({ instanceTypes: ['c6i.large'] }));

  expect(problems).toMatchObject([{ code: 'VersionSkew', message: expect.stringContaining('nodeyard upgrade') }]);
});
