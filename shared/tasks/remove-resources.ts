import { removeUnplanned } from '../group/remove.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { enterStep, scopeOf } from '../runs/run.ts';

export async function removeResources(run: Run): Promise<Outcome> {
  await enterStep(run, 'RemoveResources');
  return removeUnplanned(run, scopeOf(run));
}
