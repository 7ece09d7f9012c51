import { cached } from '../../shared/aws/cache.ts';
import { INSTALLATION_TAG } from '../../shared/spec/ownership.ts';
import type { Policies, Role } from '../aws/policy/authorizer.ts';
import type { Statement } from '../aws/policy/statements.ts';
import { readYamlAsset } from './assets.ts';
import { evaluatorFor, type Template } from './cloudformation.ts';
import type { Stack } from './stack.ts';

/** Of deploy/member-account.yml. The sandbox assumes that the roles, boundaries and parameters which a request names may be used, and that groups may be adopted. */
export const SANDBOX_PARAMETERS = {
  ExistingRoles: '*',
  OtherBoundaries: '*',
  ParameterPrefix: '',
  AllowAdoption: 'true',
};

const templates = new Map<string, Template>();

function templateAt(path: string): Template {
  if (!templates.has(path)) templates.set(path, readYamlAsset(path) as Template);
  return templates.get(path) as Template;
}

/** The member role as the templates in deploy/ make it. Any account may be a management account here. */
export function memberRole(stack: Stack, account: string, parameters: object = SANDBOX_PARAMETERS): Role {
  const values = { ...parameters, HubAccount: stack.account, Installation: stack.environment.NODEYARD_INSTALLATION };
  const place = { partition: stack.partition, region: stack.region, account };

  function statementsIn(path: string, id: string, document = 'PolicyDocument'): Statement[] {
    const template = templateAt(path);
    const evaluate = evaluatorFor(template, place, values);
    return evaluate<{ Statement: Statement[] }>(template.Resources[id]?.Properties[document]).Statement;
  }

  const member = 'deploy/member-account.yml';
  const attached = templateAt(member).Resources.MemberRole?.Properties.ManagedPolicyArns as { Ref: string }[];
  const name = stack.environment.NODEYARD_MEMBER_ROLE ?? '';
  return {
    name,
    arn: `arn:${stack.partition}:iam::${account}:role/${name}`,
    trust: statementsIn(member, 'MemberRole', 'AssumeRolePolicyDocument'),
    statements: [
      ...attached.flatMap(({ Ref }) => statementsIn(member, Ref)),
      ...statementsIn('deploy/management-account.yml', 'LookupPolicy'),
    ],
  };
}

function nodeBoundary(stack: Stack, parameters: object = SANDBOX_PARAMETERS): Statement[] {
  const template = templateAt('deploy/member-account.yml');
  const evaluate = evaluatorFor(template, stack, { ...parameters });
  return evaluate<{ Statement: Statement[] }>(template.Resources.NodeBoundary?.Properties.PolicyDocument).Statement;
}

/** The roles of serverless.yml in the hub, and the member role in every account. */
export function shippedPolicies(stack: Stack, parameters?: object): Policies {
  const variant = JSON.stringify(parameters);
  return {
    ownershipTags: { [INSTALLATION_TAG]: stack.environment.NODEYARD_INSTALLATION ?? '' },
    managed: { [stack.environment.NODEYARD_NODE_BOUNDARY ?? '']: nodeBoundary(stack, parameters) },
    roleOf(account, name) {
      if (name !== stack.environment.NODEYARD_MEMBER_ROLE) {
        return account === stack.account ? stack.functions[name]?.role : undefined;
      }
      return cached(stack, `${account} ${variant}`, Infinity, () => memberRole(stack, account, parameters));
    },
  };
}
