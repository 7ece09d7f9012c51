import { unlessFailed } from '../aws/errors.ts';
import { isSame } from '../group/intake/wishes.ts';
import { beginOperation, endOperation, giveUp, MAX_RESTARTS, returnTo, withoutPending } from '../group/operation.ts';
import { isUsable, nodesOf } from '../nodes/model.ts';
import type { Observation } from '../nodes/observe.ts';
import { isUnproven, observe } from '../nodes/observe.ts';
import { afterReturn } from '../patching/failed-images.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { machineFor, operationOf, pending, save, scopeOf } from '../runs/run.ts';
import { TRANSFER_UNFINISHED } from '../spec/api-adoption.ts';
import { errorClasses } from '../spec/errors.ts';
import type { Cause } from '../spec/status.ts';
import { loadPlan } from '../store/group-items.ts';
import { hasServed } from '../store/group-record.ts';

/** As a state machine's Catch gives it. */
export interface Caught {
  Error: string;
  Cause?: string;
}

const RETRY_SECONDS = 15;

/** Nodes that would not drain say nothing against the change itself. */
const DRAIN_FAILURES = ['DrainBlocked', 'PodEvictionFailure'];

export function causeIn({ Error: name, Cause: text = '' }: Caught): Cause {
  if (errorClasses.some((errorClass) => errorClass === name)) return JSON.parse(JSON.parse(text).errorMessage);
  const isInterruption = /^(Lambda|Sandbox)\.|^States\.Timeout/.test(name);
  return {
    class: isInterruption ? 'Transient' : 'Invalid',
    code: isInterruption ? 'TaskInterrupted' : 'InternalError',
    message: `A task of the pipeline ended with ${name}.`,
    nextAction: "Search the pipeline's logs for the request's correlation id.",
  };
}

/** Only what never served, and provably holds no node, is removed unasked. A pooled group stays for the rebalancer. */
function mayRemoveAll({ record }: Run, { units, unreachable }: Observation, cause: Cause): boolean {
  const isEmpty = !unreachable && !nodesOf(units).some(({ kube }) => kube || cause.class === 'Transient');
  const awaitsSlots = cause.class === 'Capacity' && record.inventory.pool !== undefined;
  return machineFor(record) === 'provision' && !hasServed(record) && isEmpty && !awaitsSlots;
}

/**
 * Chooses how a failure is undone. A change that makes other nodes, of which none works, is rolled back, whether or not an
 * old node is left. Any other request is given up, and what it has done stays.
 */
export async function recordFailure(run: Run, cause: Cause): Promise<Outcome> {
  const { host, record } = run;
  const operation = operationOf(run);
  // This task is tried again when its answer is lost, and must not take that for a failure of the undoing.
  const hasBegunUndoing = record.status.steps.some(
    ({ step }) => step === (operation.kind === 'rollback' ? 'RollBack' : 'CleanUp'),
  );
  if ('cause' in operation && isSame(operation.cause, cause) && !hasBegunUndoing)
    return { is: operation.kind === 'rollback' ? 'roll-back' : 'clean-up' };
  if (cause.class === 'Transient' && operation.restarts < MAX_RESTARTS) {
    await save(run, (newest) => operationOf({ record: newest }).restarts++);
    return { ...pending(`another try: ${cause.message}`, RETRY_SECONDS), is: 'retry' };
  }

  // Only tags have changed, and a repeat sets the rest.
  if (operation.kind === 'adopt' || operation.kind === 'release') {
    const nextAction = `Correct that, and repeat \`nodeyard ${operation.kind}\`. The nodes run on meanwhile.`;
    await save(run, (newest) => endOperation(newest, { ...cause, code: TRANSFER_UNFINISHED, nextAction }));
    return { is: 'finish' };
  }
  const { planId, lastGoodPlanId } = record.inventory;
  const [plan, lastGood] = await Promise.all([loadPlan(host, record, planId), loadPlan(host, record, lastGoodPlanId)]);
  // Looking at what the failure left may fail for the same reason.
  const observed = await unlessFailed(observe(scopeOf(run, plan), record, { plan, fresh: true }));
  const nodes = nodesOf(observed?.units ?? []);
  const isChange =
    operation.planId && operation.kind !== 'rollback' && plan?.units.some((unit) => isUnproven(unit, lastGood));
  const isDisproved = observed?.unreachable
    ? cause.code !== observed.unreachable.code && !operation.watch.firstJoinAt
    : observed && !nodes.some((node) => node.isUnproven && isUsable(node));
  const rollsBack = lastGood && isChange && isDisproved && !DRAIN_FAILURES.includes(cause.code);

  await save(run, (newest) => {
    if (observed) newest.status.instances = nodes.length;
    if (rollsBack) {
      const sizeChange = operation.kind === 'apply' ? operation.sizeChange : 0;
      const keepsSpec = newest.patching?.isUnderWay && isSame(plan?.request, lastGood.request);
      newest.patching = afterReturn(newest, lastGood.pins, cause);
      returnTo(newest, lastGoodPlanId, lastGood, cause, { keepsSpec });
      if (sizeChange) newest.desired.resize = Math.max(lastGood.size.min, newest.status.nodes.desired - sizeChange);
      newest.disruptions = withoutPending(newest.disruptions);
      return beginOperation(newest, { kind: 'rollback', cause });
    }
    if (newest.desired.replan && plan && operation.kind !== 'delete')
      returnTo(newest, planId, plan, cause, { keepsSpec: Boolean(newest.desired.request.automatic) });
    giveUp(newest, cause, observed !== undefined && mayRemoveAll(run, observed, cause));
  });
  return { is: !run.record.operation ? 'finish' : rollsBack ? 'roll-back' : 'clean-up' };
}
