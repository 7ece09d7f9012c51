import { problem } from '../../shared/spec/problem.ts';
import { followGroups, statusesOf } from '../follow/groups.ts';
import { poll } from '../follow/poll.ts';
import { rebalanceLines } from '../output/rebalance.ts';
import { EXIT, type Result } from '../session/result.ts';
import type { Session } from '../session/session.ts';

export async function run(session: Session, { dryRun, wait }: { dryRun?: boolean; wait: boolean }): Promise<Result> {
  const { screen } = session;
  const target = await session.connect(dryRun ? 'record' : 'change');
  if (!dryRun) await target.embedded?.resumeAll();
  const { id } = await target.api.startRebalance({ dryRun });
  session.underway = { what: `the rebalancing run ${id}`, statusCommand: 'nodeyard status' };
  const report = await poll(target, async () => {
    const current = await target.api.getRebalance(id);
    return current.done ? current : undefined;
  });

  const moved = new Set(report.actions.flatMap(({ group, outcome }) => (group && outcome === 'done' ? group : [])));
  const statuses = await statusesOf(target.api, [...moved]);
  const followed = statuses.length > 0 ? await followGroups(session, target, statuses, wait) : { exit: EXIT.done };
  screen.print(rebalanceLines(report, screen));

  const problems = report.state === 'Failed' ? [problem('RebalanceFailed', '', report.note ?? 'The run failed.')] : [];
  const hasFailed = problems.length > 0 || report.actions.some(({ outcome }) => outcome === 'failed');
  return { ...followed, exit: hasFailed ? EXIT.failed : followed.exit, problems, more: report };
}
