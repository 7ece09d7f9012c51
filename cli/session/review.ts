import type { Submitted } from '../../shared/spec/api.ts';
import type { Preview } from '../../shared/spec/change.ts';
import { counted } from '../../shared/spec/counted.ts';
import { takingOf } from '../../shared/spec/taking.ts';
import type { SubmitOptions } from '../client/api-client.ts';
import { followChange, type WorkFlags } from '../follow/groups.ts';
import { planLines } from '../output/plan.ts';
import { problemLines } from '../output/problems.ts';
import { requireConsent } from './consent.ts';
import { EXIT, type GroupReport, type Result, reportOf } from './result.ts';
import type { Session } from './session.ts';
import type { Target } from './target.ts';

export type ChangeFlags = WorkFlags & { dryRun?: boolean };

/** A dry run neither takes the home's lock nor goes on with unfinished work. */
export const connectFor = (session: Session, { dryRun }: ChangeFlags): Promise<Target> =>
  session.connect(dryRun ? 'read' : 'change');

export const willAsk = ({ flags, screen }: Session): boolean => screen.canAsk && !flags.yes;

/** What a plan does to nodes, as a sentence to agree to. */
export function takingReasons({ id, changes }: Pick<GroupReport, 'id'> & Pick<Preview, 'changes'>): string[] {
  const { replaced, removed } = takingOf({ changes });
  const parts = [
    replaced > 0 && `replaces ${counted(replaced, 'node')}`,
    removed > 0 && `removes ${counted(removed, 'node')}`,
    changes.some(({ nodesRebooted }) => nodesRebooted) && 'reboots 1 node',
  ].filter(Boolean);
  return parts.length > 0 ? [`This ${parts.join(' and ')} of ${id}.`] : [];
}

export function showPlans({ screen }: Session, planned: Submitted[]): GroupReport[] {
  const groups = planned.map(({ status, preview }) => ({
    ...reportOf(status, preview?.changes),
    needsConsent: preview?.needsConsent,
    cost: preview?.cost,
    problems: preview?.problems ?? [],
  }));
  screen.print(planLines(groups, {}, screen));
  screen.report(
    problemLines(
      groups.flatMap(({ problems }) => problems),
      screen,
    ),
  );
  return groups;
}

/** Submits a change to one group and follows it. On a terminal, one that takes a node is shown and agreed to first. */
export async function reviewAndFollow(
  session: Session,
  target: Target,
  { dryRun, force, wait }: ChangeFlags,
  submit: (options: SubmitOptions) => Promise<Submitted>,
): Promise<Result> {
  if (!dryRun && !willAsk(session)) return followChange(session, target, await submit({ force }), wait);

  const groups = showPlans(session, [await submit({ force, dryRun: true })]);
  if (dryRun) return { exit: EXIT.done, groups };
  const reasons = groups.flatMap(takingReasons);
  if (reasons.length > 0) await requireConsent(session, reasons);
  return followChange(
    session,
    target,
    await submit({ force, ifGeneration: groups[0]?.generation }),
    wait,
    groups[0]?.changes,
  );
}
