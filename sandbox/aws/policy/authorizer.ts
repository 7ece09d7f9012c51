import { accessDenied } from '../aws-error.ts';
import type { Context } from '../context.ts';
import type { Call } from '../service.ts';
import type { CallInput } from './call-input.ts';
import { requestTagsOf, targetsOf } from './call-targets.ts';
import { impliedBy } from './implicit.ts';
import { allowing, type Demand, listOf, type Statement } from './statements.ts';
import type { Tags } from './targets.ts';

export interface Role {
  name: string;
  arn: string;
  statements: Statement[];
  trust?: Statement[];
}

export interface Policies {
  /** Unset for a role that is not shipped, which may do anything. */
  roleOf(account: string, name: string): Role | undefined;
  /** What the resources of the role's owner are tagged with. */
  ownershipTags: Tags;
  /** The statements of the policies that every account has, by name. */
  managed?: Record<string, Statement[]>;
  /** Hears of each grant that a call needed. */
  onUse?(grant: string): void;
}

const grantName = (role: Role, { Sid, Resource, Condition }: Statement, action: string): string =>
  `${role.name}: ${action} (${Sid ?? JSON.stringify(Condition ?? Resource).replace(/arn:([^:"]*:){4}/g, '')})`;

/** An action with a wildcard is never reported as needed, so the shipped roles have to spell each out. */
export const grantsOf = (role: Role): string[] =>
  role.statements
    .filter(({ Effect }) => Effect === 'Allow')
    .flatMap((statement) => listOf(statement.Action).map((action) => grantName(role, statement, action)));

const keysFor = (prefix: string, tags: Tags): Demand['keys'] =>
  Object.fromEntries(Object.entries(tags).map(([key, value]) => [`${prefix}/${key}`, value]));

function demandsOf({ service, operation, isWrite, ...call }: Call, context: Context, ownershipTags: Tags): Demand[] {
  const input = call.input as CallInput;
  const requestKeys = keysFor('aws:RequestTag', requestTagsOf(input));
  // What does not exist counts as owned, so that the service gets to say "not found".
  const direct = targetsOf(service, operation, isWrite, input, context).map(({ arn, tags = ownershipTags, keys }) => ({
    action: `${service}:${operation === 'Invoke' ? 'InvokeFunction' : operation}`,
    resource: arn,
    keys: { ...requestKeys, ...keysFor('aws:ResourceTag', tags), ...keys },
  }));
  const implied = impliedBy(service, operation, input, context).map((demand) => ({ keys: requestKeys, ...demand }));
  return [...direct, ...implied];
}

const sessionPolicies = new Map<string, Statement[]>();

function statementsIn(policy: string): Statement[] {
  if (!sessionPolicies.has(policy)) sessionPolicies.set(policy, listOf(JSON.parse(policy).Statement));
  return sessionPolicies.get(policy) as Statement[];
}

function isTrusted(caller: Role, { action, resource: RoleArn }: Demand, policies: Policies): boolean {
  const [, , , , account = '', path = ''] = RoleArn.split(':');
  const root = caller.arn.replace(/:role\/.*/, ':root');
  const trust = policies.roleOf(account, path.split('/').at(-1) ?? '')?.trust ?? [];
  const forCaller = trust.filter(({ Principal }) => listOf(Principal?.AWS).includes(root));
  const demand = { action, resource: RoleArn, keys: { 'aws:PrincipalArn': caller.arn } };
  return allowing(forCaller, demand).length > 0;
}

/** IAM's decision on a call: the caller's role, its session policy and, to assume a role, that role's trust. */
export function authorize(policies: Policies, call: Call, context: Context): void {
  const { account, arn, roleName, sessionPolicy } = call.caller;
  const role = roleName && policies.roleOf(account, roleName);
  if (!role || call.operation === 'GetCallerIdentity') return;

  function refuse({ action, resource }: Demand, because: string): never {
    const message = `User: ${arn} is not authorized to perform: ${action} on resource: ${resource} because ${because}`;
    throw accessDenied(call.service, message);
  }

  for (const asked of demandsOf(call, context, policies.ownershipTags)) {
    const demand = { ...asked, keys: { ...asked.keys, 'aws:userid': `AROA:${arn.split('/').at(-1)}` } };
    const statements = allowing(role.statements, demand);
    if (statements.length === 0) refuse(demand, `no identity-based policy allows the ${demand.action} action`);
    if (sessionPolicy && allowing(statementsIn(sessionPolicy), demand).length === 0) {
      refuse(demand, `no session policy allows the ${demand.action} action`);
    }
    if (call.service === 'sts' && !isTrusted(role, demand, policies)) {
      refuse(demand, `no role trust policy allows the ${demand.action} action`);
    }
    for (const statement of statements) policies.onUse?.(grantName(role, statement, demand.action));
  }
}
