import { type Problem, problem, warning } from '../../spec/problem.ts';
import { found } from '../facts.ts';
import { coversAction, outrightDenials, principalsOf, statementsOf } from '../identity/resource-policy.ts';
import { ROLE_PATH } from '../identity/role.ts';
import { mustExist, type PlanRule, type Rule } from './rule.ts';

const USUAL_POLICIES_PER_ROLE = 10;
const INLINE_CHARACTERS_PER_ROLE = 10_240;

const identityIsOwn: Rule = ({ spec }) =>
  (['role', 'instanceProfile'] as const).flatMap((field) => {
    const account = /^arn:[^:]+:iam::(\d+):/.exec(spec.iam[field] ?? '')?.[1];
    if (!account || account === spec.cluster.account) return [];
    const message = `This belongs to account ${account}, and instances can use only their own account's, ${spec.cluster.account}.`;
    return [problem('IdentityInOtherAccount', `iam.${field}`, message)];
  });

const roleExists: Rule = ({ spec, facts }) =>
  mustExist(facts.identity.role, {
    code: 'RoleNotFound',
    path: 'iam.role',
    what: `the role ${spec.iam.role}`,
    action: 'iam:GetRole',
  });

const profileHoldsTheRole: Rule = ({ spec: { iam }, facts: { identity } }): Problem[] => {
  const path = 'iam.instanceProfile';
  const what = `the instance profile ${iam.instanceProfile}`;
  if (identity.profile === 'unchecked' && !iam.role) {
    const message = `The pipeline may not read ${what} to learn its role. Allow iam:GetInstanceProfile, or set iam.role too.`;
    return [problem('InstanceProfileNotReadable', path, message)];
  }
  const profile = found(identity.profile);
  if (!profile)
    return mustExist(identity.profile, {
      code: 'InstanceProfileNotFound',
      path,
      what,
      action: 'iam:GetInstanceProfile',
    });

  const held = profile.Roles?.[0]?.RoleName;
  const wanted = found(identity.role)?.RoleName ?? held;
  if (held && held === wanted) return [];
  const holding = held ? `the role ${held}, not ${wanted}` : 'no role';
  return [
    problem('InstanceProfileRoleMismatch', path, `The instance profile ${iam.instanceProfile} holds ${holding}.`),
  ];
};

const EC2 = ['ec2.amazonaws.com', 'ec2.amazonaws.com.cn'];
const ASSUME = 'sts:AssumeRole';

function trustFault(document: string): string | undefined {
  const trusting = statementsOf(document).filter(
    (statement) => statement.Effect === 'Allow' && principalsOf(statement).some((one) => EC2.includes(one)),
  );
  if (trusting.length === 0) return `does not trust ${EC2[0]}`;
  if (!trusting.some((statement) => coversAction(statement, ASSUME))) return `does not allow ${EC2[0]} ${ASSUME}`;
  return outrightDenials(document, ASSUME, EC2).length > 0 ? `denies ${EC2[0]} ${ASSUME}` : undefined;
}

const roleCanServeNodes: Rule = ({ spec, facts: { identity } }) => {
  const role = found(identity.role);
  if (!role) return [];
  const path = spec.iam.role ? 'iam.role' : 'iam.instanceProfile';
  const fault = role.AssumeRolePolicyDocument && trustFault(decodeURIComponent(role.AssumeRolePolicyDocument));
  return fault
    ? [problem('RoleNotForEc2', path, `The role ${role.RoleName} ${fault}, so no instance can use it.`)]
    : [];
};

const serviceLinkedRoleExists: Rule = ({ spec, facts }) => {
  const { serviceLinkedRole } = spec.autoScalingGroup;
  if (!serviceLinkedRole) return [];
  return mustExist(facts.references.autoScalingRole, {
    code: 'RoleNotFound',
    path: 'autoScalingGroup.serviceLinkedRole',
    what: `the role ${serviceLinkedRole}`,
    action: 'iam:GetRole',
  });
};

export const identityRules: Rule[] = [
  identityIsOwn,
  roleExists,
  profileHoldsTheRole,
  roleCanServeNodes,
  serviceLinkedRoleExists,
];

const roleGetsItsPath: PlanRule = ({ spec: { iam } }, { role }) => {
  if (!iam.path || iam.path === role?.input.Path) return [];
  const message = `This installation creates roles only under ${ROLE_PATH}, so the path is ${role?.input.Path}. For another, name an existing iam.role.`;
  return [warning('RolePathNested', 'iam.path', message)];
};

/** The member role cannot read its own policy, so what the account allows shows only when the role is created. */
const boundaryIsTheInstallations: PlanRule = ({ spec: { iam }, context: { defaultBoundaryArn } }) => {
  if (!defaultBoundaryArn || !iam.permissionsBoundary || iam.permissionsBoundary === defaultBoundaryArn) return [];
  const message = `This takes the place of ${defaultBoundaryArn}. The account must list it in the OtherBoundaries of its member role's stack.`;
  return [warning('BoundaryMustBeListed', 'iam.permissionsBoundary', message)];
};

const policiesFitARole: PlanRule = (_draft, { role }) => {
  const characters = Object.values(role?.inlinePolicies ?? {}).join('').length;
  if (characters > INLINE_CHARACTERS_PER_ROLE) {
    const message = `The presets and the inline policy take ${characters} characters, and a role holds ${INLINE_CHARACTERS_PER_ROLE}. Move some to iam.policies.`;
    return [problem('InlinePoliciesTooLarge', 'iam', message)];
  }
  const count = role?.policyArns.length ?? 0;
  const message = `The role gets ${count} managed policies. IAM allows ${USUAL_POLICIES_PER_ROLE} unless the quota was raised.`;
  return count > USUAL_POLICIES_PER_ROLE ? [warning('TooManyPolicies', 'iam.policies', message)] : [];
};

export const roleRules: PlanRule[] = [roleGetsItsPath, boundaryIsTheInstallations, policiesFitARole];
