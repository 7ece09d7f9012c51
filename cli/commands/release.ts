import pMap from 'p-map';
import { counted } from '../../shared/spec/counted.ts';
import type { GroupStatus } from '../../shared/spec/status.ts';
import { FEW_GROUPS, followGroups } from '../follow/groups.ts';
import { wrap } from '../output/text.ts';
import { requireConsent } from '../session/consent.ts';
import { findGroups } from '../session/find-group.ts';
import type { Result } from '../session/result.ts';
import { EXIT, reportOf } from '../session/result.ts';
import { connectFor } from '../session/review.ts';
import type { Session } from '../session/session.ts';

function reasonFor({ id, nodes, wakesAt }: GroupStatus): string {
  const unattended = wakesAt ? ' Nothing will drain them before their reservation ends.' : '';
  return `This lets go of ${id}. Its ${counted(nodes.desired, 'node')} run on without nodeyard.${unattended}`;
}

export async function run(session: Session, endings: string[], flags: { dryRun?: boolean }): Promise<Result> {
  const target = await connectFor(session, { ...flags, wait: true });
  const ids = (await findGroups(target.api, endings)).map(({ id }) => id);
  const submit = (dryRun?: boolean) =>
    pMap(ids, async (id) => (await target.api.releaseGroup(id, { dryRun })).status, { concurrency: FEW_GROUPS });
  // Each is checked before any is let go.
  const statuses = await submit(true);
  const reasons = statuses.filter(({ state }) => state !== 'Released').map(reasonFor);
  if (flags.dryRun) {
    session.screen.print(reasons.flatMap((reason) => wrap(reason, session.screen.width)));
    return { exit: EXIT.done, groups: statuses.map((status) => reportOf(status)) };
  }
  if (reasons.length > 0) await requireConsent(session, reasons);
  return followGroups(session, target, await submit(), true);
}
