import pMap from 'p-map';
import { unlessFailed } from '../aws/errors.ts';
import { isClusterGone } from '../group/kinds/identity.ts';
import { assertStillOwned } from '../group/units.ts';
import { followUpdate } from '../nodes/eks-updates.ts';
import { advanceNodes } from '../nodes/execute.ts';
import { goalFor } from '../nodes/goal.ts';
import { observe } from '../nodes/observe.ts';
import { reportNodes } from '../nodes/report.ts';
import { reservationPhase } from '../nodes/reservation-phase.ts';
import { awaitDrains } from '../nodes/trouble.ts';
import type { NodePolicy } from '../plan/types.ts';
import type { Scope } from '../resources/scope.ts';
import { pollInterval } from '../runs/pace.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { DONE, enterStep, operationOf, pending, save, scopeOf } from '../runs/run.ts';
import { loadPlan } from '../store/group-items.ts';

/** Whether EC2 is about to take the nodes back. A block that has been extended moves the wake. */
async function isBlockEnding(run: Run, { aws }: Scope): Promise<boolean> {
  const { wakeAt = Infinity, planId, lastGoodPlanId } = run.record.inventory;
  if (wakeAt > Date.now()) return false;
  const phases = await pMap(new Set([planId, lastGoodPlanId]), async (id) =>
    reservationPhase(aws, await loadPlan(run.host, run.record, id)),
  );
  const next = Math.min(...phases.map((phase) => phase.wakeAt ?? Infinity));
  if (next > wakeAt) {
    await save(run, ({ inventory }) => Object.assign(inventory, { wakeAt: next === Infinity ? undefined : next }));
  }
  return phases.some(({ phase }) => phase === 'ending');
}

/** One poll that drains every unit and has it deleted. */
export async function drainAll(run: Run, policy: NodePolicy, desired?: number): Promise<Outcome> {
  const scope = scopeOf(run);
  const observed = await observe(scope, run.record);
  await assertStillOwned(
    scope,
    run.record,
    observed.units.map(({ live }) => live),
  );
  // A cluster that is gone has no pod to lose.
  if (observed.unreachable && (await isClusterGone(scope))) observed.isClusterUnreachable = false;
  await reportNodes(run, observed, desired);
  for (const { live } of observed.units) await unlessFailed(followUpdate(run, scope, live));

  const mode = (await unlessFailed(isBlockEnding(run, scope))) ? 'vacate' : 'converge';
  const decision = await advanceNodes(run, scope, goalFor(run, mode, policy, [], observed), observed);
  if (decision.next === 'done') return DONE;
  return pending(awaitDrains(run, decision, observed, policy) ?? 'the nodes to go', pollInterval(run));
}

export async function drain(run: Run): Promise<Outcome> {
  const operation = operationOf(run);
  if (operation.kind !== 'delete') return { is: 'clean-up' };
  await enterStep(run, 'Drain');
  return drainAll(run, operation.policy, 0);
}
