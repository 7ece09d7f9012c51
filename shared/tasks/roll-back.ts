import { steadyUnits, takeUpStoredPlan } from '../group/put-in-force.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { DONE, enterStep, operationOf, planOf } from '../runs/run.ts';

/**
 * Gives the rollback its plan, which RecordFailure has put back in force. That plan then goes through the same states as
 * any other, so the failed change's nodes are the outdated ones, and go under the same floor.
 */
export async function rollBack(run: Run): Promise<Outcome> {
  if (operationOf(run).planId) return DONE;
  await enterStep(run, 'RollBack');
  const lives = await steadyUnits(run);
  if ('is' in lives) return lives;
  await takeUpStoredPlan(run, await planOf(run, run.record.inventory.planId), lives);
  return DONE;
}
