import type { Host } from '../aws/host.ts';
import type { Freeze, FreezeRequest } from '../spec/api.ts';
import { type Caller, callerName } from '../spec/caller.ts';
import { getItem, putItem } from '../store/items.ts';

const KEY = { pk: 'installation', sk: 'freeze' };

export const readFreeze = async (host: Host): Promise<Freeze> =>
  (await getItem<Freeze>(host, KEY)) ?? { frozen: false };

/** While frozen, nothing changes by itself. A person's request for one group still goes through. */
export const isFrozen = async (host: Host): Promise<boolean> => (await readFreeze(host)).frozen;

export async function writeFreeze(host: Host, caller: Caller, request: FreezeRequest): Promise<Freeze> {
  const freeze = { ...request, changedBy: callerName(caller), changedAt: new Date(Date.now()).toISOString() };
  await putItem(host, KEY, freeze);
  return freeze;
}
