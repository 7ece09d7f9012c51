import { expect, test } from 'vitest';
import { createYard } from '../support/yard.ts';
import { ACCOUNT, type Fields, planned, planOf, world } from './support.ts';

const S3_READER = 'arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess';
const MINE = `arn:aws:iam::${ACCOUNT}:policy/mine`;

const allowing = (...Action: string[]) => ({ Statement: [{ Effect: 'Allow', Action, Resource: '*' }] });

async function voided(iam: Fields, facts: Fields = {}, memberParameters?: Record<string, string>) {
  const yard = await createYard({ world: world(facts), memberParameters });
  const { preview } = await planned(yard, { iam, metadata: { hopLimit: 2 } });
  return preview.problems.filter(({ code }) => code === 'PolicyOutsideBoundary');
}

test('presets that pods cannot reach are named, with the hop limit that mends it', async () => {
  const outOfReach = async (metadata: Fields) =>
    (await planOf({ iam: { presets: ['ebs'] }, metadata })).preview.problems.filter(
      ({ code }) => code === 'PresetsOutOfReach',
    );

  expect(await outOfReach({})).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('metadata.hopLimit: 2') },
  ]);
  expect(await outOfReach({ hopLimit: 2 })).toEqual([]);
});

test('what the node boundary voids is named, until the account allows it', async () => {
  const iam = {
    policies: ['AmazonSSMManagedInstanceCore', 'AmazonS3ReadOnlyAccess'],
    inlinePolicy: allowing('ec2:DescribeInstances', 'sqs:SendMessage'),
  };
  const facts = { PolicyVersions: [{ Arn: S3_READER, Document: allowing('s3:Get*') }] };

  expect(await voided(iam, facts)).toMatchObject([
    { path: 'iam.policies[1]', message: expect.stringMatching(/not get s3:Get\* from .*ExtraNodeActions/) },
    { path: 'iam.inlinePolicy', message: expect.stringContaining('not get sqs:SendMessage from') },
  ]);
  expect(await voided(iam, facts, { ExtraNodeActions: 's3:GetObject,sqs:*' })).toEqual([]);
});

test('a preset is void in an account that does not allow presets', async () => {
  const iam = { presets: ['ebs'] };

  expect(await voided(iam, {}, { AllowPresets: 'false' })).toMatchObject([
    { path: 'iam.presets[0]', message: expect.stringContaining('AllowPresets') },
  ]);
  expect(await voided(iam, {}, { AllowPresets: 'true' })).toEqual([]);
});

test('a policy whose text cannot be read is said to be capped', async () => {
  expect(await voided({ policies: [S3_READER] })).toMatchObject([
    { message: expect.stringContaining('Could not read AmazonS3ReadOnlyAccess') },
  ]);
});

test("a boundary of the user's is held against presets, and against what nodes need to join", async () => {
  const Statement = [
    { Effect: 'Allow', NotAction: 'route53:*', Resource: '*' },
    { Effect: 'Deny', Action: 'ECR:*', Resource: '*' },
  ];

  const problems = await voided(
    { permissionsBoundary: MINE, presets: ['ebs', 'externalDNS'] },
    { PolicyVersions: [{ Arn: MINE, Document: { Statement } }] },
  );

  expect(problems).toMatchObject([
    { path: 'iam', message: expect.stringContaining('ecr:BatchGetImage') },
    { path: 'iam.presets[1]', message: expect.stringContaining('the preset externalDNS') },
  ]);
});
