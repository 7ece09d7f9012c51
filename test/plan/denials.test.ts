import { expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { ACCOUNT, errorsOf, type Fields, yardWith } from './support.ts';

const errorCodes = async (facts: Fields, request: Fields) =>
  errorsOf(await (await yardWith(facts)).plan(group(request))).map(({ code }) => code);

const Condition = { Bool: { 'aws:SecureTransport': 'false' } };
const TRUST = { Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' };

test.each<[object[], string[]]>([
  [[{ ...TRUST, Action: 'sts:TagSession' }], ['RoleNotForEc2']],
  [[TRUST, { ...TRUST, Effect: 'Deny' }], ['RoleNotForEc2']],
  [[TRUST, { ...TRUST, Effect: 'Deny', Condition }], []],
  [[{ ...TRUST, Action: ['sts:*'] }], []],
])('a trust policy is read statement by statement (%#)', async (Statement, codes) => {
  const Roles = [{ RoleName: 'nodes', AssumeRolePolicyDocument: JSON.stringify({ Statement }) }];

  expect(await errorCodes({ Roles }, { iam: { role: 'nodes' } })).toEqual(codes);
});

const AWS = `arn:aws:iam::${ACCOUNT}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling`;
const USE = { Effect: 'Allow', Principal: { AWS }, Action: 'kms:*', Resource: '*' };

test.each<[object, string[]]>([
  [{}, ['KmsKeyNotAccessible']],
  [{ Principal: '*', Action: 'kms:Decrypt' }, ['KmsKeyNotAccessible']],
  [{ Action: 'kms:ScheduleKeyDeletion' }, []],
  [{ Condition }, []],
])("a Deny in a key's policy counts where it is certain (%#)", async (denial, codes) => {
  const Policy = { Statement: [USE, { ...USE, Effect: 'Deny', ...denial }] };
  const facts = { Keys: [{ KeyMetadata: { KeyId: 'company' }, Policy }] };
  const kmsKey = `arn:aws:kms:us-east-1:${ACCOUNT}:key/company`;

  expect(await errorCodes(facts, { volumes: { root: { kmsKey } } })).toEqual(codes);
});
