import { declaredBy } from '../group/inventory.ts';
import { conclude } from '../runs/conclude.ts';
import { DONE, type Outcome, planOf, type Run } from '../runs/run.ts';
import type { GroupRecord } from '../store/group-record.ts';

/** Nothing is left, so nothing is pinned: the next request starts afresh. */
const EMPTIED: Partial<GroupRecord> = {
  pins: {},
  fallbackStep: 0,
  planId: undefined,
  provenPlanId: undefined,
  targets: {},
  wakeAt: undefined,
  declared: [],
  annotated: undefined,
  evidence: undefined,
};

async function provisioned(run: Run): Promise<Partial<GroupRecord>> {
  const { progress, held, planId, targets, nodes } = run.record;
  const { undo, verdict } = progress;
  const settled = {
    held: held.map((unit) => ({ ...unit, served: true })),
    declared: declaredBy(await planOf(run)),
    nodes: { ...nodes, ready: Math.min(nodes.ready, nodes.desired) },
    targets: verdict?.cause?.code === 'ReservationEnded' ? targets : {},
  };
  if (undo) {
    const message = `${undo.cause.message} The change was rolled back.`;
    return { ...settled, state: 'Degraded', cause: { ...undo.cause, message } };
  }
  return { ...settled, state: verdict?.state ?? 'Ready', cause: verdict?.cause, provenPlanId: planId };
}

function tornDown({ request, held, nodes }: GroupRecord): Partial<GroupRecord> {
  if (request.action !== 'delete') return held.length > 0 ? {} : { ...EMPTIED, nodes: { ...nodes, ready: 0 } };
  const nothing = {
    nodes: { ready: 0, desired: 0 },
    problems: [],
    assignment: undefined,
    pool: undefined,
    resize: undefined,
  };
  return { ...EMPTIED, ...nothing, state: 'Deleted', cause: undefined };
}

export async function finish(run: Run): Promise<Outcome> {
  await conclude(run, run.record.owner?.machine === 'teardown' ? tornDown(run.record) : await provisioned(run));
  return DONE;
}
