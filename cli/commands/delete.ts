import pMap from 'p-map';
import { FEW_GROUPS, followChange, followGroups, type WorkFlags } from '../follow/groups.ts';
import { requireConsent } from '../session/consent.ts';
import { findGroups } from '../session/find-group.ts';
import { deletionReason } from '../session/prune.ts';
import { EXIT, type Result } from '../session/result.ts';
import { type ChangeFlags, connectFor, showPlans } from '../session/review.ts';
import type { Session } from '../session/session.ts';
import type { Target } from '../session/target.ts';

async function deleteTogether(session: Session, target: Target, ids: string[], flags: WorkFlags): Promise<Result> {
  const submitted = await Promise.all(ids.map((id) => target.api.deleteGroup(id, { force: flags.force })));
  const [only, another] = submitted;
  if (only && !another) return followChange(session, target, only, flags.wait);
  const statuses = submitted.map(({ status }) => status);
  return followGroups(session, target, statuses, flags.wait);
}

/** Each run polls AWS, which would throttle hundreds at once. */
export async function deleteGroups(session: Session, target: Target, ids: string[], flags: WorkFlags): Promise<Result> {
  const waiting = [...ids];
  const results: Result[] = [];
  while (waiting.length > 0) results.push(await deleteTogether(session, target, waiting.splice(0, FEW_GROUPS), flags));
  return {
    exit: results.find(({ exit }) => exit !== EXIT.done)?.exit ?? EXIT.done,
    groups: results.flatMap((result) => result.groups ?? []),
  };
}

export async function run(session: Session, endings: string[], flags: ChangeFlags): Promise<Result> {
  const target = await connectFor(session, flags);
  const ids = (await findGroups(target.api, endings)).map(({ id }) => id);
  if (flags.dryRun || !session.flags.yes) {
    const plan = (id: string) => target.api.deleteGroup(id, { force: flags.force, dryRun: true });
    const groups = showPlans(session, await pMap(ids, plan, { concurrency: FEW_GROUPS }));
    if (flags.dryRun) return { exit: EXIT.done, groups };
    await requireConsent(
      session,
      groups.map((group) => deletionReason(group, group.id ?? group.name)),
    );
  }
  return deleteGroups(session, target, ids, flags);
}
