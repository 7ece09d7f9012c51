import type { Host } from '../aws/host.ts';
import { scopeFor } from '../group/inventory.ts';
import { uncordon } from '../kube/nodes.ts';
import { nodesOf } from '../nodes/model.ts';
import { observe } from '../nodes/observe.ts';
import { memberAws } from '../runs/run.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { getGroup, updateGroup } from '../store/groups.ts';
import { cordonedByRuns } from '../store/ledger.ts';

/** Undoes the cordons that a request could not, because it ended while the cluster was out of reach. */
export async function undoCordons(host: Host, record: GroupRecord): Promise<void> {
  const { units, cluster, unreachable } = await observe(scopeFor(memberAws(host, record, 'write'), record), record);
  if (unreachable || units.some(({ state }) => state !== 'steady')) return;

  // A run or the healer may have taken the node in hand since.
  const leftIn = (newest?: GroupRecord): string[] => (newest?.runs === record.runs ? cordonedByRuns(newest) : []);
  const left = cordonedByRuns(record);
  for (const { instanceId, kube, inService } of nodesOf(units).filter((node) => left.includes(node.instanceId))) {
    if (kube && inService && leftIn(await getGroup(host, record.id)).includes(instanceId))
      await uncordon(cluster, kube.name);
  }
  await updateGroup(host, record.id, (newest) => {
    for (const instanceId of leftIn(newest)) delete newest?.disruptions[instanceId];
    return newest;
  });
}
