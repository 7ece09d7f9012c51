import pMap from 'p-map';
import { unlessFailed } from '../../aws/errors.ts';
import type { Host } from '../../aws/host.ts';
import { covers, exhaustedBudgets } from '../../kube/budgets.ts';
import type { Pod } from '../../kube/drain.ts';
import { doNotDisrupt, podsHolding } from '../../kube/drain.ts';
import { budgetFor } from '../../nodes/budget.ts';
import { candidatesIn } from '../../nodes/candidates.ts';
import type { Goal } from '../../nodes/model.ts';
import { nodesOf, weightOf } from '../../nodes/model.ts';
import type { LiveNode, LiveNodeUnit } from '../../nodes/observe.ts';
import { observe } from '../../nodes/observe.ts';
import { readPurchases } from '../../nodes/purchases.ts';
import { memberAws } from '../../runs/run.ts';
import type { Change, GoingNode, Preview } from '../../spec/change.ts';
import { policyOf } from '../../spec/policy.ts';
import { takesNodes } from '../../spec/taking.ts';
import type { GroupRecord } from '../../store/group-record.ts';
import { scopeFor } from '../inventory.ts';

/** Each costs the cluster a call, and the API has to answer within half a minute. */
const MOST_INSPECTED = 200;
const BLOCKERS_SHOWN = 5;

/** The nodes that `decide` would choose for a shrink now. */
function surplusOf({ desired, disruptions }: GroupRecord, unit: LiveNodeUnit, by: number): { instanceId: string }[] {
  const { name, size } = unit;
  const goal: Goal = {
    mode: 'converge',
    planned: { [name]: size },
    leaving: [],
    policy: policyOf(desired.spec),
    batch: 1,
  };
  const wanted = Math.max(size.desired, weightOf(unit.nodes)) - by;
  const sizes = { [name]: { wanted, standing: size.desired, seen: size.desired } };
  const budget = budgetFor(goal, { units: [unit] }, { disruptions, sizes, protections: {} }, Date.now());
  return budget.units.flatMap((one) => candidatesIn(budget, one)).map(({ node }) => node);
}

/** Says of each node that a plan takes what runs on it, and which of that a budget holds. It only reads. */
export async function withGoingNodes(host: Host, record: GroupRecord, preview: Preview): Promise<Preview> {
  if (!takesNodes(preview)) return preview;
  const scope = scopeFor(memberAws(host, record, 'read'), record);
  const observed = await unlessFailed(observe(scope, record));
  if (!observed || observed.unreachable) return preview;
  const { cluster, units } = observed;
  const nodes = new Map(nodesOf(units).map((node) => [node.instanceId, node]));
  const shrinking = ({ name, nodesRemoved, nodes: named }: Change) =>
    nodesRemoved && !named ? units.find((unit) => unit.name === name) : undefined;

  const inQuestion = preview.changes.flatMap(
    (change): { instanceId: string }[] => shrinking(change)?.nodes ?? change.nodes ?? [],
  );
  const pods = new Map<string, Pod[] | undefined>();
  const inspect = async ({ instanceId }: GoingNode) => {
    const node = nodes.get(instanceId) as LiveNode | undefined;
    const found = node?.kube ? await unlessFailed(podsHolding(cluster, node.kube.name)) : [];
    pods.set(instanceId, found);
    if (node && found)
      node.pods = { remaining: found.length, blocked: found.flatMap((pod) => doNotDisrupt(pod) ?? []) };
  };
  const [budgets = []] = await Promise.all([
    unlessFailed(exhaustedBudgets(cluster)),
    unlessFailed(
      readPurchases(
        scope,
        preview.changes.flatMap((change) => shrinking(change)?.nodes ?? []),
      ),
    ),
    pMap(inQuestion.slice(0, MOST_INSPECTED), inspect, { concurrency: 16 }),
  ]);

  const describe = ({ instanceId }: GoingNode): GoingNode => {
    const blockedBy = (pods.get(instanceId) ?? []).flatMap((pod) => {
      const budget = budgets.find((one) => covers(one, pod));
      const holder = budget ? `budget ${budget.metadata.name}` : doNotDisrupt(pod);
      return holder ? `${pod.metadata.namespace}/${pod.metadata.name} (${holder})` : [];
    });
    return {
      instanceId,
      name: nodes.get(instanceId)?.kube?.name,
      pods: pods.get(instanceId)?.length,
      blockedBy: blockedBy.length > 0 ? blockedBy.slice(0, BLOCKERS_SHOWN) : undefined,
    };
  };
  const changes = preview.changes.map((change) => {
    const unit = shrinking(change);
    return {
      ...change,
      nodes: (unit ? surplusOf(record, unit, change.nodesRemoved ?? 0) : change.nodes)?.map(describe),
    };
  });
  return { ...preview, changes };
}
