import { pendingId, withIds } from '../plan/pending-id.ts';
import { keyPair } from '../resources/key-pair.ts';
import { converge, ensureExists } from '../resources/lifecycle.ts';
import { securityGroup } from '../resources/security-group.ts';
import { DONE, type Outcome, type Run, saveProgress } from '../runs/run.ts';
import { withPlan } from '../runs/scope.ts';

/** Who can reach the nodes: their security groups, and their SSH key. */
export async function prepareSecurity(run: Run): Promise<Outcome> {
  const { plan, scope } = await withPlan(run);
  if (plan.keyPair) await converge(scope, keyPair, plan.keyPair);
  if (plan.securityGroups.length === 0) return DONE;

  // Rules name groups by id, so all groups are made before any rule.
  const groups = [];
  for (const wanted of plan.securityGroups)
    groups.push({ wanted, live: await ensureExists(scope, securityGroup, wanted) });
  const ids = Object.fromEntries(
    groups.map(({ live }) => [pendingId('security-group', live.GroupName ?? ''), live.GroupId ?? '']),
  );
  for (const { wanted, live } of groups) await securityGroup.update(scope, live, withIds(wanted, ids));
  await saveProgress(run, { ids });
  return DONE;
}
