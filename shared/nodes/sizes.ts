import type { Size, Unit } from '../plan/types.ts';
import { sum } from '../spec/sum.ts';

/** Takes the sizes `from` to `total`, growing the smallest unit or shrinking the largest, within bounds if it can. */
export function spread(total: number, bounds: Pick<Size, 'min' | 'max'>[], from: number[]): number[] {
  const shares = bounds.map((size, index) => ({ ...size, count: from[index] ?? 0 }));
  const step = Math.sign(total - sum(from));
  const inTurn = step > 0 ? shares : shares.toReversed();
  for (let left = Math.abs(total - sum(from)); left > 0; left--) {
    const withRoom = inTurn.filter(({ count, min, max }) => (step > 0 ? count < max : count > min));
    const [next] = (withRoom.length > 0 ? withRoom : inTurn).toSorted((a, b) => step * (a.count - b.count));
    if (next) next.count += step;
  }
  return shares.map(({ count }) => count);
}

/** The nodes that each zone keeps of those it had, in a unit of this size. The fullest give up theirs first, and alike. */
export function zonesAtSize(zones: Record<string, number>, size: number): Record<string, number> {
  const counts = Object.values(zones);
  let most = Math.max(0, ...counts);
  while (sum(counts.map((count) => Math.min(count, most))) > size) most--;
  return Object.fromEntries(Object.entries(zones).map(([zone, count]) => [zone, Math.min(count, most)]));
}

/** A unit's part in the group's size. One that is leaving has none, whatever it still runs. */
export interface Holding {
  key: string;
  name: string;
  wanted: number;
  running: number;
  /** Where the cluster has been asked. */
  ready?: number;
  isLeaving: boolean;
}

/**
 * The size that each planned unit is to have. The total is the group's own unless `resize` or the bounds move it, and
 * as few nodes as can be change their zone. With `keepsExcess` nobody has agreed to a shrink, so maximums do not count.
 * Growth goes first to the units that have `slots` for it.
 */
export function wantedSizes(
  planned: Pick<Unit, 'key' | 'size'>[],
  holdings: Holding[],
  { resize, keepsExcess, slots = [] }: { resize?: number; keepsExcess?: boolean; slots?: number[] },
): number[] {
  const bounds = planned.map(({ size }) => size);
  const within = (count: number, { min, max }: Pick<Size, 'min' | 'max'>) =>
    Math.max(min, keepsExcess ? count : Math.min(count, max));
  const held = sum(holdings.length > 0 ? holdings.map(({ wanted }) => wanted) : bounds.map(({ desired }) => desired));
  const total =
    resize ?? within(held, { min: sum(bounds.map(({ min }) => min)), max: sum(bounds.map(({ max }) => max)) });

  const from = planned.map(({ key, size }) => {
    const own = holdings.filter((holding) => holding.key === key);
    const [wanted, running] = [sum(own.map((one) => one.wanted)), sum(own.map((one) => one.running))];
    // A shrink first gives up what has not launched. A unit that is taken back first keeps what it still runs.
    const kept = own.every(({ isLeaving }) => isLeaving) ? running : total < held ? Math.min(wanted, running) : wanted;
    return within(kept, size);
  });
  if (total >= sum(from)) {
    const withSlots = bounds.map(({ min, max }, index) => ({ min, max: Math.min(max, slots[index] ?? max) }));
    const room = sum(withSlots.map(({ max }, index) => Math.max(max, from[index] ?? 0)));
    return spread(total, bounds, spread(Math.min(total, room), withSlots, from));
  }

  // Then it gives up what is not Ready, in whichever zone.
  const ready = planned.map(({ key, size }, index) => {
    const own = holdings.filter((holding) => holding.key === key);
    return Math.min(from[index] ?? 0, Math.max(size.min, sum(own.map(({ ready = Infinity }) => ready))));
  });
  const withoutGrowth = bounds.map(({ min }, index) => ({ min, max: from[index] ?? 0 }));
  return spread(total, withoutGrowth, ready);
}
