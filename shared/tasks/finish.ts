import { classify } from '../aws/errors.ts';
import { announce } from '../group/announce.ts';
import { endOperation, failureOf } from '../group/operation.ts';
import { statusOf, timelineEntry } from '../group/status.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { DONE, save } from '../runs/run.ts';
import type { Problem } from '../spec/problem.ts';
import { warning } from '../spec/problem.ts';
import { saveTimelineEntry } from '../store/group-items.ts';
import type { GroupRecord, RunRecord } from '../store/group-record.ts';
import { emptyInventory } from '../store/group-record.ts';
import { emptyLedger } from '../store/ledger.ts';

/** By then EC2 has taken the instances back, and a wake that keeps failing has nothing left to drain. */
const WAKE_EXPIRES_MS = 60 * 60_000;

/** Nothing is left, so nothing is pinned: the next request starts afresh. */
function forget(record: RunRecord, isDeleted: boolean): void {
  Object.assign(record, emptyLedger(), {
    inventory: emptyInventory(),
    health: undefined,
    repairs: undefined,
    patching: undefined,
  });
  Object.assign(
    record.desired,
    { pins: {}, fallbackStep: 0, replan: true },
    isDeleted && { assignment: undefined, resize: undefined, orderedSize: undefined },
  );
  const nodes = { ready: 0, desired: isDeleted ? 0 : record.status.nodes.desired };
  Object.assign(record.status, { nodes, instances: 0, evidence: undefined }, isDeleted && { problems: [] });
}

function end(record: RunRecord): void {
  const { operation, inventory, status } = record;
  if (!operation) return;
  const failure = failureOf(record);
  if (inventory.units.length + inventory.resources.length === 0)
    forget(record, operation.kind === 'delete' || operation.kind === 'release');
  if (Date.now() >= (inventory.wakeAt ?? 0) + WAKE_EXPIRES_MS) inventory.wakeAt = undefined;
  if (failure && status.evidence === 'ec2-only') status.evidence = undefined;
  const rolledBack = operation.kind === 'rollback' && {
    ...operation.cause,
    message: `${operation.cause.message} The change was rolled back.`,
  };
  // That the nodes are gone matters more than why a change failed before.
  const ended = status.cause?.code === 'ReservationEnded' &&
    failure && { ...status.cause, message: `${status.cause.message} A change had failed with ${failure.code}.` };
  endOperation(record, ended || rolledBack || failure || status.cause);
}

/** A bus that refuses the event must not hold the group for ever. */
function unannounced(error: unknown): Problem[] {
  const failure = classify(error);
  if (!failure || failure.name === 'Transient') throw error;
  return [warning('NotAnnounced', '', `The event for this result was not published: ${failure.message}`)];
}

/** Records how the request ended, tells the world, and lets go of the group last, so that a crash repeats the rest. */
export async function finish(run: Run & { record: GroupRecord }): Promise<Outcome> {
  await save(run, end);
  const { host, record } = run;
  const [, problems] = await Promise.all([
    saveTimelineEntry(host, record.id, timelineEntry(record)),
    announce(host, statusOf(record), { updated: record.desired.request.updates }).then(() => [], unannounced),
  ]);
  await save(run, (newest) => {
    newest.owner = undefined;
    newest.status.drift.push(...problems);
  });
  return DONE;
}
