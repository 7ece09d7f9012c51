import {
  DescribeAccountCommand,
  DescribeOrganizationalUnitCommand,
  ListAccountsForParentCommand,
  ListOrganizationalUnitsForParentCommand,
  ListParentsCommand,
} from '@aws-sdk/client-organizations';
import * as z from 'zod';
import { isStated, noteAssumption } from './assume.ts';
import { AwsError } from './aws-error.ts';
import { type CallContext, type Context, digest, extension } from './context.ts';
import { operation, type Service } from './service.ts';
import { own, type Table } from './state/wire.ts';
import { setting } from './world/facts.ts';

const ROOT_ID = 'r-a1b2';
const ASSUMED_UNIT = 'Research';

/** As `aws organizations list-accounts` prints them, with the name of the unit added. Without one, it is in the root. `A/B` is a unit within A. */
const accountsSchema = z.array(
  z.object({ Id: z.string().regex(/^\d{12}$/), Name: z.string(), Unit: z.string().optional() }),
);
type Member = z.infer<typeof accountsSchema>[number];

/** An organization is kept in its management account, so no other account can read it. */
export const membersOf = ({ account }: Context): Table<Member> => extension(account, 'organization', () => ({}));

export const unitId = (name: string): string => `ou-a1b2-${digest(name, 8)}`;

/** The account that a vending event of this management account told of. */
export function assumeMember(context: Context, id: string): void {
  const members = membersOf(context);
  if (own(members, id) || isStated(context, 'Accounts')) return;
  members[id] = { Id: id, Name: `account-${id}`, Unit: ASSUMED_UNIT };
  noteAssumption(context, 'Accounts', id, `Account ${id} is named account-${id} and is in the unit ${ASSUMED_UNIT}.`);
}

function memberOf(context: CallContext, id: string, missing: string): Member {
  const members = membersOf(context);
  if (Object.keys(members).length === 0) {
    throw new AwsError('AccessDeniedException', "You don't have permissions to access this resource.");
  }
  const member = own(members, id);
  if (!member) throw new AwsError(missing, `We can't find an account with the id ${id}.`);
  return member;
}

const describeAccount = operation(DescribeAccountCommand, ({ AccountId }, context) => {
  const { Id, Name } = memberOf(context, AccountId, 'AccountNotFoundException');
  return { Account: { Id, Name, State: 'ACTIVE' as const, JoinedMethod: 'CREATED' as const } };
});

const listParents = operation(ListParentsCommand, ({ ChildId }, context) => {
  const { Unit } = memberOf(context, ChildId, 'ChildNotFoundException');
  return {
    Parents: [
      Unit ? { Id: unitId(Unit), Type: 'ORGANIZATIONAL_UNIT' as const } : { Id: ROOT_ID, Type: 'ROOT' as const },
    ],
  };
});

const describeUnit = operation(DescribeOrganizationalUnitCommand, ({ OrganizationalUnitId: Id }, context) => {
  const member = Object.values(membersOf(context)).find(({ Unit }) => Unit && unitId(Unit) === Id);
  if (!member) throw new AwsError('OrganizationalUnitNotFoundException', `We can't find an OU with the id ${Id}.`);
  return { OrganizationalUnit: { Id, Name: member.Unit } };
});

const listAccounts = operation(ListAccountsForParentCommand, ({ ParentId }, context) => ({
  Accounts: Object.values(membersOf(context))
    .filter(({ Unit }) => (Unit ? unitId(Unit) : ROOT_ID) === ParentId)
    .map(({ Id, Name }) => ({ Id, Name })),
}));

const listUnits = operation(ListOrganizationalUnitsForParentCommand, ({ ParentId }, context) => {
  const children = Object.values(membersOf(context)).flatMap(({ Unit }) => {
    const paths = Unit?.split('/').map((_, depth, names) => names.slice(0, depth + 1).join('/')) ?? [];
    return paths.filter((_, depth) => (depth === 0 ? ROOT_ID : unitId(paths[depth - 1] ?? '')) === ParentId);
  });
  return { OrganizationalUnits: [...new Set(children)].map((path) => ({ Id: unitId(path), Name: path })) };
});

export const organizations: Service = {
  name: 'organizations',
  protocol: 'awsJson',
  operations: [describeAccount, listParents, describeUnit, listAccounts, listUnits],
  world: {
    Accounts: setting(accountsSchema, (context, accounts) => {
      for (const member of accounts) membersOf(context)[member.Id] = member;
    }),
  },
};
