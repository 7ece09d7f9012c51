import { type Problem, problem, warning } from '../../spec/problem.ts';
import type { Draft, ImagedDraft } from '../draft.ts';
import { found, type KeyFacts } from '../facts.ts';
import { coversAction, outrightDenials, principalsOf, statementsOf } from '../identity/resource-policy.ts';
import { isAwsEbsKey, type KeyUse, keyUses } from '../template/volume-keys.ts';
import { launchBlocker, mustExist, type PlanRule, unchecked } from './rule.ts';

const NEEDED_ACTIONS = ['kms:CreateGrant', 'kms:GenerateDataKeyWithoutPlaintext', 'kms:Decrypt'];

/** Errs towards yes: conditions are not evaluated. A service-linked role has no policy of its own that could help. */
function policyLetsIn(policy: string, roleArn: string): boolean {
  return statementsOf(policy).some(
    (statement) =>
      statement.Effect === 'Allow' &&
      coversAction(statement, 'kms:CreateGrant') &&
      principalsOf(statement).some((principal) => principal === '*' || principal === roleArn),
  );
}

function autoScalingRoleArn({ spec, context }: Draft): string {
  const role = 'role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling';
  return spec.autoScalingGroup.serviceLinkedRole ?? `arn:${context.partition}:iam::${spec.cluster.account}:${role}`;
}

/** Without access, Auto Scaling launches instances that die at once with only `Client.InternalError` to show. */
function accessProblems(draft: Draft, { policy, grantees }: KeyFacts, key: string, path: string): Problem[] {
  const roleArn = autoScalingRoleArn(draft);
  const document = found(policy);
  const denied = NEEDED_ACTIONS.find((action) => document && outrightDenials(document, action, [roleArn]).length > 0);
  if (denied) {
    const message = `The policy of the key ${key} denies ${denied} to ${roleArn}. Take the role out of that statement.`;
    return [problem('KmsKeyNotAccessible', path, message)];
  }
  if (found(grantees)?.includes(roleArn) || (document && policyLetsIn(document, roleArn))) return [];
  if (policy === 'unchecked') return [unchecked(path, `that Auto Scaling may use the key ${key}`, 'kms:GetKeyPolicy')];

  const isNewAccount = draft.facts.references.autoScalingRole === 'missing';
  const first = isNewAccount
    ? 'That role does not exist yet: run `aws iam create-service-linked-role --aws-service-name autoscaling.amazonaws.com`. '
    : '';
  const advice = document
    ? "Allow it kms:Encrypt, Decrypt, ReEncrypt*, GenerateDataKey*, DescribeKey and CreateGrant in the key's policy."
    : 'A key of another account needs a grant for it: see `aws kms create-grant`.';
  const isCertain = isNewAccount || grantees !== 'unchecked';
  const message = `Nothing lets ${roleArn} use the key ${key}. ${first}${advice}`;
  return [
    (isCertain ? problem : warning)(isNewAccount ? 'ServiceLinkedRoleMissing' : 'KmsKeyNotAccessible', path, message),
  ];
}

function keyProblems(draft: Draft, reference: string, path: string): Problem[] {
  const facts = draft.facts.references.keys[reference];
  const key = found(facts?.key);
  if (!facts || !key) {
    return mustExist(facts?.key, {
      code: 'KmsKeyNotFound',
      path,
      what: `the key ${reference}`,
      action: 'kms:DescribeKey',
    });
  }
  if (key.KeyState !== 'Enabled') {
    return [problem('KmsKeyNotEnabled', path, `The key ${reference} is ${key.KeyState}. Volumes need an Enabled key.`)];
  }
  if (key.KeySpec && key.KeySpec !== 'SYMMETRIC_DEFAULT') {
    return [
      problem(
        'KmsKeyNotSymmetric',
        path,
        `The key ${reference} is ${key.KeySpec}. EBS takes only symmetric encryption keys.`,
      ),
    ];
  }
  return key.KeyManager === 'AWS' ? [] : accessProblems(draft, facts, reference, path);
}

function defaultKeyProblems(draft: ImagedDraft, { key, path }: KeyUse): Problem[] {
  if (draft.facts.defaults.ebsKey === 'unchecked') {
    return [unchecked('volumes', "the account's default EBS key", 'ec2:GetEbsDefaultKmsKeyId')];
  }
  const { image } = draft;
  // A pinned image of the user's is not looked up again, and may bring a key of its own.
  const report = launchBlocker(draft, { certain: image.isNew || Boolean(image.pin.release), isAsBefore: true });
  const way = `It is the account's default EBS key. To do without it, set kmsKey on each volume, such as to alias/aws/ebs.`;
  return (key ? keyProblems(draft, key, path) : []).map(({ severity, code, message }) =>
    (severity === 'error' ? report : warning)(code, path, `${message} ${way}`),
  );
}

function snapshotKeyProblems(draft: Draft, { key, path }: KeyUse): Problem[] {
  const origin = `The ${path === 'image' ? 'image' : 'snapshot'} is encrypted`;
  if (!key) {
    const message = `${origin}, and its key does not show here. Nodes launch only if that key has a grant for ${autoScalingRoleArn(draft)}.`;
    return [warning('SnapshotKeyUnknown', path, message)];
  }
  return keyProblems(draft, key, path).map((one) => ({ ...one, message: `${one.message} ${origin} with that key.` }));
}

const BY_ORIGIN: Record<KeyUse['origin'], (draft: ImagedDraft, use: KeyUse) => Problem[]> = {
  named: (draft, { key = '', path }) => keyProblems(draft, key, path),
  'account-default': defaultKeyProblems,
  snapshot: snapshotKeyProblems,
};

export const keysAreUsable: PlanRule = (draft) =>
  keyUses(draft)
    .filter(({ key = '' }) => !isAwsEbsKey(key))
    .flatMap((use) => BY_ORIGIN[use.origin](draft, use));
