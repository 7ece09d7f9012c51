import { cached } from '../aws/cache.ts';
import { connect } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import type { Caller } from '../spec/caller.ts';
import { accountsByUnit, heldBy } from './grants.ts';

/** So an account that leaves a unit keeps the unit's grants for this long. */
const REUSE_SECONDS = 300;

/**
 * Looks up the accounts of the organizational units that the caller's grants name. Each way in calls this before it
 * authorizes anything. An event may tell of an account that is seconds old, so for events nothing is reused.
 */
export async function loadUnits(host: Host, caller: Caller): Promise<void> {
  const { managementAccount: account = '' } = host.config;
  for (const unit of new Set(heldBy(host, caller).flatMap(({ organizationalUnits = [] }) => organizationalUnits))) {
    // Loaded on use, since most callers hold no such grant.
    const { accountsUnder } = await import('../aws/unit-accounts.ts');
    const aws = connect(host, { account, region: host.settings.region }, 'read');
    const list = () => accountsUnder(aws, unit);
    const accounts = await (caller.kind === 'event' ? list() : cached(host, `unit ${unit}`, REUSE_SECONDS, list));
    accountsByUnit(host).set(unit, accounts);
  }
}
