import type { Workload } from '../settings.ts';
import { isReady, type Kube, type KubeState, type Metadata, type Node, type Pod, type PodSpec } from '../state.ts';
import { all, find, keyOf, remove, save } from '../store.ts';
import { fits } from './placement.ts';

type Life = KubeState['lives'][string];

export const isFinished = ({ status }: Pod): boolean => status?.phase === 'Succeeded' || status?.phase === 'Failed';

export const isDaemon = ({ metadata }: Pod): boolean => metadata.ownerReferences?.[0]?.kind === 'DaemonSet';

const belongsTo = ({ metadata }: Pod, { name, namespace }: Workload): boolean =>
  metadata.namespace === namespace && metadata.ownerReferences?.[0]?.name === name;

function bind(kube: Kube, pod: Pod, life: Life, nodeName: string): void {
  pod.spec.nodeName = nodeName;
  pod.status = { ...pod.status, startTime: new Date(kube.context.now).toISOString() };
  save(kube, pod);
  life.readyAt = kube.context.now + life.startSeconds * 1000;
  life.endsAt = life.runSeconds && life.readyAt + life.runSeconds * 1000;
}

/** A pod that starts, and perhaps finishes, by itself once it has a node. */
export function startPod(kube: Kube, metadata: Metadata, spec: PodSpec, life: Life): Pod {
  const pod = save<Pod>(kube, { apiVersion: 'v1', kind: 'Pod', metadata, spec, status: { phase: 'Pending' } });
  kube.state.lives[keyOf(metadata)] = life;
  if (spec.nodeName) bind(kube, pod, life, spec.nodeName);
  return pod;
}

function startReplica(kube: Kube, workload: Workload): Pod {
  const { name, namespace, nodeSelector, startSeconds, runSeconds } = workload;
  const metadata = {
    name: `${name}-${kube.state.version.toString(36)}`,
    namespace,
    labels: { app: name },
    annotations: workload.annotations,
    ownerReferences: [{ kind: runSeconds ? 'Job' : 'ReplicaSet', name, controller: true }],
  };
  const tolerations = workload.tolerates.map((key) => ({ key, operator: 'Exists' }));
  const spec = { nodeSelector, tolerations, terminationGracePeriodSeconds: workload.graceSeconds };
  return startPod(kube, metadata, spec, { startSeconds, runSeconds });
}

/** Spreads the workload: each pod goes to the fitting node that has the fewest of its kind. */
function schedule(kube: Kube, workload: Workload, pods: Pod[]): void {
  const waiting = pods.filter(({ spec, metadata }) => !spec.nodeName && !metadata.deletionTimestamp);
  const [first] = waiting;
  if (!first) return;
  const nodes = all<Node>(kube, 'Node').filter(
    (node) => isReady(node) && !node.spec.unschedulable && fits(first.spec, node),
  );
  const loads = new Map(nodes.map(({ metadata }) => [metadata.name, 0]));
  for (const {
    spec: { nodeName = '' },
  } of pods) {
    const load = loads.get(nodeName);
    if (load !== undefined) loads.set(nodeName, load + 1);
  }
  for (const pod of waiting) {
    const [nodeName, load] = [...loads].reduce((best, next) => (next[1] < best[1] ? next : best), ['', Infinity]);
    const life = kube.state.lives[keyOf(pod.metadata)];
    if (!nodeName || !life || (workload.onePerNode && load > 0)) return;
    bind(kube, pod, life, nodeName);
    loads.set(nodeName, load + 1);
  }
}

export function runWorkloads(kube: Kube): void {
  for (const workload of kube.state.settings.workloads ?? []) {
    const pods = all<Pod>(kube, 'Pod').filter((pod) => belongsTo(pod, workload));
    const staying = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
    for (const surplus of staying.slice(workload.replicas)) remove(kube, surplus);
    for (let count = staying.length; count < workload.replicas; count++) pods.push(startReplica(kube, workload));
    schedule(kube, workload, pods);
  }
}

/** A workload that the world no longer names takes its pods and its budget with it. */
export function replaceWorkloads(kube: Kube, before: Workload[], after: Workload[]): void {
  for (const workload of before) {
    const budget = find(kube, 'PodDisruptionBudget', workload);
    if (budget) remove(kube, budget);
    if (after.some((kept) => keyOf(kept) === keyOf(workload))) continue;
    for (const pod of all<Pod>(kube, 'Pod')) if (belongsTo(pod, workload)) remove(kube, pod);
  }
  for (const { name, namespace, budget } of after) {
    if (!budget) continue;
    const spec = { selector: { matchLabels: { app: name } }, ...budget };
    save(kube, { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name, namespace }, spec });
  }
}

/** Moves each pod on to where it stands at `now`: started, finished, or gone after its grace period. */
export function advancePods(kube: Kube, pods: Pod[], now: number): void {
  for (const pod of pods) {
    const { deletionTimestamp } = pod.metadata;
    if (deletionTimestamp && Date.parse(deletionTimestamp) <= now) remove(kube, pod);
    const life = isDaemon(pod) || isFinished(pod) ? undefined : kube.state.lives[keyOf(pod.metadata)];
    if (life?.endsAt !== undefined && life.endsAt <= now) {
      pod.status = { phase: 'Succeeded' };
    } else if (life?.readyAt !== undefined && life.readyAt <= now && pod.status?.phase === 'Pending') {
      pod.status = { ...pod.status, phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
    }
  }
}
