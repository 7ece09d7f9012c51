import { seconds } from '../../shared/spec/request/values.ts';
import { groupTable } from '../output/status.ts';
import { refusal } from '../session/refusal.ts';
import type { Result } from '../session/result.ts';
import { EXIT, reportOf } from '../session/result.ts';
import type { Session } from '../session/session.ts';

/** Every schedule runs on the way, which takes some seconds for each day. */
const MOST_DAYS = 90;

export async function run(session: Session, duration: string): Promise<Result> {
  const { screen } = session;
  const { data: span } = seconds.safeParse(/^\d+$/.test(duration) ? Number(duration) : duration);
  if (span === undefined || span > MOST_DAYS * 86_400) {
    throw refusal(
      'InvalidDuration',
      `${duration} is no duration up to ${MOST_DAYS}d. Write seconds, 15m, 1h30m or 7d.`,
    );
  }

  const { api, embedded } = await session.connect('change');
  await embedded?.advance(span);
  const now = new Date(Date.now()).toISOString();
  const groups = (await api.allGroups({})).map((status) => reportOf(status));
  screen.print([`The sandbox's clock stands at ${now}.`, ...(groups.length > 0 ? groupTable(groups, screen) : [])]);
  return { exit: EXIT.done, groups, more: { now } };
}
