import type { CostReport, CostSums } from '../spec/api-cost.ts';
import { knownSum } from '../spec/dollars.ts';
import type { GroupAddress } from '../spec/group-id.ts';
import { sum } from '../spec/sum.ts';
import type { Tags } from '../spec/tags.ts';

/** One group, or the idle slots of one reservation. */
export interface Entry extends Partial<Omit<CostSums, 'totalHourly' | 'complete'>> {
  place: Pick<GroupAddress, 'account' | 'region'> & Partial<GroupAddress>;
  tags: Tags;
}

function keyOf({ place: { account, region, cluster, name }, tags }: Entry, by: string): string | null {
  if (by === 'account') return account;
  if (!by.startsWith('tag:'))
    return cluster ? [account, region, cluster, ...(by === 'group' ? [name] : [])].join('/') : null;
  const tag = by.slice('tag:'.length);
  return Object.hasOwn(tags, tag) ? (tags[tag] ?? null) : null;
}

export function sumsOf(entries: Entry[]): CostSums {
  const count = (field: 'groups' | 'nodes' | 'prepaidNodes' | 'idleSlots') =>
    sum(entries.map((one) => one[field] ?? 0));
  const parts = entries.flatMap(({ hourly, reservedHourly, idleCostHourly }) => [
    hourly,
    reservedHourly,
    idleCostHourly,
  ]);
  return {
    groups: count('groups'),
    nodes: count('nodes'),
    prepaidNodes: count('prepaidNodes'),
    idleSlots: count('idleSlots'),
    hourly: knownSum(entries.map((one) => one.hourly)),
    reservedHourly: knownSum(entries.map((one) => one.reservedHourly)),
    idleCostHourly: knownSum(entries.map((one) => one.idleCostHourly)),
    totalHourly: knownSum(parts),
    paidTwiceCostHourly: knownSum(entries.map((one) => one.paidTwiceCostHourly)),
    complete: !parts.includes(null),
  };
}

export function rowsOf(entries: Entry[], by: string): CostReport['rows'] {
  const byKey = new Map<string | null, Entry[]>();
  for (const entry of entries) {
    const key = keyOf(entry, by);
    byKey.set(key, byKey.get(key) ?? []);
    byKey.get(key)?.push(entry);
  }
  return [...byKey]
    .map(([key, own]) => ({ key, ...sumsOf(own) }))
    .sort((a, b) => (b.totalHourly ?? 0) - (a.totalHourly ?? 0));
}
