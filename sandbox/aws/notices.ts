import { scheduleAt } from './agenda.ts';
import { type Context, conditionOf, newUuid } from './context.ts';
import type { Appointment, Cloud } from './state/cloud.ts';

/** Whoever is to hear of AWS's events in time. Simulated AWS moves only when it is called, so it asks to be. */
export interface Subscriber {
  callAt(time: number): void;
  deliver(event: object): void;
}

const subscribers = new WeakMap<Cloud, Subscriber>();

const isIncident = ({ event }: Appointment): boolean => event.startsWith('incident-');

export function subscribe(cloud: Cloud, subscriber: Subscriber): void {
  subscribers.set(cloud, subscriber);
  for (const one of cloud.agenda) if (isIncident(one) || one.event === 'group-scales') subscriber.callAt(one.at);
}

/** No pipeline runs between two commands, so the incidents that are to come wait for the next. */
export function postponeIncidents({ agenda }: Cloud, milliseconds: number): void {
  for (const one of agenda.filter(isIncident)) one.at += milliseconds;
  // A sorted list is a heap.
  agenda.sort((a, b) => a.at - b.at || a.order - b.order);
}

/** As `scheduleAt`, for what may raise an event. */
export function schedulePunctually(context: Context, at: number, event: string, subject: string): void {
  scheduleAt(context, at, event, subject);
  subscribers.get(context.cloud)?.callAt(at);
}

export const forwardsEvents = (context: Context): boolean => conditionOf(context, 'forwardsEvents') ?? true;

/** Puts an event on the account's default bus, from which deploy/event-forwarding.yml takes it to the hub. */
export function raise(context: Context, source: string, type: string, resource: string, detail: object): void {
  if (!forwardsEvents(context)) return;
  subscribers.get(context.cloud)?.deliver({
    version: '0',
    id: newUuid(context),
    'detail-type': type,
    source,
    account: context.account.id,
    time: new Date(context.now).toISOString().replace(/\.\d+/, ''),
    region: context.region.name,
    resources: [resource],
    detail,
  });
}
