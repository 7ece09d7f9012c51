import { createHash } from 'node:crypto';
import pMap from 'p-map';
import type { Host } from '../aws/host.ts';
import { type ItemKey, queryItems, updateItem } from '../store/items.ts';

/**
 * The cap on runs in flight. Each slot is a small item of its own, so that runs which start together do not contend for
 * one, and no count can be left wrong by a crash.
 */
interface Slot {
  number: number;
  groupId?: string;
  execution?: string;
}

export type HeldSlot = Required<Slot>;
type Holder = Omit<HeldSlot, 'number'>;

const SLOTS = 'run-slots';

const keyOf = (number: number): ItemKey => ({ pk: SLOTS, sk: `${number}` });

export async function heldSlots(host: Host): Promise<HeldSlot[]> {
  if (host.config.limits.runsInFlight === 'unlimited') return [];
  return (await queryItems<Slot>(host, SLOTS)).filter((slot): slot is HeldSlot => slot.groupId !== undefined);
}

export async function roomForRuns(host: Host): Promise<number> {
  const { runsInFlight: cap } = host.config.limits;
  return cap === 'unlimited' ? Infinity : Math.max(0, cap - (await heldSlots(host)).length);
}

/** Each group tries the free slots in an order of its own, so that few go for the same. */
function freeSlotFor(groupId: string, held: HeldSlot[], cap: number): number | undefined {
  if (held.length >= cap) return undefined;
  const taken = new Set(held.map(({ number }) => number));
  const free = Array.from({ length: cap }, (_, number) => number).filter((number) => !taken.has(number));
  return free[createHash('sha256').update(groupId).digest().readUInt32BE() % free.length];
}

/** Tells whether the execution holds a slot now. It takes over that of its group's earlier execution. */
export async function takeSlot(host: Host, { groupId, execution }: Holder): Promise<boolean> {
  const { runsInFlight: cap } = host.config.limits;
  if (cap === 'unlimited') return true;
  // A round is lost only to another run that took the slot.
  for (;;) {
    const held = await heldSlots(host);
    const number = held.find((slot) => slot.groupId === groupId)?.number ?? freeSlotFor(groupId, held, cap);
    if (number === undefined) return false;
    const take = (slot?: Slot) => ((slot?.groupId ?? groupId) === groupId ? { number, groupId, execution } : undefined);
    if ((await updateItem<Slot>(host, keyOf(number), take))?.groupId === groupId) return true;
  }
}

/** Leaves those that have passed to another execution since they were read. */
export async function freeSlots(host: Host, slots: HeldSlot[]): Promise<void> {
  const free = ({ number, execution }: HeldSlot) =>
    updateItem<Slot>(host, keyOf(number), (slot) => (slot?.execution === execution ? { number } : undefined));
  await pMap(slots, free, { concurrency: 8 });
}
