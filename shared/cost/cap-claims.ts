import { randomUUID } from 'node:crypto';
import { cached } from '../aws/cache.ts';
import type { Host } from '../aws/host.ts';
import { getItem, updateItem } from '../store/items.ts';

/** Room under a cap that a request has taken. It stands for the request until that shows in the list of groups. */
export interface CapClaim {
  token: string;
  group: string;
  hourly: number;
  until: number;
  /** The request has been recorded or has failed, so the group's item tells what is true. */
  settled?: boolean;
}

/** One item for all grants, since several may cover the same groups. */
const KEY = { pk: 'cost-cap', sk: 'claims' };

/** No function runs for this long, so the request of a claim that is still open has crashed. */
const OPEN_MS = 6 * 60_000;
/** Far longer than the index lags, and than a check takes between its two reads of the claims. */
const SETTLED_MS = 6 * 60_000;

const live = (claims: CapClaim[] = []): CapClaim[] => claims.filter(({ until }) => until > Date.now());

export const readClaims = async (host: Host): Promise<CapClaim[]> => live(await getItem<CapClaim[]>(host, KEY));

/** A fleet submits twenty groups at once, which would spend their attempts on one another. */
function update(host: Host, change: (claims: CapClaim[]) => CapClaim[]): Promise<unknown> {
  const queue = cached(host, 'cap claims', Infinity, () => ({ last: Promise.resolve<unknown>(undefined) }));
  const write = () => updateItem<CapClaim[]>(host, KEY, (claims) => change(live(claims)));
  queue.last = queue.last.then(write, write);
  return queue.last;
}

/** Stores a claim unless `check` throws on the newest claims, and gives what settles it. */
export async function claimRoom(
  host: Host,
  wanted: Pick<CapClaim, 'group' | 'hourly'>,
  check: (claims: CapClaim[]) => void,
): Promise<() => Promise<unknown>> {
  const token = randomUUID();
  await update(host, (claims) => {
    // A write whose answer was lost may be under another's by now.
    if (claims.some((claim) => claim.token === token)) return claims;
    check(claims);
    return [...claims, { ...wanted, token, until: Date.now() + OPEN_MS }];
  });
  const settle = (claim: CapClaim) =>
    claim.token === token ? { ...claim, settled: true, until: Date.now() + SETTLED_MS } : claim;
  return () => update(host, (claims) => claims.map(settle));
}
