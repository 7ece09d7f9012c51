import type { SelfManagedUnit } from '../plan/types.ts';
import { createAsg, updateAsg } from '../resources/auto-scaling-group.ts';
import { observeUnit } from '../resources/live-unit.ts';
import { briskly } from '../runs/pace.ts';
import { DONE, enterStep, type Outcome, pending, type Run } from '../runs/run.ts';
import { type PlannedRun, withPlan } from '../runs/scope.ts';
import { awaitingPropagation } from './propagation.ts';
import { startingSize, versionFor } from './starting-size.ts';

async function put(run: PlannedRun, unit: SelfManagedUnit): Promise<Outcome> {
  const live = await observeUnit(run.scope, unit);
  if (live?.deleting) return pending(`AWS to delete the earlier ${unit.name}`, briskly(run));
  if (live?.asg) await updateAsg(run.scope, live.asg, unit, versionFor(run, unit));
  else await createAsg(run.scope, unit, versionFor(run, unit), await startingSize(run, unit));
  return DONE;
}

export async function putAutoScalingGroups(bare: Run): Promise<Outcome> {
  await enterStep(bare, 'AutoScalingGroup');
  const run = await withPlan(bare);
  for (const unit of run.plan.units.filter((one) => one.type === 'self-managed')) {
    const outcome = await awaitingPropagation(run, put(run, unit));
    if (outcome.is !== 'done') return outcome;
  }
  return DONE;
}
