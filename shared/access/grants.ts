import { cached } from '../aws/cache.ts';
import type { Host } from '../aws/host.ts';
import type { Caller } from '../spec/caller.ts';
import type { GroupAddress } from '../spec/group-id.ts';
import type { Action, Grant } from '../spec/operator-config/grant.ts';
import { groupActions } from '../spec/operator-config/grant.ts';
import { matchesAny } from '../spec/operator-config/pattern.ts';

/** A session is `sts::…:assumed-role/NAME/SESSION`. Its holder chooses the session's name, so that counts for nothing. */
export const identityOf = (arn: string): string =>
  arn.replace(/:sts::(\d{12}):assumed-role\/([^/]+)\/.*$/, ':iam::$1:role/$2');

/** The grants that name the caller, as they are written. */
export function heldBy({ config }: Host, caller: Caller): Grant[] {
  if (caller.kind === 'pipeline') return [];
  if (caller.kind === 'event') return config.grants.filter((grant) => matchesAny(grant.eventSenders, caller.account));
  const identity = identityOf(caller.arn);
  // Left as a wildcard, the account could also match the start of a user's path.
  const inOwnAccount = (principal: string) => principal.replace('::*:', `::${caller.account}:`);
  return config.grants.filter((grant) => matchesAny(grant.principals.map(inOwnAccount), identity));
}

export const hasCap = (host: Host, caller: Caller): boolean =>
  heldBy(host, caller).some(({ maxHourlyCost }) => maxHourlyCost !== undefined);

/** As `loadUnits` last found them. */
export const accountsByUnit = (host: Host): Map<string, string[]> => cached(host, 'units', Infinity, () => new Map());

function accountsOf(host: Host, { accounts, organizationalUnits }: Grant, own: string): string[] {
  const named = accounts.map((account) => (account === 'self' ? own : account));
  const inUnits = organizationalUnits?.flatMap((unit) => {
    const found = accountsByUnit(host).get(unit);
    if (!found) throw new Error(`The accounts of ${unit} are not known: loadUnits must come before authorizing.`);
    return found;
  });
  return inUnits?.filter((account) => matchesAny(named, account)) ?? named;
}

/** The caller's grants, with `self` and organizational units turned into account ids. */
export function grantsOf(host: Host, caller: Caller): Grant[] {
  if (caller.kind === 'pipeline') return [];
  return heldBy(host, caller)
    .map((grant) => ({ ...grant, accounts: accountsOf(host, grant, caller.account) }))
    .filter(({ accounts }) => accounts.length > 0);
}

/** Whoever may change a group is told its status, and whoever may apply is shown the plan. */
const IMPLIED_BY: Partial<Record<Action, Action[]>> = {
  read: [...groupActions],
  plan: ['apply'],
};

export const allows = (grant: Grant, action: Action): boolean =>
  grant.actions.some((held) => held === '*' || held === action || IMPLIED_BY[action]?.includes(held));

/** A part that is left out is not asked about. */
export function covers(grant: Grant, { account, region, cluster, name }: Partial<GroupAddress>): boolean {
  const within = (patterns: string[], value: string | undefined) => value === undefined || matchesAny(patterns, value);
  return (
    within(grant.accounts, account) &&
    within(grant.regions, region) &&
    within(grant.clusters, cluster) &&
    within(grant.groups, name)
  );
}
