import { expect, test } from 'vitest';
import { nodeHash, shapeHash } from '../../shared/plan/units/hashes.ts';
import { getGroup } from '../../shared/store/groups.ts';
import { cluster, type Fields, P5, planned, ready, SELF, subnet, yardWith } from './support.ts';

// These values are in users' launch templates and tables. A new node hash reaches every group at its next roll.
// Names, shape hashes and pins must not change at all.

test('the hashes keep their stored format, whatever the order of keys', () => {
  const makeup = { userDataDigest: 'abc', choices: { version: '1.35' } };

  expect(nodeHash({ ...makeup, data: { ImageId: 'ami-1', EbsOptimized: true } })).toBe(
    'v1:79588383a19fdc5c9afccb1ed9ed4e23',
  );
  expect(nodeHash({ ...makeup, data: { EbsOptimized: true, ImageId: 'ami-1', KeyName: undefined } })).toBe(
    'v1:79588383a19fdc5c9afccb1ed9ed4e23',
  );
  expect(shapeHash({ type: 'managed', subnets: ['subnet-1'] })).toBe('v1:fb786a06a7ef918e');
});

const AMI = 'ami-0123456789abcdef0';
const RELEASE = '/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/x86_64/nvidia/recommended';
const FIXED_WORLD = {
  Clusters: [
    cluster({
      endpoint: 'https://ml.example.com',
      certificateAuthority: { data: 'Q0E=' },
      kubernetesNetworkConfig: { serviceIpv4Cidr: '172.20.0.0/16' },
      resourcesVpcConfig: { vpcId: 'vpc-0123456789abcdef0', clusterSecurityGroupId: 'sg-0123456789abcdef0' },
    }),
  ],
  Subnets: [subnet('a1', { AvailabilityZoneId: 'use1-az1', VpcId: 'vpc-0123456789abcdef0' })],
  Images: [{ ImageId: AMI, Name: 'amazon-eks-node-al2023-x86_64-nvidia-1.35-v20260101' }],
  Parameters: [
    { Name: `${RELEASE}/image_id`, Value: AMI },
    { Name: `${RELEASE}/release_version`, Value: '1.35.0-20260101' },
  ],
};

test.each([
  ['managed', ['workers', 'v1:9066a21054c25994', 'v1:8cf6215e4930e1692a472e588326a74b']],
  ['self-managed', ['ml-workers-46e0afc8', 'v1:d069fcf2c921849c', 'v1:ff22a018d6646786505473ad153bbc96']],
])('a %s group keeps its names, hashes and pins from release to release', async (type, expected) => {
  const yard = await yardWith(FIXED_WORLD);
  const request = { ...P5, type, size: { min: 0, max: 2 }, labels: { team: 'research' } };

  const { templates } = await planned(yard, request);
  await ready(yard, request);

  const { inventory, desired } = await getGroup(yard.host, yard.idOf('workers'));
  const { image, zones, instanceTypes } = desired.pins;
  const reasons = [image?.chosenFor, zones?.chosenFor, zones?.subnetsChosenFor, instanceTypes?.chosenFor];
  expect([inventory.units[0].name, inventory.units[0].shapeHash, templates[0]?.VersionDescription]).toEqual(expected);
  expect(reasons).toEqual(['0e29a9e7e3f4d8aa', '7129ff31d4775de6', '6409b4127540461b', '7a8a2f54b229558d']);
});

test.each<[Fields, Fields, boolean]>([
  [{}, { size: { min: 0, max: 9 }, tags: { a: 'b' }, labels: { a: 'b' }, taints: ['a:NoSchedule'] }, false],
  [SELF, { size: { min: 0, max: 9 }, tags: { a: 'b' }, autoScalingGroup: { metrics: true } }, false],
  [SELF, { labels: { a: 'b' } }, true],
  [SELF, { capacity: { spot: true } }, true],
  [{ image: { id: AMI } }, { taints: ['a:NoSchedule'] }, true],
  [{}, { volumes: { root: { size: 90 } } }, true],
  [{}, { userData: { before: ['true'] } }, true],
])('from %j, adding %j makes other nodes: %s', async (request, added, rolls) => {
  const yard = await yardWith();
  const hashOf = async (fields: Fields) => (await planned(yard, fields)).templates[0]?.VersionDescription;

  expect((await hashOf(request)) !== (await hashOf({ ...request, ...added }))).toBe(rolls);
});
