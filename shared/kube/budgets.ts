import type { Cluster } from './cluster.ts';
import type { Pod } from './drain.ts';
import { listObjects, type ObjectMeta } from './objects.ts';

interface Requirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  values?: string[];
}

export interface DisruptionBudget {
  metadata: ObjectMeta;
  spec: { selector?: { matchLabels?: Record<string, string>; matchExpressions?: Requirement[] } };
  status?: { disruptionsAllowed?: number };
}

/** The budgets that allow no eviction at this moment. */
export async function exhaustedBudgets(cluster: Cluster): Promise<DisruptionBudget[]> {
  const budgets: DisruptionBudget[] = [];
  for await (const budget of listObjects<DisruptionBudget>(cluster, '/apis/policy/v1/poddisruptionbudgets')) {
    if (!budget.status?.disruptionsAllowed) budgets.push(budget);
  }
  return budgets;
}

function meets(labels: Record<string, string>, { key, operator, values = [] }: Requirement): boolean {
  const hasKey = Object.hasOwn(labels, key);
  const hasValue = hasKey && values.includes(labels[key] as string);
  return { In: hasValue, NotIn: !hasValue, Exists: hasKey, DoesNotExist: !hasKey }[operator];
}

/** An empty selector covers every pod of its namespace, and a missing one none. */
export function covers({ metadata, spec: { selector } }: DisruptionBudget, pod: Pod): boolean {
  const { namespace, labels = {} } = pod.metadata;
  if (!selector || namespace !== metadata.namespace) return false;
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every((requirement) => meets(labels, requirement))
  );
}
