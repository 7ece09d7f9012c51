import { followGroups, hasFailed, type WorkFlags } from '../follow/groups.ts';
import { findGroup } from '../session/find-group.ts';
import { EXIT, type Result } from '../session/result.ts';
import type { Session } from '../session/session.ts';

export async function pause(session: Session, ending: string, { wait }: WorkFlags): Promise<Result> {
  const target = await session.connect('change');
  const { status } = await target.api.pauseGroup((await findGroup(target.api, ending)).id);
  const result = await followGroups(session, target, [status], wait);
  // However the request that was under way has ended, the group is paused.
  return { ...result, exit: EXIT.done };
}

export async function resume(session: Session, ending: string, { wait }: WorkFlags): Promise<Result> {
  const target = await session.connect('change');
  const { outcome, status } = await target.api.resumeGroup((await findGroup(target.api, ending)).id);
  if (outcome === 'unchanged') session.screen.note('The group was not paused.');
  const result = await followGroups(session, target, [status], wait);
  return status.settled && hasFailed(status) ? { ...result, exit: EXIT.done } : result;
}
