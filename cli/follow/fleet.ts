import type { FleetStatus, Rollout } from '../../shared/spec/api-fleet.ts';
import { counted } from '../../shared/spec/counted.ts';
import { addressOf } from '../../shared/spec/group-id.ts';
import { type Problem, problem } from '../../shared/spec/problem.ts';
import { fleetSummary } from '../output/fleet.ts';
import { problemLines } from '../output/problems.ts';
import { createProgress } from '../output/progress.ts';
import { EXIT, type Result, reportOf, unrecorded } from '../session/result.ts';
import type { Session } from '../session/session.ts';
import type { Target } from '../session/target.ts';
import { conclude, FEW_GROUPS, statusesOf } from './groups.ts';
import { poll } from './poll.ts';

export const rolloutOf = ({ canary, waveSize, failureBudget, concurrency }: Rollout): Rollout => ({
  canary,
  waveSize,
  failureBudget,
  concurrency,
});

function watchFleet({ screen }: Session, target: Target, id: string): Promise<FleetStatus> {
  const progress = createProgress(screen);
  return poll(target, async () => {
    const fleet = await target.api.getFleet(id);
    const started = fleet.groups.filter(({ outcome }) => ['running', 'succeeded', 'failed'].includes(outcome));
    const shown = fleet.groups.length <= FEW_GROUPS ? started.map((member) => member.id) : [];
    progress(await statusesOf(target.api, shown), fleetSummary(fleet));
    return fleet.settled ? fleet : undefined;
  });
}

function fleetProblems({ state, reason, counts }: FleetStatus): Problem[] {
  if (state === 'Frozen') {
    return [
      problem('Frozen', '', 'The freeze switch is on, so the remaining groups wait. To lift it: nodeyard freeze off'),
    ];
  }
  if (state !== 'Halted') return [];
  return [
    problem(
      'FleetHalted',
      '',
      `${reason ?? 'The fleet was halted.'} Not started: ${counted(counts.skipped, 'group')}.`,
    ),
  ];
}

const problemsOf = (members: FleetStatus['groups']): Problem[] =>
  members.flatMap(({ id, problems = [] }) => problems.map((item) => ({ ...item, message: `${id}: ${item.message}` })));

export async function followFleet(
  session: Session,
  target: Target,
  started: FleetStatus,
  wait: boolean,
): Promise<Result> {
  session.underway = { what: counted(started.groups.length, 'group'), statusCommand: 'nodeyard status' };
  const skipped = started.groups.filter(({ outcome }) => outcome === 'skipped');
  session.screen.note(`To start no further group: nodeyard fleet halt ${started.id}`);
  session.screen.report(problemLines(problemsOf(skipped), session.screen));
  const fleet = wait ? await watchFleet(session, target, started.id) : started;
  const statuses = await statusesOf(
    target.api,
    fleet.groups.map(({ id }) => id),
  );
  const byId = new Map(statuses.map((status) => [status.id, status]));
  const groups = fleet.groups.map(({ id, outcome, problems = [] }) => {
    const status = byId.get(id);
    if (!status) return { ...unrecorded(addressOf(id).name, problems, id), outcome };
    return { ...reportOf({ ...status, problems: [...status.problems, ...problems] }), outcome };
  });

  const result = conclude(session, target, groups, wait);
  const problems = fleetProblems(fleet);
  // The table has explained the groups that have a cause. Others were turned away before their run.
  const turnedAway = problemsOf(
    fleet.groups.filter(({ id, outcome }) => outcome !== 'skipped' && !byId.get(id)?.cause),
  );
  session.screen.report(problemLines([...turnedAway, ...problems], session.screen));
  const { groups: _, ...summary } = fleet;
  return {
    ...result,
    exit: wait && fleet.state !== 'Succeeded' ? EXIT.failed : result.exit,
    problems,
    more: { fleet: summary },
  };
}
