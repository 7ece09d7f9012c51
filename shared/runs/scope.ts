import { scopeFor } from '../group/inventory.ts';
import type { Plan } from '../plan/types.ts';
import type { Scope } from '../resources/scope.ts';
import { memberAws, planOf, type Run } from './run.ts';

export const scopeOf = ({ host, record }: Run, plan?: Plan): Scope =>
  scopeFor(memberAws(host, record, 'write'), record, plan);

export interface PlannedRun extends Run {
  plan: Plan;
  scope: Scope;
}

/** The same object, so that what is saved through either shows in both. */
export async function withPlan(run: Run): Promise<PlannedRun> {
  const plan = await planOf(run);
  return Object.assign(run, { plan, scope: scopeOf(run, plan) });
}
