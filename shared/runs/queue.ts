import type { Host } from '../aws/host.ts';
import { deleteItem, firstItems, type ItemKey, putItem, queryItems } from '../store/items.ts';
import { roomForRuns } from './slots.ts';

/** A claimed execution that waits for a slot. The claim is what counts: the sweeper puts a lost ticket back in its place. */
export interface Ticket {
  groupId: string;
  execution: string;
  claimedAt: number;
}

const QUEUE = 'run-queue';
/** Runs that end together all reach for the head of the queue. */
const LOOK_AHEAD = 10;

const keyOf = ({ claimedAt, execution }: Ticket): ItemKey => ({
  pk: QUEUE,
  sk: `${new Date(claimedAt).toISOString()} ${execution}`,
});

export const enqueue = (host: Host, ticket: Ticket): Promise<void> => putItem(host, keyOf(ticket), ticket);

export const queuedRuns = (host: Host): Promise<Ticket[]> => queryItems(host, QUEUE);

/** Takes the oldest ticket out, unless there is no slot for it. */
export async function dequeue(host: Host): Promise<Ticket | undefined> {
  for (;;) {
    const tickets = await firstItems<Ticket>(host, QUEUE, LOOK_AHEAD);
    if (tickets.length === 0 || (await roomForRuns(host)) === 0) return undefined;
    for (const ticket of tickets) if (await deleteItem(host, keyOf(ticket))) return ticket;
  }
}
