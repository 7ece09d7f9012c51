import { applyAddons } from '../kube/addons.ts';
import { openCluster } from '../kube/cluster.ts';
import { joinSeconds } from '../nodes/trouble.ts';
import { briskly } from '../runs/pace.ts';
import { DONE, enterStep, type Outcome, pending, type Run, saveProgress } from '../runs/run.ts';
import { scopeOf } from '../runs/scope.ts';
import { Failure } from '../spec/errors.ts';

/** Comes before the wait for Ready, because an add-on may be the network plugin that makes nodes Ready. */
export async function installAddons(run: Run): Promise<Outcome> {
  const { spec, progress } = run.record;
  if (spec.addons.length === 0 || progress.undo) return DONE;
  await enterStep(run, 'Addons');
  const { aws, cluster } = scopeOf(run);
  const { waitingFor } = await applyAddons(openCluster(aws, cluster), aws, run.host.config.addons, spec.addons);
  if (!waitingFor) return DONE;

  const addonsSince = progress.addonsSince ?? Date.now();
  await saveProgress(run, { addonsSince });
  if (Date.now() - addonsSince < joinSeconds(run) * 1000) return pending(waitingFor, briskly(run));
  throw new Failure('Invalid', 'AddonNotReady', `An add-on timed out waiting for ${waitingFor}.`, {
    nextAction: 'Look at that object in the cluster, then apply again.',
  });
}
