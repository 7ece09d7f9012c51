import type { SimulatedAws } from '../../../sandbox/aws/simulated-aws.ts';
import { isDaemon, isFinished, startPod } from '../../../sandbox/kube/controllers/pods.ts';
import { settle } from '../../../sandbox/kube/controllers/settle.ts';
import { openKube } from '../../../sandbox/kube/open.ts';
import type { StatedSettings } from '../../../sandbox/kube/settings.ts';
import { isReady, type Node, type Pod } from '../../../sandbox/kube/state.ts';
import { all, find, keyOf } from '../../../sandbox/kube/store.ts';

interface NewPod {
  name: string;
  /** A node's name or its instance's id. */
  on: string;
  graceSeconds?: number;
  /** It succeeds after this long. */
  runSeconds?: number;
  /** A budget of its own forbids its eviction, until `release`. */
  pinned?: boolean;
  annotations?: Record<string, string>;
}

/** Looks into a simulated cluster and changes it, as its users would with kubectl. */
export function controlCluster(aws: SimulatedAws, name = 'ml', place: { account?: string; region?: string } = {}) {
  const look = () => settle(openKube(aws.contextOf(place), name));
  /** Takes what a world's `Kubernetes` entry takes. */
  const set = (settings: Omit<StatedSettings, 'cluster'>) =>
    aws.addWorld({ ...place, Kubernetes: [{ cluster: name, ...settings }] });

  const nodes = () =>
    all<Node>(look(), 'Node').map((node) => ({
      name: node.metadata.name,
      instanceId: node.spec.providerID?.split('/').at(-1),
      ready: isReady(node),
      cordoned: node.spec.unschedulable ?? false,
      labels: node.metadata.labels ?? {},
      annotations: node.metadata.annotations ?? {},
      taints: node.spec.taints ?? [],
      allocatable: node.status?.allocatable ?? {},
    }));

  function setBudget(pod: string, minAvailable: number) {
    const spec = { selector: { matchLabels: { pod } }, minAvailable };
    set({ objects: [{ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: pod }, spec }] });
  }

  function addPod({ name: pod, on, graceSeconds = 30, runSeconds, pinned, annotations }: NewPod) {
    const nodeName = nodes().find((node) => node.name === on || node.instanceId === on)?.name;
    if (!nodeName) throw new Error(`${on} is not a node of ${name}.`);
    const metadata = { name: pod, namespace: 'default', labels: { pod }, annotations };
    startPod(
      look(),
      metadata,
      { nodeName, terminationGracePeriodSeconds: graceSeconds },
      { startSeconds: 0, runSeconds },
    );
    if (pinned) setBudget(pod, 1);
  }

  return {
    set,
    nodes,
    readyCount: () => all<Node>(look(), 'Node').filter(isReady).length,
    addPod,
    /** Its kubelet stops reporting for good. */
    silence(instanceId: string) {
      const machine = Object.values(look().state.machines).find((one) => one.instanceId === instanceId);
      if (!machine) throw new Error(`${instanceId} is not a node of ${name}.`);
      machine.silentSince = aws.contextOf(place).now;
      look();
    },
    release: (pod: string) => setBudget(pod, 0),
    /** Without DaemonSets' pods and finished ones. */
    pods: () =>
      all<Pod>(look(), 'Pod')
        .filter((pod) => !isDaemon(pod) && !isFinished(pod))
        .map((pod) => ({
          name: keyOf(pod.metadata),
          node: pod.spec.nodeName,
          serving: isReady(pod) && !pod.metadata.deletionTimestamp,
        })),
    daemonSets: () => all(look(), 'DaemonSet').map(({ metadata }) => metadata.name),
    evicted: () => look().state.evicted,
    /** Pods that still ran, evicted or not, when their instance went down. */
    killed: () => look().state.killed,
    object: (kind: string, objectName: string, namespace?: string) =>
      find(look(), kind, { name: objectName, namespace }),
  };
}
