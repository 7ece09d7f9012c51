import { createHash } from 'node:crypto';
import { identityOf } from '../../access/grants.ts';
import type { Host } from '../../aws/host.ts';
import { startOwner, withNewClaim } from '../../runs/claim.ts';
import { callerName } from '../../spec/caller.ts';
import { Refusal } from '../../spec/errors.ts';
import { problem } from '../../spec/problem.ts';
import { addTimelineEntry } from '../../store/group-items.ts';
import { type GroupRecord, hasServed, type RequestRecord } from '../../store/group-record.ts';
import { updateGroup } from '../../store/groups.ts';
import { statusOf, timelineEntry } from '../status.ts';
import type { Accepted, Submission } from './submission.ts';

const RECEIPTS_KEPT = 50;
/** More than two Lambdas' clocks differ by. */
const CLOCK_MARGIN_MS = 2000;

export interface Request {
  id: string;
  action: RequestRecord['action'];
  /** What was asked, to tell a repeat from another request under the same idempotency key. */
  content: unknown;
  submission: Submission;
}

const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 16);

function receiptFor({ action, content, submission: { caller, idempotencyKey } }: Request) {
  return idempotencyKey
    ? { key: digestOf([identityOf(callerName(caller)), idempotencyKey]), digest: digestOf([action, content]) }
    : undefined;
}

/** The answer to a request that must not be recorded: a repeat, or one that a newer request has made moot. */
export function answerWithoutRecording(current: GroupRecord | undefined, request: Request): Accepted | undefined {
  const { createOnly, sentAt, ifGeneration } = request.submission;
  const receipt = receiptFor(request);
  const earlier = current?.receipts.find(({ key }) => key === receipt?.key);
  if (current && createOnly && !earlier) return { outcome: 'unchanged', status: statusOf(current) };
  if (earlier && earlier.digest !== receipt?.digest) {
    throw new Refusal('conflict', [
      problem('IdempotencyKeyReused', '', 'This idempotency key was used for another request.'),
    ]);
  }
  if (current && earlier) return { outcome: 'accepted', status: statusOf(current) };
  if (current && sentAt !== undefined && sentAt < (current.lastSentAt ?? 0)) {
    return { outcome: 'unchanged', status: statusOf(current) };
  }
  if (ifGeneration !== undefined && ifGeneration !== (current?.generation ?? 0)) {
    const message = `The group is at generation ${current?.generation ?? 0}, not ${ifGeneration}. Read it again.`;
    throw new Refusal('stale', [problem('GenerationChanged', '', message)]);
  }
  return undefined;
}

/** Events carry whole seconds. */
const sentAtOf = ({ sentAt }: Submission): number => sentAt ?? Math.floor(Date.now() / 1000) * 1000;

function withReceipt(record: GroupRecord, request: Request): GroupRecord {
  const receipt = receiptFor(request);
  const ordersEvents = request.action === 'apply' || request.action === 'delete';
  return {
    ...record,
    receipts: receipt ? [...record.receipts, receipt].slice(-RECEIPTS_KEPT) : record.receipts,
    lastSentAt: ordersEvents ? Math.max(record.lastSentAt ?? 0, sentAtOf(request.submission)) : record.lastSentAt,
  };
}

/** A request that starts no run must still outrank an older event, and be known when it is repeated. */
export async function noteRequest(host: Host, request: Request): Promise<void> {
  await updateGroup(host, request.id, (record) => record && withReceipt(record, request));
}

function nextGeneration(record: GroupRecord, { action, submission }: Request): GroupRecord {
  const now = Date.now();
  const earlier = record.observedGeneration < record.generation ? record.request : undefined;
  const updates = hasServed(record);
  const next: GroupRecord = {
    ...record,
    generation: record.generation + 1,
    request: {
      action,
      requestedBy: callerName(submission.caller),
      correlationId: submission.correlationId,
      at: now,
      updates,
      // An unfinished request's consent covers the work that this one inherits from it.
      consent: Boolean(submission.consent || earlier?.consent),
      force: Boolean(submission.force),
      waitUntil: submission.waitUntil ?? earlier?.waitUntil,
    },
    state: action === 'delete' ? 'Deleting' : updates ? 'Updating' : 'Pending',
    steps: [],
    progress: {},
    drift: [],
    cause: undefined,
    waitingFor: undefined,
    wakeAt: action === 'delete' ? undefined : record.wakeAt,
    updatedAt: now,
  };
  const { owner } = record;
  // A busy owner sees the new generation at its next task, and hands over by itself.
  const isBusy = owner && (owner.restsUntil ?? 0) < now + CLOCK_MARGIN_MS;
  return isBusy ? { ...next, owner: { ...owner, parked: undefined } } : withNewClaim(next);
}

/** Records the request as the group's newest, and sees to it that a run takes it up. */
export async function recordRequest(
  host: Host,
  request: Request,
  wish: (current: GroupRecord | undefined) => GroupRecord,
): Promise<Accepted> {
  let previous: GroupRecord | undefined;
  let moot: Accepted | undefined;
  const stored = await updateGroup(host, request.id, (current) => {
    previous = current;
    moot = answerWithoutRecording(current, request);
    return moot ? undefined : nextGeneration(withReceipt(wish(current), request), request);
  });
  if (moot || !stored) return moot as Accepted;

  await startOwner(host, stored);
  if (previous && previous.observedGeneration < previous.generation) {
    await addTimelineEntry(
      host,
      request.id,
      timelineEntry(previous, previous.progress.undo ? previous.state : 'Superseded'),
    );
  }
  return { outcome: 'accepted', status: statusOf(stored) };
}
