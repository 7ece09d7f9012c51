import type { Host } from '../aws/host.ts';
import type { Caller } from '../spec/caller.ts';
import type { GroupAddress } from '../spec/group-id.ts';
import type { Action, Grant } from '../spec/operator-config/grant.ts';
import { matchesAny } from '../spec/operator-config/pattern.ts';

/** A session is `sts::…:assumed-role/NAME/SESSION`. Its holder chooses the session's name, so that counts for nothing. */
export const identityOf = (arn: string): string =>
  arn.replace(/:sts::(\d{12}):assumed-role\/([^/]+)\/.*$/, ':iam::$1:role/$2');

export function grantsOf({ config }: Host, caller: Caller): Grant[] {
  if (caller.kind === 'event') return config.grants.filter((grant) => grant.eventSenders.includes(caller.account));
  if (caller.kind === 'pipeline') return [];
  const identity = identityOf(caller.arn);
  return config.grants.filter((grant) => matchesAny(grant.principals, identity));
}

/** Whoever may change a group is told its status, and whoever may apply is shown the plan. */
const IMPLIED_BY: Partial<Record<Action, Action[]>> = {
  read: ['plan', 'apply', 'scale', 'upgrade', 'delete'],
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
