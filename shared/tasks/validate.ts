import { assess } from '../group/assess.ts';
import { REPLACED_INSTEAD } from '../group/eks-limits.ts';
import { slotsUnder } from '../group/eks-strategy.ts';
import { lossesOf } from '../group/preview/compare.ts';
import { putInForce, steadyUnits, takeUpStoredPlan } from '../group/put-in-force.ts';
import { sizesUnder } from '../group/sizing.ts';
import { holdingsOf } from '../group/units.ts';
import { isUnproven } from '../nodes/observe.ts';
import { holdOn } from '../patching/window.ts';
import type { Planned } from '../plan/types.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { runningIn } from '../resources/live-unit.ts';
import { secondsSince } from '../runs/pace.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { DONE, enterStep, memberAws, operationOf, pending, save } from '../runs/run.ts';
import { counted } from '../spec/counted.ts';
import { Failure } from '../spec/errors.ts';
import type { Problem } from '../spec/problem.ts';
import { sum } from '../spec/sum.ts';
import { loadPlan, savePlan } from '../store/group-items.ts';
import type { GroupRecord, RunRecord } from '../store/group-record.ts';

const ACCOUNT_POLL_SECONDS = 60;

/** What a new account lacks at first. */
const AWAITED: Record<string, string> = {
  MemberRoleUnavailable: "the account's member role",
  ClusterNotFound: 'the cluster to exist',
  ClusterNotActive: 'the cluster to be active',
};

type SpecRun = Run & { record: GroupRecord };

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

/** Intake asked for consent to what it saw. This stops a run that would by now take away more. */
function assertConsent(
  record: RunRecord,
  { plan, problems }: Required<Planned>,
  sizes: number[],
  lives: LiveUnit[],
): void {
  const { consent, action, mayRemove = Infinity } = record.desired.request;
  const { replaced, shrunk } = lossesOf(record, plan, sizes, lives);
  const serving = replaced.filter((old) => runningIn(old).length > 0);
  const agreed = consent
    ? Infinity
    : action === 'upgrade'
      ? problems.filter(({ code }) => code === REPLACED_INSTEAD).length
      : 0;
  const removed = sum(shrunk.map(({ from, to }) => from - to));
  const loss =
    serving.length > agreed
      ? `replace ${serving[0]?.name}`
      : removed > mayRemove && `remove ${counted(removed, 'node')}`;
  if (!loss) return;
  throw new Failure('Conflict', 'NeedsConsent', `This would now ${loss}, which needs consent.`, {
    nextAction: 'Read the plan, and apply the request with consent.',
  });
}

async function takeUpNewPlan(run: SpecRun, lives: LiveUnit[]): Promise<void> {
  const { host, record } = run;
  const { spec, request } = record.desired;
  const aws = memberAws(host, record, 'read');
  const { plan, problems } = await assess(aws, record, lives);
  if (!plan) throw refusal(problems);
  const sizeBefore = record.desired.orderedSize ?? sum(holdingsOf(record, lives).map(({ wanted }) => wanted));
  const sizes = await sizesUnder(aws, record, plan, lives, request.action !== 'apply' && !request.consent);
  assertConsent(record, { plan, problems }, sizes, lives);

  const stored = { ...plan, request: spec };
  const planId = await savePlan(host, record, stored);
  // Whoever asks for other nodes takes the roll over from an automatic upgrade.
  const inForce = record.patching?.isUnderWay ? await loadPlan(host, record, record.inventory.planId) : undefined;
  const isTakenOver = request.action === 'apply' && plan.units.some((unit) => isUnproven(unit, inForce));
  const isUnderWay = Boolean(request.automatic || (inForce && !isTakenOver)) || undefined;
  await putInForce(run, planId, stored, lives, sizes, ({ inventory, status, operation, patching }) => {
    if (patching) patching.isUnderWay = isUnderWay;
    inventory.slots = slotsUnder(plan, lives);
    // Nobody reads an automatic upgrade's plan, and how it goes about its work is nothing to warn of afterwards.
    status.problems = problems.filter(({ code }) => !request.automatic || code !== REPLACED_INSTEAD);
    if (operation?.kind === 'apply' && request.action === 'apply') operation.sizeChange += sum(sizes) - sizeBefore;
  });
}

/** Gives the operation its plan, or sends a run that continues another's work to where that stood. */
export async function validate(run: SpecRun): Promise<Outcome> {
  const { kind, planId } = operationOf(run);
  if (kind === 'clean-up') return { is: 'clean-up' };
  if (kind === 'adopt' || kind === 'release') return { is: 'transfer' };
  if (planId) return DONE;
  if (kind === 'rollback') return { is: 'roll-back' };

  const { request, spec } = run.record.desired;
  if (request.automatic && (await holdOn(run.host, spec.update.window))) {
    // It has waited for its turn until its window closed.
    await save(run, ({ desired }) => Object.assign(desired, { replan: undefined }));
    return { is: 'finish' };
  }

  await enterStep(run, 'Validate');
  const { desired, inventory } = run.record;
  try {
    const lives = await steadyUnits(run);
    if ('is' in lives) return lives;
    const stored = !desired.replan && (await loadPlan(run.host, run.record, inventory.planId));
    await (stored ? takeUpStoredPlan(run, stored, lives) : takeUpNewPlan(run, lives));
    await enterStep(run, 'Prepare');
    return DONE;
  } catch (error) {
    const awaited = error instanceof Failure ? AWAITED[error.code] : undefined;
    const left = -secondsSince(desired.request.waitUntil ?? 0);
    if (!awaited || left <= 0) throw error;
    return pending(awaited, Math.min(left, ACCOUNT_POLL_SECONDS));
  }
}
