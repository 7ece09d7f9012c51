import { applyAddons } from '../kube/addons.ts';
import { openCluster } from '../kube/cluster.ts';
import { isUnproven } from '../nodes/observe.ts';
import { pollInterval, secondsSince } from '../runs/pace.ts';
import type { Outcome, PlannedRun, Run } from '../runs/run.ts';
import { DONE, enterStep, operationOf, pending, saveWatch, watchOf, withPlan } from '../runs/run.ts';
import { Failure } from '../spec/errors.ts';
import { loadPlan } from '../store/group-items.ts';

/** The add-ons that a change of a serving group brings. They wait for its first new node, so that a rollback leaves none. */
export async function heldBackAddons(run: PlannedRun): Promise<string[]> {
  const { host, record, plan } = run;
  const lastGood = plan.addons.length > 0 && (await loadPlan(host, record, record.inventory.lastGoodPlanId));
  if (!lastGood || watchOf(run).firstJoinAt || !plan.units.some((unit) => isUnproven(unit, lastGood))) return [];
  return plan.addons.filter((addon) => !lastGood.addons.includes(addon));
}

/** Comes before the wait for Ready, because an add-on may be the network plugin that makes nodes Ready. */
export async function installAddons(bare: Run): Promise<Outcome> {
  const run = await withPlan(bare);
  const { plan, scope, host } = run;
  const heldBack = await heldBackAddons(run);
  const addons = plan.addons.filter((addon) => !heldBack.includes(addon));
  if (addons.length === 0 || operationOf(run).kind === 'rollback') return DONE;

  await enterStep(run, 'Addons');
  const { waitingFor } = await applyAddons(
    openCluster(scope.aws, scope.cluster),
    scope.aws,
    host.config.addons,
    addons,
  );
  if (!waitingFor) return DONE;
  const { addonsSince = Date.now() } = watchOf(run);
  await saveWatch(run, { addonsSince });
  if (secondsSince(addonsSince) < plan.policy.joinSeconds) return pending(waitingFor, pollInterval(run));
  throw new Failure('Invalid', 'AddonNotReady', `An add-on timed out waiting for ${waitingFor}.`, {
    nextAction: 'Look at that object in the cluster, then apply again.',
  });
}
