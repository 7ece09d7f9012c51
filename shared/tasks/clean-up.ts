import { unlessFailed } from '../aws/errors.ts';
import { removeUnplanned } from '../group/remove.ts';
import { followUpdate } from '../nodes/eks-updates.ts';
import { advanceNodes } from '../nodes/execute.ts';
import { goalFor } from '../nodes/goal.ts';
import type { Observation } from '../nodes/observe.ts';
import { observe } from '../nodes/observe.ts';
import { nodeWarnings, reportNodes } from '../nodes/report.ts';
import { pollInterval, secondsStill } from '../runs/pace.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { DONE, enterStep, machineFor, operationOf, pending, save, scopeOf } from '../runs/run.ts';
import { counted } from '../spec/counted.ts';
import type { Problem } from '../spec/problem.ts';
import { warning } from '../spec/problem.ts';
import { loadPlan } from '../store/group-items.ts';
import { emptyLedger } from '../store/ledger.ts';
import { drainAll } from './drain.ts';

/** For a unit that will not come to rest, such as one that EKS is still rolling. */
const PATIENCE_SECONDS = 20 * 60;
/** A surplus that has not gone by then stays. That leaves the time to lift the protection of the other nodes. */
const SURPLUS_SECONDS = 15 * 60;

function surgeWarnings({ record }: Run, { units }: Observation): Problem[] {
  // A delete wants no node at all, and its failure says that already.
  const isDelete = machineFor(record) === 'teardown';
  return units.flatMap(({ name, size, planned, nodes, state }) => {
    const isKept = planned
      ? size.desired > (record.sizes[name]?.[isDelete ? 'standing' : 'wanted'] ?? Infinity)
      : nodes.length > 0 && state !== 'deleting' && !isDelete;
    const message = planned
      ? `${name} runs more nodes than it is to have, since no other could be drained.`
      : `${name} still runs ${counted(nodes.length, 'node')} beside its successor's. Repeat the request, or take it back.`;
    return isKept ? warning('SurgeKept', '', message) : [];
  });
}

/**
 * Undoes what a request that is given up had in hand: its cordons, its protection and its surge. A group that never served
 * and holds no node is removed whole.
 */
export async function cleanUp(run: Run): Promise<Outcome> {
  const { host, record } = run;
  const operation = operationOf(run);
  const plan = await loadPlan(host, record, record.inventory.planId);
  if (!plan || operation.kind !== 'clean-up') return DONE;
  await enterStep(run, 'CleanUp');
  const scope = scopeOf(run, plan);
  if (operation.removesAll) {
    const drained = await drainAll(run, { ...plan.policy, waitsForEmpty: false });
    return drained.is === 'done'
      ? removeUnplanned(run, scope).then((outcome) => (outcome.wait ? { ...outcome, is: 'pending' } : outcome))
      : drained;
  }

  const observed = await observe(scope, record, { plan });
  await reportNodes(run, observed);
  for (const { live } of observed.units) await unlessFailed(followUpdate(run, scope, live));
  for (const unit of observed.units) unit.cannotLaunch = ['Capacity', 'Quota'].includes(operation.cause.class);
  const decision = await advanceNodes(run, scope, goalFor(run, 'halt', plan.policy, plan.units, observed), observed);
  const still = decision.draining.length === 0 ? secondsStill(run) : 0;
  if (decision.next === 'drain-blocked' || still > SURPLUS_SECONDS)
    await save(run, (newest) => Object.assign(newest.operation ?? {}, { keepsSurplus: true }));
  if (decision.next !== 'done' && still <= PATIENCE_SECONDS)
    return pending('the surge and the cordons to be undone', pollInterval(run));

  const warnings = [...nodeWarnings(observed, emptyLedger()), ...surgeWarnings(run, observed)];
  await save(run, ({ status }) => Object.assign(status, { drift: warnings }));
  return DONE;
}
