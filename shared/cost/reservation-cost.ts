import { connect } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import type { Holding } from '../plan/allocation/estate.ts';
import { stated } from '../spec/dollars.ts';
import { withPrices } from './prices.ts';

export interface SlotPrices {
  /** For so many slots of a reservation, by its id: dollars an hour. Null for a Capacity Block, which is prepaid. */
  costOf(id: string, slots: number): number | null;
  /** The same as part of a sum, to which a block adds nothing. */
  termOf(id: string, slots: number): number | null;
  /** Why each of the prices that were asked for is unknown. */
  unpriced(): string[];
}

/** A slot costs the On-Demand price, used or not. */
export async function slotPrices(host: Host, holdings: Holding[]): Promise<SlotPrices> {
  const priceOf = (holding: Holding) =>
    withPrices(connect(host, { account: holding.owner, region: holding.region }, 'read'), 'full', (prices) => ({
      hourly: prices.onDemand(holding),
      unpriced: prices.unpriced,
    }));
  const billed = holdings.filter(({ kind, state }) => kind !== 'capacity-block' && state === 'active');
  const byId = new Map(await Promise.all(billed.map(async (one) => [one.id, await priceOf(one)] as const)));
  const unpriced = new Set<string>();

  function costOf(id: string, slots: number): number | null {
    if (slots === 0) return 0;
    const price = byId.get(id);
    for (const reason of price?.unpriced ?? []) unpriced.add(reason);
    return price ? stated(slots * price.hourly) : null;
  }
  return { costOf, termOf: (id, slots) => (byId.has(id) ? costOf(id, slots) : 0), unpriced: () => [...unpriced] };
}
