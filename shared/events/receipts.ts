import { isAllowed, isAllowedEverywhere } from '../access/authorize.ts';
import { loadUnits } from '../access/units.ts';
import { lastingProblems } from '../access/vet.ts';
import type { Host } from '../aws/host.ts';
import { publish } from '../group/announce.ts';
import type { EventReceipt } from '../spec/api.ts';
import { cutShort } from '../spec/api-input.ts';
import { type Caller, callerName } from '../spec/caller.ts';
import type { Envelope } from '../spec/events-in.ts';
import { addressOf } from '../spec/group-id.ts';
import { traceIdSchema } from '../spec/trace-id.ts';
import { getItem, type ItemKey, putItem } from '../store/items.ts';

const KEPT_DAYS = 14;
const MAX_PROBLEMS = 20;

export type Verdict = Pick<EventReceipt, 'outcome' | 'message'> & Partial<EventReceipt>;

export interface Delivery {
  event: Envelope;
  caller: Caller;
  correlationId: string;
}

const receiptKey = (id: string): ItemKey => ({ pk: `event#${id.slice(0, 128)}`, sk: 'receipt' });

function deliveryOf(event: Envelope): Delivery {
  const asked = (event.detail as { correlationId?: unknown } | null)?.correlationId;
  return {
    event,
    caller: { kind: 'event', account: event.account },
    correlationId: traceIdSchema.safeParse(asked).data ?? event.id,
  };
}

async function refuse(host: Host, { event, caller, correlationId }: Delivery, error: unknown): Promise<Verdict> {
  const errors = lastingProblems(error).filter(({ severity }) => severity === 'error');
  const problems = cutShort(errors, MAX_PROBLEMS);
  await publish(host, 'Event Refused', { eventId: event.id, sender: callerName(caller), problems, correlationId });
  return { outcome: 'refused', message: problems[0]?.message ?? '', problems };
}

/**
 * Nobody waits for the answer to an event, so it is kept. A refusal is published and not thrown, because a retry would
 * be refused too. A passing error is thrown, for Lambda to retry and then put on the dead-letter queue.
 */
export async function receive(
  host: Host,
  event: Envelope,
  handle: (host: Host, delivery: Delivery) => Promise<Verdict>,
): Promise<EventReceipt> {
  const delivery = deliveryOf(event);
  const verdict = await loadUnits(host, delivery.caller)
    .then(() => handle(host, delivery))
    .catch((error) => refuse(host, delivery, error));
  const receipt = { id: event.id, correlationId: delivery.correlationId, problems: [], groups: [], ...verdict };
  await putItem(host, receiptKey(event.id), receipt, { expiresInDays: KEPT_DAYS });
  return receipt;
}

/** A receipt without groups may be about anything, so it takes a caller who may read everything. */
export async function readReceipt(host: Host, caller: Caller, id: string): Promise<EventReceipt | undefined> {
  const receipt = await getItem<EventReceipt>(host, receiptKey(id));
  if (!receipt) return undefined;
  const mayRead =
    receipt.groups.length > 0
      ? receipt.groups.every((group) => isAllowed(host, caller, 'read', addressOf(group)))
      : isAllowedEverywhere(host, caller, 'read');
  return mayRead ? receipt : undefined;
}
