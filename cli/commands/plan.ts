import type { Preview } from '../../shared/spec/change.ts';
import { counted } from '../../shared/spec/counted.ts';
import { hasErrors, type Problem } from '../../shared/spec/problem.ts';
import { takingOf } from '../../shared/spec/taking.ts';
import { statusesOf } from '../follow/groups.ts';
import { poll } from '../follow/poll.ts';
import { fitImports } from '../import/target/fit.ts';
import { type CheckedGroup, checkGroups, problemsOf } from '../input/check.ts';
import type { Input } from '../input/group.ts';
import { type InputOptions, nameOf, regionOf } from '../input/group.ts';
import { FOLDER_SKIPPED, loadInput } from '../input/load.ts';
import { imagesIn, savePlan } from '../input/saved-plan.ts';
import { soundPartOf } from '../input/sound-part.ts';
import { markdownLines } from '../output/markdown.ts';
import { type PlanView, planLines } from '../output/plan.ts';
import { problemLines } from '../output/problems.ts';
import { planPruning } from '../session/prune.ts';
import { refusal } from '../session/refusal.ts';
import { EXIT, type GroupReport, type Result, unrecorded } from '../session/result.ts';
import type { Access, Session } from '../session/session.ts';
import type { Target } from '../session/target.ts';

export type PlanFlags = InputOptions & PlanView & { prune?: boolean; markdown?: boolean };

export interface PlannedInput extends Result {
  problems: Problem[];
  groups: GroupReport[];
  /** In the order of `groups`. */
  input: CheckedGroup[];
  /** The set's other groups, which are to be deleted. */
  pruned: GroupReport[];
}

function reportOf(group: CheckedGroup, preview: Preview | undefined): GroupReport {
  const problems = problemsOf(group, [...group.findings, ...(preview?.problems ?? [])]);
  const report = unrecorded(nameOf(group), problems, group.id);
  if (!preview || hasErrors(problems)) return report;
  const { unchanged, nodes, changes, needsConsent, installSteps, cost } = preview;
  return { ...report, unchanged, nodes, changes, needsConsent, installSteps, cost };
}

async function previewGroups(target: Target, groups: CheckedGroup[], flags: PlanFlags): Promise<GroupReport[]> {
  const sent = groups.flatMap((group) => {
    const request = soundPartOf(group);
    return request ? [{ group, request }] : [];
  });
  const previews = await poll(target, () =>
    target.api.plan(
      sent.map(({ request }) => request),
      { showUserData: flags.showUserData },
    ),
  );
  const previewOf = new Map(sent.map(({ group }, index) => [group, previews[index]]));
  const reports = groups.map((group) => reportOf(group, previewOf.get(group)));

  const ids = reports.flatMap(({ id }) => id ?? []);
  const statuses = new Map((await statusesOf(target.api, ids)).map((status) => [status.id, status]));
  return reports.map((report) => {
    const status = statuses.get(report.id ?? '');
    return status
      ? {
          ...report,
          state: status.state,
          generation: status.generation,
          nodes: report.changes.length > 0 ? report.nodes : status.nodes,
        }
      : report;
  });
}

/** A group that a fault in the input has hidden must not be taken for one that is no longer wanted. */
async function pruning(
  { api }: Target,
  { set = '' }: PlanFlags,
  groups: GroupReport[],
  problems: Problem[],
): Promise<GroupReport[]> {
  const skipped = problems.find(({ code }) => code === FOLDER_SKIPPED);
  if (skipped)
    throw refusal(
      FOLDER_SKIPPED,
      `${skipped.file} is not read, so --prune would delete its groups. ${skipped.message}`,
    );
  const isSound = !hasErrors([...problems, ...groups.flatMap((group) => group.problems)]);
  return isSound ? planPruning(api, set, new Set(groups.map(({ id }) => id))) : [];
}

/** Checks and plans every group, and prints the plan and all problems. */
export async function planInput(
  session: Session,
  { groups: loaded, problems }: Input,
  flags: PlanFlags,
  access: Access,
): Promise<PlannedInput> {
  const { screen } = session;
  screen.isDocument = Boolean(flags.markdown);
  if (flags.prune && flags.set === undefined) throw refusal('InvalidArguments', '--prune needs --set NAME.');
  const target =
    loaded.length > 0 || session.flags.world ? await session.connect(access, regionOf(loaded[0])) : undefined;
  const input = target ? checkGroups(loaded, await target.defaultAccount()) : [];
  if (target) await fitImports(session, target, input);
  const groups = target ? await previewGroups(target, input, flags) : [];
  const pruned = target && flags.prune ? await pruning(target, flags, groups, problems) : [];
  const shown = [...groups, ...pruned];

  // The groups of an imported file share its cluster, and so that cluster's problems.
  const all = [...problems, ...shown.flatMap((group) => group.problems)];
  const distinct = [...new Map(all.map((item) => [JSON.stringify(item), item])).values()];
  const errors = distinct.filter(({ severity }) => severity === 'error').length;
  if (flags.markdown) {
    screen.print(markdownLines(shown, distinct, consentReasons(shown), flags));
  } else screen.print(planLines(shown, flags, screen));
  screen.report(problemLines(distinct, screen));
  if (session.flags.target === 'sandbox' && distinct.some(({ code }) => code === 'UnknownInstanceType')) {
    screen.note(
      "The sandbox's catalogue lacks some retired and some new types. To add one, give --world the output of: aws ec2 describe-instance-types --instance-types TYPE",
    );
  }
  if (errors > 0) screen.report(['', `Refused, with ${counted(errors, 'error')}. Nothing was changed.`]);
  return { exit: errors > 0 ? EXIT.refused : EXIT.done, problems, groups, input, pruned };
}

const reviewOf = ({ id = '', generation = 0, changes, needsConsent = [] }: GroupReport) => ({
  id,
  generation,
  images: imagesIn(changes),
  takes: takingOf({ changes }),
  needsConsent,
});

export async function run(
  session: Session,
  files: string[],
  flags: PlanFlags & { out?: string; detailedExitcode?: boolean },
): Promise<Result> {
  const { exit, problems, input, pruned, ...planned } = await planInput(
    session,
    await loadInput(files, flags),
    flags,
    'read',
  );
  const groups = [...planned.groups, ...pruned];
  for (const reason of consentReasons(groups)) session.screen.note(`Needs consent: ${reason}`);
  if (exit !== EXIT.done) return { exit, problems, groups };

  if (flags.out) {
    await savePlan(flags.out, {
      target: session.flags.target,
      set: flags.set,
      groups: planned.groups.map((group, index) => ({
        ...reviewOf(group),
        request: input[index]?.request ?? {},
      })),
      pruned: flags.prune ? pruned.map(reviewOf) : undefined,
    });
    session.screen.note(`Saved. To carry it out: nodeyard apply --plan ${flags.out}`);
  }
  const hasChanges = groups.some(({ changes }) => changes.some(({ action }) => action !== 'none'));
  return { exit: flags.detailedExitcode && hasChanges ? EXIT.changes : exit, problems, groups };
}

export const consentReasons = (groups: GroupReport[]): string[] =>
  groups.flatMap(({ id, needsConsent = [] }) => needsConsent.map((reason) => `In ${id}: ${reason}`));
