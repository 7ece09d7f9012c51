import type { Host } from '../../aws/host.ts';
import { checkCap, type Growth, withinCap } from '../../cost/cap.ts';
import { isAnyFleetApplying } from '../../fleet/runs.ts';
import { startOwner } from '../../runs/owner.ts';
import { TRANSFER_UNFINISHED } from '../../spec/api-adoption.ts';
import type { Preview } from '../../spec/change.ts';
import { Refusal } from '../../spec/errors.ts';
import { addressOf } from '../../spec/group-id.ts';
import { hasErrors, problem } from '../../spec/problem.ts';
import { endsGroup, isPast } from '../../spec/status.ts';
import type { GroupRecord } from '../../store/group-record.ts';
import { getGroup, updateGroup } from '../../store/groups.ts';
import { isInTransfer } from '../operation.ts';
import type { PreviewOptions } from '../preview.ts';
import { changesNothing, forReview, hasAllItAskedFor, ONLY_UNPROTECTED, previewRecord } from '../preview.ts';
import { stateOf, statusOf } from '../status.ts';
import { answerWithoutRecording, noteRequest, type Request, recordRequest } from './record-request.ts';
import type { Accepted } from './submission.ts';
import { desiring } from './wishes.ts';

/** How one kind of request bears on a group. */
export interface Wish {
  /** The record as the request wants it. Throws a `Refusal` where the request makes no sense for the group. */
  on(current: GroupRecord | undefined): GroupRecord;
  /** Whether the group's newest request asked for the same. */
  repeats?(current: GroupRecord): boolean;
  /** Whether a Ready group whose plan shows no change has nothing to do. */
  mayBeIdle?(current: GroupRecord): boolean;
  /** Plans the wanted record now, so that what the run would refuse is refused before anything is recorded. */
  check?(wanted: GroupRecord, current?: GroupRecord): Promise<Preview | undefined>;
  /** The plan for a dry run, where that of `check` will not do. */
  show?(wanted: GroupRecord): Promise<Preview>;
}

export async function soundPreview(host: Host, wanted: GroupRecord, options?: PreviewOptions): Promise<Preview> {
  const preview = await previewRecord(host, wanted, options);
  if (hasErrors(preview.problems)) throw new Refusal('invalid', preview.problems);
  return preview;
}

/** `scale` and wakes work from the stored plan, which may be older than the spec, so nothing joins them. */
const isBeingServed = ({ owner, operation }: GroupRecord): boolean =>
  Boolean(owner) && ['apply', 'delete', 'adopt', 'release'].includes(operation?.kind ?? '');

const isAtRest = (record: GroupRecord, { action }: Request): boolean =>
  endsGroup(action) ? isPast(stateOf(record)) : hasAllItAskedFor(record);

/** Without a member role, the credentials at hand are all there is. A run would only record that they do not fit. */
export function assertReachable({ settings }: Host, id: string): void {
  const { account } = addressOf(id);
  if (settings.memberRole || account === settings.account) return;
  const message = `The group is in account ${account}, and these credentials are for ${settings.account}. Name a profile of its account with --profile.`;
  throw new Refusal('invalid', [problem('WrongAccount', 'cluster.account', message)]);
}

/** A group that has only some of its ownership tags can be neither changed nor removed whole. */
function assertNotInTransfer(current: GroupRecord | undefined, { id, action }: Request): void {
  if (!current || !isInTransfer(current) || action === 'adopt' || action === 'release') return;
  const unfinished = current.desired.request.action;
  const message = `\`nodeyard ${unfinished}\` has not finished for ${id}. ${current.operation ? 'Wait for it.' : 'Repeat it.'}`;
  throw new Refusal('conflict', [problem(TRANSFER_UNFINISHED, '', message)]);
}

function growthOf({ action, submission }: Request, current: GroupRecord | undefined, wanted: GroupRecord): Growth {
  const { caller, vendedBy, automatic } = submission;
  // A new image may bring larger volumes, and it comes on the order of whoever turned autoUpgrade on.
  const orderedBy = automatic?.image && wanted.patching?.appliedBy;
  if (orderedBy) return { caller: orderedBy, action: 'apply', current, wanted };
  return { ...(vendedBy ? { ...vendedBy, action: 'vend' } : { caller, action }), current, wanted };
}

async function dryRun(host: Host, request: Request, wish: Wish, current: GroupRecord | undefined): Promise<Accepted> {
  const wanted = wish.on(current);
  const checked = await wish.check?.(wanted, current);
  await checkCap(host, growthOf(request, current, wanted));
  const preview = (await wish.show?.(wanted)) ?? checked;
  return {
    outcome: 'planned',
    status: statusOf(current ?? wanted),
    preview: preview && (await forReview(host, wanted, preview)),
  };
}

async function liftProtection(host: Host, { id }: Request, preview: Preview): Promise<Accepted> {
  const lift = (record?: GroupRecord) =>
    record && desiring(record, { spec: { ...record.desired.spec, deletionProtection: false } });
  return { outcome: 'accepted', status: statusOf((await updateGroup(host, id, lift)) as GroupRecord), preview };
}

/** The one way in: every request for a group is checked, recorded and started here. */
export async function admit(host: Host, request: Request, wish: Wish): Promise<Accepted> {
  assertReachable(host, request.id);
  const current = await getGroup(host, request.id);
  assertNotInTransfer(current, request);
  if (request.submission.dryRun) return dryRun(host, request, wish, current);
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
  const preview = await wish.check?.(wanted, current);
  if (preview?.problems.some(({ code }) => code === ONLY_UNPROTECTED)) return liftProtection(host, request, preview);
  if (current && isAtRest(current, request) && (!preview || changesNothing(preview)) && wish.mayBeIdle?.(current)) {
    // An unchanged request writes nothing, unless an earlier event or fleet could still undo it.
    if (request.submission.sentAt !== undefined || (await isAnyFleetApplying(host))) await noteRequest(host, request);
    return { outcome: 'unchanged', status: statusOf(current), preview };
  }
  const growthFrom = (seen?: GroupRecord) => growthOf(request, seen, seen === current ? wanted : wish.on(seen));
  const record = (confirm: (latest?: GroupRecord) => void) => {
    const on = (latest?: GroupRecord): GroupRecord => {
      confirm(latest);
      return wish.on(latest);
    };
    return recordRequest(host, request, on, preview);
  };
  return { ...(await withinCap(host, current, growthFrom, record)), preview };
}
