import { beyondRepair } from '../group/held-units.ts';
import { rollBack } from '../nodes/remedy.ts';
import { reportNodes } from '../nodes/report.ts';
import { membersOf, survey } from '../nodes/survey.ts';
import { termOf } from '../nodes/term.ts';
import type { ManagedUnit } from '../plan/types.ts';
import { healthIssue } from '../resources/launch-failures.ts';
import { type LiveUnit, observeUnit, runningIn } from '../resources/live-unit.ts';
import { diffConfig } from '../resources/managed-config.ts';
import {
  createManagedGroup,
  deleteManagedGroup,
  describeUpdate,
  diffVersions,
  managedInput,
  retagManagedGroup,
  updateConfig,
  updateVersion,
} from '../resources/managed-node-group.ts';
import { isUpdatable } from '../resources/unit-size.ts';
import { briskly } from '../runs/pace.ts';
import { failureFrom } from '../runs/perform.ts';
import { DONE, enterStep, type Outcome, pending, type Run, save, saveProgress } from '../runs/run.ts';
import { type PlannedRun, withPlan } from '../runs/scope.ts';
import { Failure } from '../spec/errors.ts';
import { awaitingPropagation } from './propagation.ts';
import { startingSize, versionFor } from './starting-size.ts';

const verified = ({ record }: Run, name: string): string[] => [
  ...new Set([...(record.progress.verifiedByEks ?? []), name]),
];

async function create(run: PlannedRun, unit: ManagedUnit): Promise<Outcome> {
  const size = await startingSize(run, unit);
  const { recreations = 0, verifiedByEks } = run.record.progress;
  await createManagedGroup(run.scope, managedInput(unit, versionFor(run, unit), size), recreations);
  await saveProgress(run, { verifiedByEks: size.desired > 0 ? verified(run, unit.name) : verifiedByEks });
  return DONE;
}

async function startOver(run: PlannedRun, { nodegroup = {}, name }: LiveUnit): Promise<Outcome> {
  await saveProgress(run, { recreations: (run.record.progress.recreations ?? 0) + 1 });
  await deleteManagedGroup(run.scope, nodegroup);
  return pending(`EKS to delete the earlier ${name}`, briskly(run));
}

async function hasNoNodes({ record, scope }: PlannedRun, live: LiveUnit): Promise<boolean> {
  if (runningIn(live).length === 0) return true;
  const { units, blind } = await survey(scope, record, { only: [live], fresh: true });
  return !blind && !membersOf(units).some(({ node }) => node);
}

/** EKS takes no update to a group whose creation failed. An empty one is made again; one with nodes is replaced. */
async function recoverFailed(run: PlannedRun, live: LiveUnit, hasChanges: boolean): Promise<Outcome> {
  if (runningIn(live).length === 0 || (hasChanges && (await hasNoNodes(run, live)))) return startOver(run, live);
  if (!hasChanges) return DONE;
  await save(run, { held: beyondRepair(run.record, [live]) });
  throw new Failure(
    'Conflict',
    'NodeGroupNotUpdatable',
    `EKS failed to create ${live.name}, and takes no updates to it.`,
    {
      nextAction: 'Apply the request again: its plan will now replace the group.',
    },
  );
}

/** A group that reads ACTIVE does not prove that its update worked. */
async function followUpdate(run: PlannedRun, name: string, id: string): Promise<Outcome> {
  const { status, errors, type } = await describeUpdate(run.scope, name, id);
  const isRoll = type === 'VersionUpdate';
  if (isRoll) await reportNodes(run, await survey(run.scope, run.record, { plan: run.plan }), run.record.nodes.desired);
  if (status === 'InProgress')
    return pending(isRoll ? `EKS to replace the nodes of ${name}` : `EKS to update ${name}`, briskly(run));
  if (status === 'Successful') {
    const { [name]: _, ...updates } = run.record.progress.updates ?? {};
    await saveProgress(run, { updates, ...(isRoll && { verifiedByEks: verified(run, name) }) });
    return DONE;
  }
  const cause = healthIssue(errors) ?? {
    class: 'Conflict',
    code: 'UpdateFailed',
    message: `The update of ${name} ended as ${status}.`,
  };
  // Nodes that would not drain say nothing against the change itself.
  if (cause.class === 'Conflict') throw failureFrom(cause);
  return rollBack(run, cause);
}

async function update(run: PlannedRun, live: LiveUnit, unit: ManagedUnit): Promise<Outcome> {
  const { nodegroup = {} } = live;
  const templateVersion = versionFor(run, unit);
  const config = diffConfig(nodegroup, unit);
  const needsRoll = diffVersions(nodegroup, unit, templateVersion).length > 0;
  const hasChanges = needsRoll || config.fields.length > 0;
  if (nodegroup.status === 'CREATE_FAILED') return recoverFailed(run, live, hasChanges);
  if (nodegroup.status === 'DELETE_FAILED') return recoverFailed(run, live, true);

  // Nodes that cannot join would keep a correction waiting for EKS's 15 minutes.
  if (nodegroup.status === 'CREATING' && needsRoll && (await hasNoNodes(run, live))) return startOver(run, live);

  await retagManagedGroup(run.scope, live, unit);
  if (!hasChanges) return DONE;
  if (needsRoll && runningIn(live).length > 0 && (await termOf(run.scope.aws, run.plan)).phase !== 'active') {
    await saveProgress(run, { isRollDeferred: true });
    return DONE;
  }
  const waiting = pending(`EKS to update ${unit.name}`, briskly(run));
  if (!isUpdatable(live)) return waiting;
  // The configuration goes first, since it sets the pace of the roll.
  const id = await (config.fields.length > 0
    ? updateConfig(run.scope, nodegroup, config.patch)
    : updateVersion(run.scope, nodegroup, unit, { templateVersion, force: run.record.request.force }));
  if (id) await saveProgress(run, { updates: { ...run.record.progress.updates, [unit.name]: id } });
  return waiting;
}

async function put(run: PlannedRun, unit: ManagedUnit): Promise<Outcome> {
  const updateId = run.record.progress.updates?.[unit.name];
  const followed = updateId ? await followUpdate(run, unit.name, updateId) : DONE;
  if (followed.is !== 'done') return followed;

  const live = await observeUnit(run.scope, unit);
  if (live?.deleting) return pending(`EKS to delete the earlier ${unit.name}`, briskly(run));
  return live ? update(run, live, unit) : create(run, unit);
}

/** Zones are updated in turn, so that the group as a whole keeps to its max unavailable. */
export async function putManagedNodeGroups(bare: Run): Promise<Outcome> {
  await enterStep(bare, 'ManagedNodeGroup');
  const run = await withPlan(bare);
  for (const unit of run.plan.units.filter((one) => one.type === 'managed')) {
    const outcome = await awaitingPropagation(run, put(run, unit));
    if (outcome.is !== 'done') return outcome;
  }
  return DONE;
}
