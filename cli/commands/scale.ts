import { findGroup } from '../session/find-group.ts';
import type { Result } from '../session/result.ts';
import { type ChangeFlags, connectFor, reviewAndFollow } from '../session/review.ts';
import type { Session } from '../session/session.ts';

export async function run(session: Session, ending: string, desired: number, flags: ChangeFlags): Promise<Result> {
  const target = await connectFor(session, flags);
  const { id } = await findGroup(target.api, ending);
  return reviewAndFollow(session, target, flags, (options) => target.api.scaleGroup(id, desired, options));
}
