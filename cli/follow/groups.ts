import pMap from 'p-map';
import type { Submitted } from '../../shared/spec/api.ts';
import type { Change } from '../../shared/spec/change.ts';
import { addressOf } from '../../shared/spec/group-id.ts';
import type { Problem } from '../../shared/spec/problem.ts';
import { problem, warning } from '../../shared/spec/problem.ts';
import type { GroupStatus } from '../../shared/spec/status.ts';
import type { ApiClient } from '../client/api-client.ts';
import { planLines } from '../output/plan.ts';
import { problemLines } from '../output/problems.ts';
import { createProgress, type Progress } from '../output/progress.ts';
import { groupTable } from '../output/status.ts';
import { unlessMissing } from '../session/refusal.ts';
import { EXIT, type GroupReport, type Result, reportOf } from '../session/result.ts';
import type { Session } from '../session/session.ts';
import type { Target } from '../session/target.ts';
import { poll } from './poll.ts';

export interface WorkFlags {
  wait: boolean;
  force?: boolean;
}

/** Up to this many groups are read one by one, which brings their nodes along. */
export const FEW_GROUPS = 20;

/** The statuses of those of `ids` that the pipeline knows, in order. */
export async function statusesOf(api: ApiClient, ids: string[]): Promise<GroupStatus[]> {
  if (ids.length <= FEW_GROUPS) {
    const statuses = await Promise.all(ids.map((id) => api.getGroup(id, { live: false }).catch(unlessMissing)));
    return statuses.filter((status) => status !== undefined);
  }
  const [account, another] = new Set(ids.map((id) => addressOf(id).account));
  const listed = new Map((await api.allGroups(another ? {} : { account })).map((status) => [status.id, status]));
  return ids.flatMap((id) => listed.get(id) ?? []);
}

export function watchGroups(target: Target, ids: string[], progress: Progress): Promise<GroupStatus[]> {
  return poll(target, async () => {
    const statuses = await statusesOf(target.api, ids);
    progress(statuses);
    return statuses.every(({ settled }) => settled) ? statuses : undefined;
  });
}

export const hasFailed = ({ state }: Pick<GroupStatus, 'state'>): boolean => state === 'Failed' || state === 'Degraded';

/** A pause keeps the group from what its request asked for. */
const isHeldBack = ({ paused, state, action, nodes }: GroupReport): boolean =>
  paused !== undefined &&
  state === 'Updating' &&
  (action === 'apply' || action === 'upgrade' || (action === 'scale' && nodes.ready > nodes.desired));

/** Prints how the groups stand at the end of a command. Without waiting, nothing has failed yet. */
export function conclude({ screen, flags }: Session, target: Target, groups: GroupReport[], wait: boolean): Result {
  screen.print(groupTable(groups, screen));
  const hasDate = ({ wakesAt, state }: GroupReport) => wakesAt !== undefined || state === 'WaitingForCapacity';
  if (flags.target === 'local' && groups.some(hasDate)) {
    screen.note(
      'This target works only while a command runs, so nothing will start these nodes or drain them before their reservation ends. Keep this running: nodeyard run --target local',
    );
  }
  if (!wait && target.embedded) {
    screen.note('This target works only while a command runs. Repeat the command without --no-wait to go on.');
  }
  return {
    exit:
      wait && groups.some((group) => group.outcome !== 'skipped' && (hasFailed(group) || isHeldBack(group)))
        ? EXIT.failed
        : EXIT.done,
    groups,
  };
}

/** Follows what was just submitted for these groups until they settle. */
export async function followGroups(
  session: Session,
  target: Target,
  submitted: GroupStatus[],
  wait: boolean,
): Promise<Result> {
  const ids = submitted.map(({ id }) => id);
  const [first, second] = ids;
  session.underway = { what: ids.join(', '), statusCommand: second ? 'nodeyard status' : `nodeyard status ${first}` };
  const isOver = !wait || submitted.every(({ settled }) => settled);
  const statuses = isOver ? submitted : await watchGroups(target, ids, createProgress(session.screen));

  const failures: Problem[] = [];
  const groups = await pMap(statuses, async (status, index) => {
    const report = reportOf(status);
    const generation = submitted[index]?.generation;
    if (status.generation === generation) return report;
    const message = `A newer request for ${status.name}, by ${status.requestedBy}, has taken over. This is its result.`;
    session.screen.note(message);
    // A request that had failed by then has not got what it asked for, however the newer one ends.
    const own = (await target.api.timeline(status.id)).find((entry) => entry.generation === generation);
    if (own?.cause && own.outcome !== 'Superseded' && hasFailed({ state: own.outcome }))
      failures.push(problem(own.cause.code, '', own.cause.message));
    return { ...report, problems: [...report.problems, warning('Superseded', '', message)] };
  });
  const result = conclude(session, target, groups, wait);
  session.screen.report(problemLines(failures, session.screen));
  return failures.length > 0 ? { ...result, exit: EXIT.failed, problems: failures } : result;
}

/** Shows what the pipeline made of a change, unless its plan has been `shown`, and follows it. */
export async function followChange(
  session: Session,
  target: Target,
  submitted: Submitted,
  wait: boolean,
  shown?: Change[],
): Promise<Result> {
  const { screen } = session;
  const { outcome, status, preview } = submitted;
  const changes = shown ?? preview?.changes ?? [];
  if (outcome === 'unchanged') screen.print(['Nothing to change.']);
  else if (!shown) screen.print(planLines([reportOf(status, changes)], {}, screen));
  const result = await followGroups(session, target, [status], wait);
  return { ...result, groups: result.groups?.map((group) => ({ ...group, changes })) };
}
