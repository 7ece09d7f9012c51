import { createHash } from 'node:crypto';
import { identityOf } from '../../access/grants.ts';
import type { Host } from '../../aws/host.ts';
import { claim, startOwner } from '../../runs/owner.ts';
import { callerName } from '../../spec/caller.ts';
import type { FieldChange, Preview } from '../../spec/change.ts';
import { Refusal } from '../../spec/errors.ts';
import { policyOf } from '../../spec/policy.ts';
import { problem } from '../../spec/problem.ts';
import type { TimelineEntry } from '../../spec/status.ts';
import { endsGroup } from '../../spec/status.ts';
import { takingOf } from '../../spec/taking.ts';
import { addTimelineEntry } from '../../store/group-items.ts';
import { type GroupRecord, hasServed, type RequestRecord } from '../../store/group-record.ts';
import { updateGroup } from '../../store/groups.ts';
import { beginOperation } from '../operation.ts';
import { requestChanges } from '../preview/settings.ts';
import { statusOf, timelineEntry } from '../status.ts';
import type { Accepted, Submission } from './submission.ts';
import { desiring } from './wishes.ts';

const RECEIPTS_KEPT = 50;
/** These keep the timeline's record of a request small. */
const CHANGES_KEPT = 30;
const LONGEST_VALUE = 200;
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
  const { createOnly, sentAt, sentBy = sentAt, ifGeneration } = request.submission;
  const receipt = receiptFor(request);
  const earlier = current?.desired.receipts.find(({ key }) => key === receipt?.key);
  if (current && createOnly && !earlier) return { outcome: 'unchanged', status: statusOf(current) };
  if (earlier && earlier.digest !== receipt?.digest) {
    throw new Refusal('conflict', [
      problem('IdempotencyKeyReused', '', 'This idempotency key was used for another request.'),
    ]);
  }
  if (current && earlier) return { outcome: 'accepted', status: statusOf(current) };
  if (current && sentBy !== undefined && sentBy < (current.desired.lastSentAt ?? 0)) {
    return { outcome: 'unchanged', status: statusOf(current) };
  }
  if (ifGeneration !== undefined && ifGeneration !== (current?.desired.generation ?? 0)) {
    const message = `The group is at generation ${current?.desired.generation ?? 0}, not ${ifGeneration}. Read it again.`;
    throw new Refusal('stale', [problem('GenerationChanged', '', message)]);
  }
  return undefined;
}

function withReceipt(record: GroupRecord, request: Request): GroupRecord {
  const receipt = receiptFor(request);
  const ordersEvents = request.action === 'apply' || request.action === 'adopt' || endsGroup(request.action);
  const { receipts, lastSentAt } = record.desired;
  return desiring(record, {
    receipts: receipt ? [...receipts, receipt].slice(-RECEIPTS_KEPT) : receipts,
    lastSentAt: ordersEvents ? Math.max(lastSentAt ?? 0, request.submission.sentAt ?? Date.now()) : lastSentAt,
  });
}

/** A request that starts no run must still outrank an older event, and be known when it is repeated. */
export async function noteRequest(host: Host, request: Request): Promise<void> {
  await updateGroup(host, request.id, (record) => record && withReceipt(record, request));
}

/** A busy owner sees what has changed at its next task. One that rests gives way to a new execution. */
export function takeOver(record: GroupRecord): void {
  const { owner } = record;
  if (owner && (owner.restsUntil ?? 0) < Date.now() + CLOCK_MARGIN_MS) owner.parked = undefined;
  else claim(record);
}

function changesBetween(current: GroupRecord | undefined, { desired }: GroupRecord): FieldChange[] | undefined {
  if (!current?.inventory.units.length) return undefined;
  const brief = (value: unknown) => {
    const text = JSON.stringify(value) ?? '';
    return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : value;
  };
  return requestChanges(current.desired.spec, desired.spec)
    .slice(0, CHANGES_KEPT)
    .map(({ path, live, wanted }) => ({ path, live: brief(live), wanted: brief(wanted) }));
}

function nextGeneration(
  current: GroupRecord | undefined,
  record: GroupRecord,
  { action, submission }: Request,
  preview?: Preview,
): GroupRecord {
  const changes = changesBetween(current, record);
  const { desired, operation, status } = record;
  const now = Date.now();
  const earlier = operation && desired.request;
  desired.generation++;
  desired.request = {
    action,
    requestedBy: callerName(submission.caller),
    correlationId: submission.correlationId,
    fleetId: submission.fleetId,
    at: now,
    updates: hasServed(record),
    // An unfinished request's consent covers the work that this one inherits from it.
    consent: Boolean(submission.consent || earlier?.consent),
    force: Boolean(submission.force),
    mayRemove: preview && action !== 'scale' ? takingOf(preview).removed : undefined,
    changes,
    waitUntil: submission.waitUntil ?? earlier?.waitUntil,
    automatic: submission.automatic,
  };
  Object.assign(status, {
    steps: [],
    drift: [],
    cause: undefined,
    waitingFor: undefined,
    reading: undefined,
    updatedAt: now,
  });

  if (action === 'delete') {
    // A delete evicts whatever the strategy is: nobody waits days for one.
    beginOperation(record, { kind: 'delete', policy: { ...policyOf(desired.spec), waitsForEmpty: false } });
  } else if (action === 'apply' || action === 'upgrade' || action === 'assign') {
    beginOperation(record, { kind: 'apply', sizeChange: operation?.kind === 'apply' ? operation.sizeChange : 0 });
  } else beginOperation(record, { kind: action === 'adopt' || action === 'release' ? action : 'scale' });

  takeOver(record);
  return record;
}

/** Records the request as the group's newest, and sees to it that a run takes it up. */
export async function recordRequest(
  host: Host,
  request: Request,
  wish: (current: GroupRecord | undefined) => GroupRecord,
  preview?: Preview,
): Promise<Accepted> {
  let overtaken: TimelineEntry | undefined;
  let moot: Accepted | undefined;
  const stored = await updateGroup(host, request.id, (current) => {
    overtaken = current?.operation && timelineEntry(current);
    moot = answerWithoutRecording(current, request);
    return moot ? undefined : nextGeneration(current, withReceipt(wish(current), request), request, preview);
  });
  if (moot || !stored) return moot as Accepted;

  await startOwner(host, stored);
  if (overtaken) await addTimelineEntry(host, request.id, overtaken);
  return { outcome: 'accepted', status: statusOf(stored) };
}
