import type { Host } from '../../aws/host.ts';
import { startOwner } from '../../runs/owner.ts';
import type { Preview } from '../../spec/change.ts';
import { Refusal } from '../../spec/errors.ts';
import { hasErrors } from '../../spec/problem.ts';
import type { GroupRecord } from '../../store/group-record.ts';
import { getGroup } from '../../store/groups.ts';
import { followsSpec } from '../operation.ts';
import { previewRecord } from '../preview.ts';
import { stateOf, statusOf } from '../status.ts';
import { answerWithoutRecording, noteRequest, type Request, recordRequest } from './record-request.ts';
import type { Accepted } from './submission.ts';

/** How one kind of request bears on a group. */
export interface Wish {
  /** The record as the request wants it. Throws a `Refusal` where the request makes no sense for the group. */
  on(current: GroupRecord | undefined): GroupRecord;
  /** Whether the group's newest request asked for the same. */
  repeats?(current: GroupRecord): boolean;
  /** Whether a Ready group whose plan shows no change has nothing to do. */
  mayBeIdle?(current: GroupRecord): boolean;
  /** Plans the wanted record now, so that what the run would refuse is refused before anything is recorded. */
  check?(wanted: GroupRecord): Promise<Preview | undefined>;
}

export async function soundPreview(host: Host, wanted: GroupRecord): Promise<Preview> {
  const preview = await previewRecord(host, wanted);
  if (hasErrors(preview.problems)) throw new Refusal('invalid', preview.problems);
  return preview;
}

/** `scale` and wakes work from the stored plan, which may be older than the spec, so nothing joins them. */
const isBeingServed = ({ owner, operation }: GroupRecord): boolean =>
  Boolean(owner) && (operation?.kind === 'apply' || operation?.kind === 'delete');

function isAtRest(record: GroupRecord, { action }: Request): boolean {
  const { ready, desired } = record.status.nodes;
  return action === 'delete'
    ? stateOf(record) === 'Deleted'
    : stateOf(record) === 'Ready' && ready >= desired && followsSpec(record);
}

/** The one way in: every request for a group is checked, recorded and started here. */
export async function admit(host: Host, request: Request, wish: Wish): Promise<Accepted> {
  const current = await getGroup(host, request.id);
  const answer = answerWithoutRecording(current, request);
  const raisesForce = request.submission.force && !current?.desired.request.force;
  const joinsRun = current && isBeingServed(current) && !raisesForce && wish.repeats?.(current);
  if (current && (answer || joinsRun)) {
    if (!answer) await noteRequest(host, request);
    // The first try may have crashed between its claim and its start.
    await startOwner(host, current);
    return answer ?? { outcome: 'accepted', status: statusOf(current) };
  }

  const wanted = wish.on(current);
  const preview = await wish.check?.(wanted);
  const changesNothing = preview?.changes.every(({ action }) => action === 'none') ?? true;
  if (current && isAtRest(current, request) && changesNothing && wish.mayBeIdle?.(current)) {
    // An unchanged request writes nothing, unless it is an event: those may overtake one another.
    if (request.submission.sentAt !== undefined) await noteRequest(host, request);
    return { outcome: 'unchanged', status: statusOf(current), preview };
  }
  return { ...(await recordRequest(host, request, wish.on, preview)), preview };
}
