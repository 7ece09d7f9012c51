import type { Host } from '../aws/host.ts';
import { scopeFor } from '../group/inventory.ts';
import { observe } from '../nodes/observe.ts';
import { annotateNodes } from '../nodes/report.ts';
import { retagInstances } from '../resources/instances.ts';
import { memberAws } from '../runs/run.ts';
import { isSame } from '../spec/is-same.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { isAtRestSince } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';

const hasAnnotations = ({ inventory }: GroupRecord): boolean => Object.keys(inventory.annotations).length > 0;

const isRetagDue = ({ inventory }: GroupRecord): boolean => (inventory.retag?.at ?? Infinity) <= Date.now();

export const mayHaveLatecomers = (record: GroupRecord): boolean => hasAnnotations(record) || isRetagDue(record);

/** Gives their tags and annotations to the nodes that came too late for the last run to see them. */
export async function tendLatecomers(host: Host, record: GroupRecord): Promise<void> {
  const { planId, lastGoodPlanId, retag } = record.inventory;
  const plan = await loadPlan(host, record, planId);
  const scope = scopeFor(memberAws(host, record, 'write'), record);

  if (retag && isRetagDue(record)) {
    // A request that failed since then gives its tags to no running instance.
    if (plan && planId === lastGoodPlanId)
      await retagInstances({ ...scope, withdrawn: new Set(retag.withdrawn) }, plan.instanceTags);
    await updateGroup(host, record.id, (newest) =>
      newest?.inventory.retag?.at === retag.at && !newest.owner
        ? { ...newest, inventory: { ...newest.inventory, retag: undefined } }
        : undefined,
    );
  }
  if (!plan || !hasAnnotations(record)) return;
  const observed = await observe(scope, record);
  await annotateNodes(observed, record, plan);
  // A run that ended with the cluster out of reach could not strike off the annotations that its request had dropped.
  if (observed.unreachable || planId !== lastGoodPlanId || isSame(record.inventory.annotations, plan.annotations))
    return;
  await updateGroup(host, record.id, (newest) =>
    newest && isAtRestSince(record, newest)
      ? { ...newest, inventory: { ...newest.inventory, annotations: plan.annotations } }
      : undefined,
  );
}
