import type { CostReport, CostSums } from '../spec/api-cost.ts';
import { knownSum } from '../spec/dollars.ts';
import type { GroupAddress } from '../spec/group-id.ts';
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
  const total = (field: keyof Omit<Entry, 'place' | 'tags'>) => knownSum(entries.map((one) => one[field]));
  const parts = entries.flatMap(({ hourly, reservedHourly, idleCostHourly }) => [
    hourly,
    reservedHourly,
    idleCostHourly,
  ]);
  return {
    groups: total('groups') ?? 0,
    nodes: total('nodes'),
    prepaidNodes: total('prepaidNodes'),
    idleSlots: total('idleSlots'),
    hourly: total('hourly'),
    reservedHourly: total('reservedHourly'),
    idleCostHourly: total('idleCostHourly'),
    totalHourly: knownSum(parts),
    paidTwiceCostHourly: total('paidTwiceCostHourly'),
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
