import { receive } from '../shared/events/receipts.ts';
import type { Envelope } from '../shared/spec/events-in.ts';
import { lambda, logger } from './middleware.ts';

/** A trigger whose event asks for something. The log has codes and paths alone, since messages may quote the request. */
export function eventTrigger(handle: Parameters<typeof receive>[2]): ReturnType<typeof lambda<Envelope, void>> {
  return lambda(async (event: Envelope, host) => {
    const { outcome, account, fleet, groups, problems, correlationId } = await receive(host, event, handle);
    const codes = problems.map(({ code, path }) => ({ code, path }));
    const entry = {
      eventId: event.id,
      sender: event.account,
      outcome,
      account,
      fleet,
      groups,
      problems: codes,
      correlationId,
    };
    if (outcome === 'refused') logger.warn('Refused an event', entry);
    else logger.info('Received an event', entry);
  });
}
