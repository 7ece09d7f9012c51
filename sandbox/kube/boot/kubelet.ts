import type { Table } from '../../aws/state/wire.ts';
import type { Taint } from '../state.ts';

export interface Registration {
  labels: Table<string>;
  taints: Taint[];
  /** The node takes its instance id as its name, in place of its private DNS name. */
  isNamedById?: boolean;
  /** A cloud controller labels the node. EKS always runs one. */
  lacksCloudProvider?: boolean;
}

/** The boot ended before a kubelet ran. The message is what the console shows of it. */
export class BootFailure extends Error {
  override name = 'BootFailure';
}

/** kubelet's own reasons go to the journal, and systemd restarts it, so the console shows this whether it stays up or not. */
export const KUBELET_STARTED = '[  OK  ] Started kubelet.service - Kubernetes Kubelet.';

/** `shown` is how systemd words the unit, which it may shorten. */
export const unitFailed = (unit: string, shown: string): string =>
  `[FAILED] Failed to start ${shown}.\nSee 'systemctl status ${unit}.service' for details.`;

const NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const KEY = new RegExp(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?${NAME}$`);
const VALUE = new RegExp(`^(${NAME})?$`);
const RESERVED = /^([^/]+\.)?(kubernetes|k8s)\.io\//;
const KUBELET_MAY_SET = [
  /^([^/]+\.)?(node|kubelet)\.kubernetes\.io\//,
  /^kubernetes\.io\/(arch|os|hostname)$/,
  /^beta\.kubernetes\.io\/(arch|os|instance-type)$/,
  /^(topology|failure-domain\.beta)\.kubernetes\.io\/(region|zone)$/,
];
const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

const maySet = (key: string): boolean => !RESERVED.test(key) || KUBELET_MAY_SET.some((pattern) => pattern.test(key));

export function readTaint(text: string): Taint {
  const [, key = '', value, effect = ''] = /^([^=:]*)(?:=([^:]*))?:(.*)$/.exec(text) ?? [];
  return { key, ...(value && { value }), effect };
}

/** A kubelet refuses to start with a label or a taint that it may not or cannot set. */
export function startKubelet(registration: Registration): Registration {
  const { labels, taints } = registration;
  const areLabelsValid = Object.entries(labels).every(
    ([key, value]) => KEY.test(key) && VALUE.test(value) && maySet(key),
  );
  const areTaintsValid = taints.every(
    ({ key, value = '', effect }) => KEY.test(key) && VALUE.test(value) && EFFECTS.includes(effect),
  );
  if (!areLabelsValid || !areTaintsValid) throw new BootFailure(KUBELET_STARTED);
  return registration;
}

/** Labels add up over repeated flags; of several taint flags the last counts. */
export function readFlags(flags: string[]): Registration {
  const words = flags.flatMap((flag) => flag.split(/\s+/)).map((word) => word.replace(/["']/g, ''));
  const listsOf = (name: string) =>
    words.flatMap((word, index) => {
      if (word === name) return [words[index + 1] ?? ''];
      return word.startsWith(`${name}=`) ? [word.slice(name.length + 1)] : [];
    });
  const itemsOf = (list = '') => list.split(',').filter(Boolean);
  const labels = listsOf('--node-labels').flatMap((list) => itemsOf(list).map((pair) => pair.split(/=(.*)/, 2)));
  return {
    labels: Object.fromEntries(labels.map(([key, value = '']) => [key, value])),
    taints: itemsOf(listsOf('--register-with-taints').at(-1)).map(readTaint),
  };
}
