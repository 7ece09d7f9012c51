import { removeResources } from '../group/remove-resources.ts';
import { restoreSharedAccess } from '../group/shared-identity.ts';
import { reportNodes } from '../nodes/report.ts';
import { retire } from '../nodes/retire.ts';
import { survey } from '../nodes/survey.ts';
import { DONE, enterStep, type Outcome, type Run } from '../runs/run.ts';
import { scopeOf } from '../runs/scope.ts';
import type { GroupRecord, UnitRef } from '../store/group-record.ts';
import { hasServed } from '../store/group-record.ts';

/** A delete takes all. The clean-up after a failure takes only what never served. */
const doomedUnits = ({ held, request }: GroupRecord): UnitRef[] =>
  held.filter(({ served }) => request.action === 'delete' || !served);

export async function drainUnits(run: Run): Promise<Outcome> {
  await enterStep(run, run.record.request.action === 'delete' ? 'Drain' : 'CleanUp');
  const doomed = doomedUnits(run.record);
  if (doomed.length === 0) return DONE;

  const scope = scopeOf(run);
  const surveyed = await survey(scope, run.record);
  await reportNodes(run, surveyed, run.record.request.action === 'delete' ? 0 : run.record.nodes.desired);
  if (doomed.some(({ type }) => type === 'managed')) await restoreSharedAccess(scope, run.record.inventory, false);
  return retire(run, scope, doomed, surveyed);
}

export async function removeSupport(run: Run): Promise<Outcome> {
  if (hasServed(run.record)) return DONE;
  if (run.record.request.action === 'delete') await enterStep(run, 'RemoveResources');
  return removeResources(run, scopeOf(run), run.record.inventory);
}
