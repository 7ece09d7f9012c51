import type { Aws } from '../aws/clients.ts';
import { assess, observeLive } from '../group/assess.ts';
import { isLeaving, isSameUnit, sizingOf, unplanned } from '../group/held-units.ts';
import { declaredBy, inventoryOf, without } from '../group/inventory.ts';
import { termOf } from '../nodes/term.ts';
import { sizeTargets, wantedSizes } from '../plan/roll/size-targets.ts';
import type { Plan } from '../plan/types.ts';
import { type LiveUnit, runningIn } from '../resources/live-unit.ts';
import { briskly } from '../runs/pace.ts';
import { DONE, enterStep, memberAws, type Outcome, pending, type Run, save } from '../runs/run.ts';
import { Failure } from '../spec/errors.ts';
import type { Problem } from '../spec/problem.ts';
import { loadPlan, savePlan } from '../store/group-items.ts';
import type { GroupRecord, UnitRef } from '../store/group-record.ts';

const ACCOUNT_POLL_SECONDS = 60;

/** What a new account lacks at first. */
const AWAITED: Record<string, string> = {
  MemberRoleUnavailable: "the account's member role",
  ClusterNotFound: 'the cluster to exist',
  ClusterNotActive: 'the cluster to be active',
};

function refusal(problems: Problem[]): Failure {
  const errors = problems.filter(({ severity }) => severity === 'error');
  const { code = 'InvalidRequest' } = errors.find((error) => error.code in AWAITED) ?? errors[0] ?? {};
  const message = errors
    .slice(0, 5)
    .map((error) => error.message)
    .join(' ');
  return new Failure(/Quota/.test(code) ? 'Quota' : 'Invalid', code, message, {
    nextAction: 'Correct that, and apply again.',
  });
}

/** Intake asked for consent to what it saw. This stops a replacement that has become necessary since. */
function assertConsent(record: GroupRecord, plan: Plan, live: LiveUnit[]): void {
  const serving = unplanned(live, plan).find((old) => runningIn(old).length > 0 && !isLeaving(record, old));
  if (!serving || record.request.consent) return;
  throw new Failure('Conflict', 'NeedsConsent', `This would replace ${serving.name}, which needs consent.`, {
    nextAction: 'Read the plan, and apply the request with consent.',
  });
}

async function makePlan(run: Run, aws: Aws, live: LiveUnit[]): Promise<{ plan: Plan; fields: Partial<GroupRecord> }> {
  const stored = !run.record.replan && (await loadPlan(run.host, run.record.id, run.record.planId));
  if (stored) return { plan: stored, fields: {} };
  const { plan, problems } = await assess(aws, run.record, live);
  if (!plan) throw refusal(problems);
  assertConsent(run.record, plan, live);
  const { freeSlots } = plan.capacity;
  const slots = freeSlots === undefined ? undefined : freeSlots + live.flatMap(runningIn).length;
  return { plan, fields: { planId: await savePlan(run.host, run.record, plan), replan: undefined, slots, problems } };
}

function heldUnder({ held }: GroupRecord, plan: Plan): UnitRef[] {
  const planned = plan.units.map(({ type, key, name, shapeHash }) => {
    const served = held.find((ref) => isSameUnit(ref, { type, key, name }))?.served;
    return { type, key, name, shapeHash, served };
  });
  return [...unplanned(held, plan).map((ref) => ({ ...ref, leaving: true })), ...planned];
}

/** Puts on record all that the run may create, before it creates any of it. */
async function adopt(run: Run): Promise<Outcome> {
  const { record } = run;
  const aws = memberAws(run.host, record, 'read');
  const live = await observeLive(aws, record);
  // An update cannot be cancelled, and until it ends neither the group's size nor its version can be believed.
  const updating = live.find(({ nodegroup }) => nodegroup?.status === 'UPDATING');
  if (updating) return pending(`EKS to finish an earlier update of ${updating.name}`, briskly(run));
  const { plan, fields } = await makePlan(run, aws, live);

  const { request, progress } = record;
  const mayShrink = !progress.undo && (request.action === 'apply' || request.consent);
  const sizing = { ...sizingOf(record, plan, live), keepsExcess: !mayShrink };
  const desired = wantedSizes(sizing).reduce((sum, size) => sum + size, 0);
  const { wakeAt } = await termOf(aws, plan);
  await save(run, {
    ...fields,
    state: request.updates ? 'Updating' : 'Provisioning',
    pins: plan.pins,
    pool: plan.capacity.pool,
    cluster: plan.cluster,
    held: heldUnder(record, plan),
    inventory: [...record.inventory, ...without(inventoryOf(plan), record.inventory)],
    declared: [...new Set([...record.declared, ...declaredBy(plan)])],
    annotated: { ...record.annotated, ...record.spec.annotations },
    targets: sizeTargets(sizing),
    nodes: { ...record.nodes, desired },
    // Until the run has moved them, the nodes are in the reservation of the last plan.
    wakeAt: wakeAt && record.wakeAt ? Math.min(wakeAt, record.wakeAt) : (wakeAt ?? record.wakeAt),
    resize: undefined,
    upgradeTo: undefined,
    progress: { ...progress, plannedAt: Date.now() },
  });
  await enterStep(run, 'Prepare');
  return DONE;
}

export async function validate(run: Run): Promise<Outcome> {
  await enterStep(run, 'Validate');
  const { request, progress } = run.record;
  // A run that continues another's work keeps its plan.
  if (progress.plannedAt) return DONE;
  try {
    return await adopt(run);
  } catch (error) {
    const awaited = error instanceof Failure ? AWAITED[error.code] : undefined;
    const left = ((request.waitUntil ?? 0) - Date.now()) / 1000;
    if (!awaited || left <= 0) throw error;
    return pending(awaited, Math.min(left, ACCOUNT_POLL_SECONDS));
  }
}
