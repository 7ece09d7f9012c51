import { readFlag } from '../../../spec/kubelet/flags.ts';
import { mappingAt } from '../../../spec/kubelet/pass-through.ts';
import { kubeletFlag } from '../../../spec/request/boot.ts';
import { type Taint, taintText } from '../../../spec/request/taints.ts';
import type { BootCluster, BootInput } from '../boot-input.ts';

/** The labels and taints that a node registers with, sorted. EKS supplies them where it bootstraps the node. */
export function registration({ bootstrapsItself, labels, taints }: BootInput): {
  labels: Record<string, string>;
  taints: Taint[];
} {
  if (!bootstrapsItself) return { labels: {}, taints: [] };
  return {
    labels: Object.fromEntries(Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1))),
    taints: taints.toSorted((a, b) => (taintText(a) < taintText(b) ? -1 : 1)),
  };
}

export const labelList = (input: BootInput): string =>
  Object.entries(registration(input).labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');

export const taintList = (input: BootInput): string => registration(input).taints.map(taintText).join(',');

export function kubeletFlags(input: BootInput, maxPods?: number): string[] {
  const derived = {
    'node-labels': labelList(input),
    'register-with-taints': taintList(input),
    'max-pods': maxPods,
  };
  const flags = Object.entries(derived).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
  return [...flags, ...(input.spec.kubelet.flags ?? [])];
}

/** Fields of the configuration as flags, for an image that would outrank the file. `names` maps each to its flag. */
export function flagsRepeating({ spec }: BootInput, names: Record<string, string>): string[] {
  const { config, flags = [] } = spec.kubelet;
  const given = [...flags, ...(spec.userData.nodeConfig?.kubelet?.flags ?? [])].map((flag) => readFlag(flag).name);
  return Object.entries(names).flatMap(([path, name]) => {
    const keys = path.split('.');
    const value = mappingAt(config, ...keys.slice(0, -1))[keys.at(-1) ?? ''] ?? undefined;
    const isPlain = kubeletFlag.safeParse(`--${name}=${value}`).success;
    return value !== undefined && isPlain && !given.includes(name) ? [`--${name}=${value}`] : [];
  });
}

/** EKS puts its DNS service at the tenth address of the service range. */
export function clusterDns({ serviceCidr = '', ipFamily }: BootCluster): string {
  const [network = ''] = serviceCidr.split('/');
  return ipFamily === 'ipv6' ? `${network}a` : network.replace(/\d+$/, '10');
}
