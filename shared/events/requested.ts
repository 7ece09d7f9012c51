import { vet } from '../access/vet.ts';
import type { Host } from '../aws/host.ts';
import { applyGroup } from '../group/intake.ts';
import { parseOrRefuse } from '../spec/api-input.ts';
import { groupRequestedSchema } from '../spec/events-in.ts';
import type { Delivery, Verdict } from './receipts.ts';

/** EventBridge may deliver twice and out of order. The key takes care of the one, the event's time of the other. */
export async function applyRequested(host: Host, { event, caller, correlationId }: Delivery): Promise<Verdict> {
  const { id: eventId, time, detail } = parseOrRefuse(groupRequestedSchema, event);
  const { request, consent, force, idempotencyKey = eventId } = detail;
  const { id, spec, warnings } = vet(host, caller, 'apply', request, { force });

  // `PutEvents` lets a sender choose the time, and one in the future would outrank every event until then.
  const sentAt = Math.floor(Math.min(Date.parse(time), Date.now()) / 1000) * 1000;
  const submission = { caller, correlationId, consent, force, idempotencyKey, sentAt, sentBy: sentAt + 999 };
  const { outcome, status } = await applyGroup(host, spec, submission);
  const subject = { account: spec.cluster.account, groups: [id], problems: warnings };
  return outcome === 'accepted' && !status.settled
    ? { ...subject, outcome: 'started', message: `${id} was submitted.` }
    : { ...subject, outcome: 'unchanged', message: `${id} already has this request, or a newer one.` };
}
