import pMap from 'p-map';
import type { Submitted, UpgradeRequest } from '../../shared/spec/api.ts';
import type { Rollout, Selector } from '../../shared/spec/api-fleet.ts';
import { counted } from '../../shared/spec/counted.ts';
import { Refusal } from '../../shared/spec/errors.ts';
import { warning } from '../../shared/spec/problem.ts';
import type { GroupStatus } from '../../shared/spec/status.ts';
import { followFleet, rolloutOf } from '../follow/fleet.ts';
import { FEW_GROUPS } from '../follow/groups.ts';
import { groupTable } from '../output/status.ts';
import { requireConsent } from '../session/consent.ts';
import { findGroup } from '../session/find-group.ts';
import { refusal } from '../session/refusal.ts';
import type { GroupReport } from '../session/result.ts';
import { EXIT, type Result, reportOf } from '../session/result.ts';
import type { ChangeFlags } from '../session/review.ts';
import { connectFor, reviewAndFollow, showPlans, willAsk } from '../session/review.ts';
import type { Session } from '../session/session.ts';
import type { Target } from '../session/target.ts';

type UpgradeFlags = ChangeFlags & UpgradeRequest & Rollout & Selector & { all?: boolean };

/** A group that would be refused is shown with the reason, beside the plans of the others. */
async function planAll(
  session: Session,
  { api }: Target,
  groups: GroupStatus[],
  { kubernetesVersion, force }: UpgradeFlags,
): Promise<GroupReport[]> {
  const plan = (status: GroupStatus): Promise<Submitted> =>
    api.upgradeGroup(status.id, { kubernetesVersion, force, dryRun: true }).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      const problems = error.problems.map(({ code, message }) =>
        warning(code, '', `${status.id} is skipped. ${message}`),
      );
      return { outcome: 'planned', status, preview: { ...status, changes: [], needsConsent: [], problems } };
    });
  return showPlans(session, await pMap(groups, plan, { concurrency: FEW_GROUPS }));
}

export async function run(session: Session, ending: string | undefined, flags: UpgradeFlags): Promise<Result> {
  const { account, region, cluster, name, image, kubernetesVersion, force, wait } = flags;
  const selector = { account, region, cluster, name, image };
  if (ending === undefined && !flags.all && !Object.values(selector).some(Boolean)) {
    throw refusal('InvalidArguments', 'Name a GROUP, select some with flags such as --cluster, or pass --all.');
  }
  if (ending !== undefined && flags.all) throw refusal('InvalidArguments', 'Name a GROUP or pass --all, not both.');
  const target = await connectFor(session, flags);

  if (ending !== undefined) {
    const { id } = await findGroup(target.api, ending, selector);
    return reviewAndFollow(session, target, flags, (options) =>
      target.api.upgradeGroup(id, { kubernetesVersion, ...options }),
    );
  }

  const groups = await target.api.allGroups(selector);
  if (groups.length === 0) throw refusal('GroupNotFound', 'No group fits. To list the groups, run: nodeyard status');
  if (flags.dryRun || willAsk(session)) {
    const planned = await planAll(session, target, groups, flags);
    if (flags.dryRun) return { exit: EXIT.done, groups: planned };
  } else
    session.screen.print(
      groupTable(
        groups.map((status) => reportOf(status)),
        session.screen,
      ),
    );
  await requireConsent(session, [`This replaces every outdated node of ${counted(groups.length, 'group')}.`]);
  const fleet = await target.api.upgradeFleet(selector, { kubernetesVersion, force, rollout: rolloutOf(flags) });
  return followFleet(session, target, fleet, wait);
}
