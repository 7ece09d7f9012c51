import type { Aws } from '../aws/clients.ts';
import type { Rates } from '../aws/prices.ts';
import { HOURS_IN_MONTH } from '../spec/dollars.ts';
import { sum } from '../spec/sum.ts';
import { keyOf, NOT_LISTED, type Patience, type Product, type Quote, quotesOf } from './price-cache.ts';

export interface Machine {
  instanceType: string;
  platform: string;
  tenancy: string;
}

export interface Volume {
  type: string;
  /** GiB. Unset where a snapshot decides it. */
  size?: number;
  iops?: number;
  throughput?: number;
}

/** Dollars an hour in one region, and NaN where that is unknown. */
export interface Prices {
  onDemand(machine: Machine): number;
  /** The mean of those zones. */
  spot(machine: Machine, zoneIds: string[]): number;
  volume(volume: Volume): number;
  /** A sentence for each price that was asked for in vain. */
  unpriced: Set<string>;
}

/** From how many IOPS each rate holds. gp3 includes 3,000, and 125 MiB/s. */
const IOPS_TIERS: Record<string, [rate: string, from: number][]> = {
  gp3: [['iops', 3000]],
  io1: [['iops', 0]],
  io2: [
    ['iops', 0],
    ['tier2', 32_000],
    ['tier3', 64_000],
  ],
};
const INCLUDED_MIBPS = 125;

/** How much of each rate a volume uses. */
function usageOf({ type, size = Number.NaN, iops = 0, throughput = 0 }: Volume): [rate: string, amount: number][] {
  const tiers = IOPS_TIERS[type] ?? [];
  const usage: [string, number][] = [
    ['gib', size],
    ['mibps', throughput - INCLUDED_MIBPS],
    ...tiers.map(([rate, from], index): [string, number] => [
      rate,
      Math.min(iops, tiers[index + 1]?.[1] ?? iops) - from,
    ]),
  ];
  return usage.filter(([, amount]) => !(amount <= 0));
}

function nameOf({ type, terms }: Product): string {
  if (terms.kind === 'volume') return `${type} volumes`;
  const tenancy = terms.kind === 'on-demand' && terms.tenancy !== 'default' ? `, ${terms.tenancy}` : '';
  return `${type} (${terms.kind === 'spot' ? 'Spot' : 'On-Demand'}, ${terms.platform}${tenancy})`;
}

function pricesFrom(region: string, quoteOf: (product: Product) => Quote): Prices {
  const unpriced = new Set<string>();
  function price(product: Product, from: (rates: Rates) => number, otherwise = NOT_LISTED): number {
    const quote = quoteOf(product);
    const amount = typeof quote === 'string' ? Number.NaN : from(quote);
    const reason = typeof quote === 'string' ? quote : otherwise;
    if (Number.isNaN(amount)) unpriced.add(`No price for ${nameOf(product)} in ${region}. ${reason}`);
    return amount;
  }
  return {
    unpriced,
    onDemand: ({ instanceType: type, platform, tenancy }) =>
      price({ type, terms: { kind: 'on-demand', platform, tenancy } }, ({ hour = Number.NaN }) => hour),
    spot: ({ instanceType: type, platform }, zoneIds) =>
      price({ type, terms: { kind: 'spot', platform } }, (byZone) => {
        const own = zoneIds.flatMap((id) => byZone[id] ?? []);
        const rates = own.length > 0 ? own : Object.values(byZone);
        return sum(rates) / rates.length;
      }),
    volume: (volume) =>
      price(
        { type: volume.type, terms: { kind: 'volume' } },
        (rates) => sum(usageOf(volume).map(([rate, amount]) => amount * (rates[rate] ?? Number.NaN))) / HOURS_IN_MONTH,
        volume.size === undefined ? 'One takes its size from a snapshot: state its size.' : undefined,
      ),
  };
}

/**
 * Gives what `calculate` makes of the prices in the region of `aws`. It must be pure: it is run to learn which prices it
 * needs, and again once they have been looked up.
 */
export async function withPrices<T>(aws: Aws, patience: Patience, calculate: (prices: Prices) => T): Promise<T> {
  const quotes = new Map<string, Quote>();
  for (;;) {
    const needed = new Map<string, Product>();
    const quoteOf = (product: Product): Quote => {
      const key = keyOf(product);
      if (!quotes.has(key)) needed.set(key, product);
      return quotes.get(key) ?? '';
    };
    const result = calculate(pricesFrom(aws.region, quoteOf));
    if (needed.size === 0) return result;
    for (const [key, quote] of await quotesOf(aws, [...needed.values()], patience)) quotes.set(key, quote);
  }
}
