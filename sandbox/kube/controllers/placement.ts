import type { Node, PodSpec, Taint } from '../state.ts';
import { hasLabels } from '../store.ts';

export function tolerates({ tolerations = [] }: PodSpec, taint: Taint): boolean {
  if (taint.effect === 'PreferNoSchedule') return true;
  return tolerations.some(
    ({ key = taint.key, effect = taint.effect, operator, value = '' }) =>
      key === taint.key && effect === taint.effect && (operator === 'Exists' || value === (taint.value ?? '')),
  );
}

function meetsAffinity({ affinity }: PodSpec, { metadata }: Node): boolean {
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}];
  return terms.some(({ matchExpressions = [] }) =>
    matchExpressions.every(({ key, operator, values }) => {
      const value = metadata.labels?.[key];
      const matches = value !== undefined && (values?.includes(value) ?? true);
      return operator === 'NotIn' || operator === 'DoesNotExist' ? !matches : matches;
    }),
  );
}

/** Whether a pod's selector, affinity and tolerations let it run on a node. */
export const fits = (pod: PodSpec, node: Node): boolean =>
  hasLabels(node.metadata, pod.nodeSelector) &&
  meetsAffinity(pod, node) &&
  (node.spec.taints ?? []).every((taint) => tolerates(pod, taint));
