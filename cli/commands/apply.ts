import type { Rollout } from '../../shared/spec/api-fleet.ts';
import type { Taking } from '../../shared/spec/change.ts';
import { counted } from '../../shared/spec/counted.ts';
import { Refusal } from '../../shared/spec/errors.ts';
import type { Problem } from '../../shared/spec/problem.ts';
import { problem } from '../../shared/spec/problem.ts';
import { beyondReview, takingOf } from '../../shared/spec/taking.ts';
import { followFleet, rolloutOf } from '../follow/fleet.ts';
import { followGroups, type WorkFlags } from '../follow/groups.ts';
import type { CheckedGroup } from '../input/check.ts';
import { loadInput } from '../input/load.ts';
import { locate } from '../input/origins.ts';
import type { SavedPlan } from '../input/saved-plan.ts';
import { imagesIn, readSavedPlan, savedInput } from '../input/saved-plan.ts';
import { problemLines } from '../output/problems.ts';
import { requireConsent } from '../session/consent.ts';
import { refusal } from '../session/refusal.ts';
import { EXIT, type GroupReport, type Result } from '../session/result.ts';
import { takingReasons, willAsk } from '../session/review.ts';
import type { Session } from '../session/session.ts';
import { deleteGroups } from './delete.ts';
import { consentReasons, type PlanFlags, type PlannedInput, planInput } from './plan.ts';

type ApplyFlags = PlanFlags & WorkFlags & Rollout & { plan?: string };

/** Why a saved plan no longer covers what applying it would do. */
function staleness(saved: SavedPlan, { groups, pruned }: PlannedInput): Problem[] {
  const reviews = new Map([...saved.groups, ...(saved.pruned ?? [])].map((review) => [review.id, review]));
  function reasonFor(group: GroupReport): string | undefined {
    const { id = '', generation = 0, changes, needsConsent = [] } = group;
    const review = reviews.get(id);
    if (!review) return 'It has joined the set, and would be deleted.';
    const undoesNewer = generation !== review.generation && changes.some(({ action }) => action !== 'none');
    const image = imagesIn(changes).find((one) => !review.images.includes(one));
    if (image) return `It would now get the image ${image}.`;
    const loss = needsConsent.length > review.needsConsent.length ? needsConsent.join(' ') : undefined;
    return beyondReview(group, review.takes) ?? loss ?? (undoesNewer ? 'It has had another request since.' : undefined);
  }
  return [...groups, ...pruned].flatMap((group) => {
    const reason = reasonFor(group);
    return reason ? problem('PlanStale', '', `${group.id}: ${reason} Plan again.`) : [];
  });
}

/** Gives, by group, the most nodes that may go, where somebody has looked at the plan. */
async function agree(
  session: Session,
  planned: PlannedInput,
  saved?: SavedPlan,
): Promise<[string, Taking][] | undefined> {
  const { groups, pruned } = planned;
  if (saved) {
    const problems = staleness(saved, planned);
    if (problems.length > 0) throw new Refusal('conflict', problems);
    return saved.groups.map(({ id, takes }) => [id, takes]);
  }
  const rolls = willAsk(session)
    ? groups.filter(({ needsConsent }) => !needsConsent?.length).flatMap(takingReasons)
    : [];
  const reasons = [...rolls, ...consentReasons([...groups, ...pruned])];
  if (reasons.length > 0) await requireConsent(session, reasons);
  return willAsk(session) ? groups.map((group) => [group.id ?? '', takingOf(group)]) : undefined;
}

async function submit(session: Session, planned: PlannedInput, flags: ApplyFlags, saved?: SavedPlan): Promise<Result> {
  const reviewed = await agree(session, planned, saved);
  const target = await session.connect('change');
  const options = { consent: session.flags.yes || consentReasons(planned.groups).length > 0, force: flags.force };
  const requests = planned.input.map(({ request }) => request);
  session.screen.progress(['']);
  const unchanged = planned.groups.map((group) => (group.unchanged ? group.id : undefined));
  if (requests.length === 1) {
    const status = unchanged[0]
      ? await target.api.getGroup(unchanged[0], { live: false })
      : (await target.api.applyGroup(requests[0], { ...options, reviewed: reviewed?.[0]?.[1] })).status;
    return followGroups(session, target, [status], flags.wait);
  }
  const fleet = await target.api.applyFleet(requests, { ...options, reviewed, unchanged, rollout: rolloutOf(flags) });
  return followFleet(session, target, fleet, flags.wait);
}

/** The API names a fleet's member as `groups[2].field`. */
function locateAmong(input: CheckedGroup[], problem: Problem): Problem {
  const [, index, path = problem.path] = /^groups\[(\d+)\]\.?(.*)$/.exec(problem.path) ?? [];
  const group = index ? input[Number(index)] : problem.path && input.length === 1 && input[0];
  return group ? locate({ ...problem, path }, group) : problem;
}

/** The outcome keeps the plan's changes, and the plan's warnings, which know their lines. */
function withPlan(outcome: GroupReport, plan: GroupReport | undefined): GroupReport {
  if (!plan) return outcome;
  const later = outcome.problems.filter(({ code }) => !plan.problems.some((known) => known.code === code));
  return { ...outcome, changes: plan.changes, cost: plan.cost, problems: [...plan.problems, ...later] };
}

/** It adds before it removes, so that a group which is only renamed loses no capacity. */
async function prune(session: Session, { pruned }: PlannedInput, applied: Result, flags: ApplyFlags): Promise<Result> {
  if (pruned.length === 0) return applied;
  const { groups = [], problems = [] } = applied;
  if (applied.exit !== EXIT.done || groups.some(({ state }) => state !== 'Ready')) {
    const kept = problem(
      'NotPruned',
      '',
      `Not every group is Ready, so ${counted(pruned.length, 'group')} of the set were not deleted.`,
    );
    session.screen.report(problemLines([kept], session.screen));
    return { ...applied, exit: EXIT.failed, problems: [...problems, kept] };
  }
  const deleted = await deleteGroups(
    session,
    await session.connect('change'),
    pruned.map(({ id = '' }) => id),
    flags,
  );
  return { ...applied, exit: deleted.exit, groups: [...groups, ...(deleted.groups ?? [])] };
}

async function savedPlanOf(
  { flags: { target } }: Session,
  files: string[],
  flags: ApplyFlags,
): Promise<SavedPlan | undefined> {
  const { plan, set, prune: prunes, cluster, region, account } = flags;
  if (plan === undefined) {
    if (files.length === 0) throw refusal('InvalidArguments', 'Name the files to apply, or a saved plan with --plan.');
    return undefined;
  }
  if (files.length > 0 || [set, prunes, cluster, region, account].some((flag) => flag !== undefined)) {
    throw refusal(
      'InvalidArguments',
      'A saved plan holds its groups and their set, so --plan takes no files and no flags that change them.',
    );
  }
  const saved = await readSavedPlan(plan);
  if (saved.target !== target)
    throw refusal('PlanStale', `The plan was made for ${saved.target}, and the target is ${target}.`);
  return saved;
}

export async function run(session: Session, files: string[], given: ApplyFlags): Promise<Result> {
  const saved = await savedPlanOf(session, files, given);
  const flags = saved ? { ...given, set: saved.set, prune: saved.pruned !== undefined } : given;
  if (flags.prune && !flags.wait)
    throw refusal('InvalidArguments', 'Pruning waits for the groups to be Ready, so it cannot go with --no-wait.');
  const input = saved ? savedInput(flags.plan ?? '', saved) : await loadInput(files, flags);
  const planned = await planInput(session, input, flags, 'change');
  if (planned.exit !== EXIT.done) return { ...planned, groups: [...planned.groups, ...planned.pruned] };
  try {
    const result = await prune(session, planned, await submit(session, planned, flags, saved), flags);
    const plans = new Map([...planned.groups, ...planned.pruned].map((group) => [group.id, group]));
    const groups = result.groups?.map((group) => withPlan(group, plans.get(group.id)));
    return { ...result, groups, problems: [...planned.problems, ...(result.problems ?? [])] };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const problems = error.problems.map((problem) => locateAmong(planned.input, problem));
    session.screen.report(problemLines(problems, session.screen));
    return { exit: EXIT.refused, groups: planned.groups, problems: [...planned.problems, ...problems] };
  }
}
