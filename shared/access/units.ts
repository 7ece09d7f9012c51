import {
  OrganizationsClient,
  paginateListAccountsForParent,
  paginateListOrganizationalUnitsForParent,
} from '@aws-sdk/client-organizations';
import { cached } from '../aws/cache.ts';
import { connect } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { collect } from '../aws/pages.ts';
import type { Caller } from '../spec/caller.ts';
import { accountsByUnit, heldBy } from './grants.ts';

/** So an account that leaves a unit keeps the unit's grants for this long. */
const REUSE_SECONDS = 300;

/** One call at a time, since Organizations allows few. */
async function accountsUnder(client: OrganizationsClient, ParentId: string): Promise<string[]> {
  const own = await collect(paginateListAccountsForParent({ client }, { ParentId }), (page) => page.Accounts);
  const accounts = own.flatMap(({ Id }) => Id ?? []);
  const pages = paginateListOrganizationalUnitsForParent({ client }, { ParentId });
  for (const { Id = '' } of await collect(pages, (page) => page.OrganizationalUnits)) {
    accounts.push(...(await accountsUnder(client, Id)));
  }
  return accounts;
}

/**
 * Looks up the accounts of the organizational units that the caller's grants name. Each way in calls this before it
 * authorizes anything. An event may tell of an account that is seconds old, so for events nothing is reused.
 */
export async function loadUnits(host: Host, caller: Caller): Promise<void> {
  const { managementAccount: account = '' } = host.config;
  for (const unit of new Set(heldBy(host, caller).flatMap(({ organizationalUnits = [] }) => organizationalUnits))) {
    const client = connect(host, { account, region: host.settings.region }, 'read').client(OrganizationsClient);
    const list = () => accountsUnder(client, unit);
    const accounts = await (caller.kind === 'event' ? list() : cached(host, `unit ${unit}`, REUSE_SECONDS, list));
    accountsByUnit(host).set(unit, accounts);
  }
}
