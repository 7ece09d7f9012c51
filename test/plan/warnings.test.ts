import { expect, test } from 'vitest';
import { type Fields, offerings, planOf, SELF } from './support.ts';

const GROUP = 'sg-0123456789abcdef0';
const AMI = 'ami-0123456789abcdef0';
const TAGGED = { SecurityGroups: [{ GroupId: GROUP, Tags: [{ Key: 'kubernetes.io/cluster/ml', Value: 'owned' }] }] };

const CASES: [code: string, request: Fields, facts?: Fields][] = [
  ['UnevenInstanceTypes', { instanceTypes: ['m6i.large', 'm6i.xlarge'] }],
  ['AlwaysEbsOptimized', { ebsOptimized: false }],
  [
    'InstanceTypeNotOffered',
    { instanceTypes: ['m6i.large', 'm5.large'], zones: ['us-east-1a', 'us-east-1b'] },
    { InstanceTypeOfferings: offerings({ 'm6i.large': 'a', 'm5.large': 'ab' }) },
  ],
  [
    'FallbackZoneUnusable',
    { capacity: { fallback: { zones: ['us-east-1b'] } } },
    { InstanceTypeOfferings: offerings({ 'm6i.large': 'a' }) },
  ],
  ['ManagedGroupQuota', { size: { min: 0, max: 500 } }],
  ['SurgeSetByEks', { update: { maxSurge: 3 } }],
  ['SpreadGroupTooSmall', { zones: ['us-east-1a'], size: { min: 1, max: 8 }, placement: { strategy: 'spread' } }],
  ['ClusterTagOnTwoGroups', { network: { securityGroups: [GROUP] } }, TAGGED],
  ['TooManySecurityGroups', { network: { securityGroups: [1, 2, 3, 4, 5].map((digit) => `sg-0000000${digit}`) } }],
  ['ImageLacksDrivers', { instanceTypes: ['g6.xlarge'], image: { family: 'ubuntu' }, addons: ['nvidia'] }],
  [
    'ImageFamilyMismatch',
    { image: { id: AMI, family: 'al2023' } },
    { Images: [{ ImageId: AMI, Name: 'bottlerocket-1' }] },
  ],
  ['RootSnapshot', { ...SELF, volumes: { root: { snapshot: 'snap-0123456789abcdef0' } } }],
  ['AutoscalerTagsFromEks', { autoscaler: { enabled: false } }],
];

test.each(CASES)('%s warns, and the plan goes ahead', async (code, request, facts) => {
  const { preview, templates } = await planOf(request, facts);

  expect(preview.problems).toMatchObject([{ severity: 'warning', code }]);
  expect(templates).toHaveLength(1);
});
