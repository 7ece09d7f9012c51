import { describe, expect, test } from 'vitest';
import { group, type Yard } from '../support/yard.ts';
import { ACCOUNT, change, denied, type Fields, ready, yardWith } from './support.ts';

const KEY = `arn:aws:kms:us-east-1:${ACCOUNT}:key/company`;
const AMI = 'ami-0123456789abcdef0';
const SNAPSHOT = 'snap-0123456789abcdef0';

const adminsOnly = {
  Statement: [{ Effect: 'Allow', Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` }, Action: 'kms:*', Resource: '*' }],
};
const ROLES = { Roles: [{ RoleName: 'AWSServiceRoleForAutoScaling' }] };
const CLOSED_KEY = { ...ROLES, Keys: [{ KeyMetadata: { KeyId: 'company' }, Policy: adminsOnly }] };
const CLOSED_DEFAULT = { ...CLOSED_KEY, KmsKeyId: KEY };
const PLAIN = { volumes: { root: { encrypted: false } } };

const image = (fields: Fields) => ({
  Images: [{ ImageId: AMI, Name: 'amazon-eks-node-al2023-x86_64-standard-1.35-custom', ...fields }],
});
const ENCRYPTED_IMAGE = image({
  BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize: 20, SnapshotId: SNAPSHOT, Encrypted: true } }],
});
const snapshotUnder = (KmsKeyId: string) => ({
  Snapshots: [{ SnapshotId: SNAPSHOT, VolumeSize: 20, Encrypted: true, KmsKeyId }],
});
const CUSTOM = { image: { id: AMI } };
const vpc = (fields: Fields) => ({ Vpcs: [{ VpcId: 'vpc-0123456789abcdef0', ...fields }] });
const ENFORCING = vpc({ EncryptionControl: { Mode: 'enforce', State: 'available' } });
const IMDS_V2_ONLY = { AccountLevel: { HttpTokensEnforced: 'enabled' } };

const verdicts = async (yard: Yard, fields: Fields) =>
  (await yard.plan(group(fields))).problems.map(({ severity, code, path }) => `${severity} ${code} ${path}`);

const CASES: [what: string, facts: Fields, request: Fields, verdicts: string[]][] = [
  ['tags in the metadata by default', { AccountLevel: { InstanceMetadataTags: 'enabled' } }, {}, []],
  ['IMDSv2 enforced', IMDS_V2_ONLY, {}, []],
  [
    'IMDSv2 enforced and not asked for',
    IMDS_V2_ONLY,
    { metadata: { tokens: 'optional' } },
    ['error MetadataTokensEnforced metadata.tokens'],
  ],
  ['a default key that Auto Scaling may use', { KmsKeyId: KEY }, {}, []],
  ['a closed default key', CLOSED_DEFAULT, {}, ['error KmsKeyNotAccessible volumes.root']],
  ['a deleted default key', { KmsKeyId: KEY, Keys: [] }, {}, ['error KmsKeyNotFound volumes.root']],
  ["a closed default key and AWS's named", CLOSED_DEFAULT, { volumes: { root: { kmsKey: 'alias/aws/ebs' } } }, []],
  ['a closed default key and plain volumes', CLOSED_DEFAULT, PLAIN, []],
  [
    'a closed default key that plain volumes get too',
    { ...CLOSED_DEFAULT, EbsEncryptionByDefault: true },
    PLAIN,
    ['error KmsKeyNotAccessible volumes.root', 'warning EncryptedByDefault volumes.root'],
  ],
  [
    'a closed key in the base template',
    {
      ...CLOSED_KEY,
      LaunchTemplateVersions: [
        {
          LaunchTemplateName: 'base',
          LaunchTemplateData: {
            BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { Encrypted: true, KmsKeyId: KEY } }],
          },
        },
      ],
    },
    { launchTemplate: { name: 'base' } },
    ['error KmsKeyNotAccessible launchTemplate'],
  ],
  [
    'an image under a closed key',
    { ...CLOSED_KEY, ...ENCRYPTED_IMAGE, ...snapshotUnder(KEY) },
    CUSTOM,
    ['error KmsKeyNotAccessible image'],
  ],
  [
    'an own encrypted image, which keeps its key',
    { ...CLOSED_DEFAULT, ...ENCRYPTED_IMAGE, ...snapshotUnder('alias/aws/ebs') },
    CUSTOM,
    [],
  ],
  ['a shared encrypted image', { ...ENCRYPTED_IMAGE, Snapshots: [] }, CUSTOM, ['warning SnapshotKeyUnknown image']],
  ['an image that Allowed AMIs audits', image({ ImageAllowed: false }), CUSTOM, ['warning ImageNotAllowed image.id']],
  ['encryption in transit enforced', ENFORCING, {}, []],
  [
    'the same on an older type',
    ENFORCING,
    { instanceTypes: ['m5.large'] },
    ['error EncryptionInTransitEnforced instanceTypes[0]'],
  ],
  ['a dedicated VPC', vpc({ InstanceTenancy: 'dedicated' }), {}, ['warning VpcIsDedicated placement.tenancy']],
];

describe.each(['managed', 'self-managed'])('a %s group', (type) => {
  test.each(CASES)('is judged at plan in an account with %s', async (_what, facts, request, expected) => {
    const yard = await yardWith(facts);

    expect(await verdicts(yard, { type, ...request })).toEqual(expected);
    if (expected.length === 0) await ready(yard, { type, ...request });
  });

  test('fails to launch under a closed default key that the pipeline may not look for', async () => {
    const yard = await yardWith({ ...CLOSED_DEFAULT, ...denied('ec2:GetEbsDefaultKmsKeyId') });

    expect(await verdicts(yard, { type })).toEqual(['warning CheckSkipped volumes']);
    expect(await yard.apply(group({ type }))).toMatchObject({ state: 'Failed' });
  });
});

test('a member role that may read none of the defaults still gets its nodes', async () => {
  const reads = ['ec2:GetEbs*', 'ec2:GetInstanceMetadataDefaults', 'ec2:DescribeVpcAttribute', 'iam:GetPolicyVersion'];
  const yard = await yardWith(denied(...reads));

  const { problems } = await ready(yard, {
    volumes: { data: [{ name: 'plain', size: 10, encrypted: false }] },
    metadata: { tokens: 'optional' },
    iam: { presets: ['ebs'] },
  });

  expect(problems?.map(({ code }) => code)).toEqual(Array(3).fill('CheckSkipped'));
});

test('a default key that closes later does not block a change to a running group', async () => {
  const yard = await yardWith();
  await ready(yard);

  await change(yard, CLOSED_DEFAULT);

  expect(await verdicts(yard, {})).toEqual(['warning KmsKeyNotAccessible volumes.root']);
});
