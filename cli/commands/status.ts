import type { Selector } from '../../shared/spec/api-fleet.ts';
import { detailLines, timelineLines } from '../output/group.ts';
import { problemLines } from '../output/problems.ts';
import { groupTable } from '../output/status.ts';
import { findGroup } from '../session/find-group.ts';
import { refusal } from '../session/refusal.ts';
import { EXIT, type Result, reportOf } from '../session/result.ts';
import type { Session } from '../session/session.ts';

type StatusFlags = Selector & { timeline?: boolean; wide?: boolean };

export async function run(
  session: Session,
  ending: string | undefined,
  { timeline, wide, ...selector }: StatusFlags,
): Promise<Result> {
  const { screen } = session;
  if (timeline && ending === undefined) throw refusal('InvalidArguments', '--timeline needs a GROUP.');
  const { api, embedded } = await session.connect('read');

  if (ending === undefined) {
    // An embedded target has no sweeper that keeps its records fresh.
    const groups = (await api.allGroups({ ...selector, live: embedded && true })).map((status) => reportOf(status));
    const none =
      Object.keys(selector).length > 0 ? 'No group fits.' : 'There are no groups. To start one: nodeyard init';
    screen.print(groups.length > 0 ? groupTable(groups, screen, { wide, showsAge: !embedded }) : [none]);
    return { exit: EXIT.done, groups };
  }

  const { id } = await findGroup(api, ending, selector);
  const [status, entries] = await Promise.all([api.getGroup(id), api.timeline(id)]);
  screen.print([...detailLines(status, screen, wide), ...(timeline ? timelineLines(entries, screen) : [])]);
  screen.print(problemLines(status.problems, screen));
  if (embedded && !status.settled) {
    screen.note('This target works only while a command that changes something runs. If none does, repeat the last.');
  }
  return { exit: EXIT.done, groups: [{ ...reportOf(status), timeline: entries }] };
}
