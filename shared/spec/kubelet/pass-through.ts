import { toDotPath } from 'zod/v4/core';
import { SETTING_NAMES } from '../bottlerocket/kubelet-names.ts';
import type { Keys } from '../request/checking/foreign-settings.ts';
import { isMapping } from '../request/checking/schema-walk.ts';
import type { Draft } from '../request/rules/rule.ts';
import { type Taint, taint } from '../request/taints.ts';
import { pairsIn, readFlag, valueOfFlag } from './flags.ts';

type Mapping = Record<string, unknown>;

/** A document whose content goes to another program: a part of the request, or of its base template. */
export type PassThrough = { at: Keys } & (
  | { kind: 'config' | 'bottlerocket'; content: Mapping }
  | { kind: 'flags'; content: string[] }
);

export const mappingAt = (value: unknown, ...keys: string[]): Mapping => {
  const found = keys.reduce((parent, key) => (isMapping(parent) ? parent[key] : undefined), value);
  return isMapping(found) ? found : {};
};

export function ofNodeConfig(spec: unknown, at: Keys): PassThrough[] {
  const { flags } = mappingAt(spec, 'kubelet');
  return [
    { kind: 'config', at: [...at, 'kubelet', 'config'], content: mappingAt(spec, 'kubelet', 'config') },
    { kind: 'flags', at: [...at, 'kubelet', 'flags'], content: Array.isArray(flags) ? flags.map(String) : [] },
  ];
}

export const passThroughOf = ({ kubelet, userData }: Pick<Draft, 'kubelet' | 'userData'>): PassThrough[] => [
  { kind: 'config', at: ['kubelet', 'config'], content: kubelet.config ?? {} },
  { kind: 'flags', at: ['kubelet', 'flags'], content: kubelet.flags ?? [] },
  ...ofNodeConfig(userData.nodeConfig, ['userData', 'nodeConfig']),
  { kind: 'bottlerocket', at: ['userData', 'bottlerocket'], content: userData.bottlerocket ?? {} },
];

/** One top-level field of kubelet's configuration, in whichever way it was given. */
export interface KubeletSetting {
  field: string;
  value: unknown;
  path: string;
  /** A flag outranks every file, and replaces a map whole. */
  isFlag?: boolean;
}

function ofBottlerocket(kubernetes: Mapping, pathOf: (name: string) => string): KubeletSetting[] {
  const plain = [...SETTING_NAMES]
    .filter(([, name]) => name in kubernetes)
    .map(([field, name]) => ({ field, value: kubernetes[name], path: pathOf(name) }));
  const nodes = Object.entries(mappingAt(kubernetes, 'memory-manager-reserved-memory')).flatMap(([node, entry]) => {
    const { enabled, ...limits } = mappingAt(entry);
    return enabled ? [{ numaNode: Number(node), limits }] : [];
  });
  const options = [kubernetes['cpu-manager-policy-options'] ?? []].flat().map((option) => [option, 'true']);
  const reshaped = [
    {
      field: 'reservedMemory',
      value: nodes.length > 0 ? nodes : undefined,
      path: pathOf('memory-manager-reserved-memory'),
    },
    {
      field: 'cpuManagerPolicyOptions',
      value: options.length > 0 ? Object.fromEntries(options) : undefined,
      path: pathOf('cpu-manager-policy-options'),
    },
  ];
  return [...plain, ...reshaped].filter(({ value }) => value !== undefined);
}

export function kubeletSettingsIn({ kind, content, at }: PassThrough): KubeletSetting[] {
  const pathOf = (...keys: Keys): string => toDotPath([...at, ...keys]);
  if (kind === 'flags') {
    return content.flatMap((flag, index) => {
      const { keys: [field, ...inner] = [], value } = valueOfFlag(readFlag(flag)) ?? {};
      const nested = inner.reduceRight((item, key) => ({ [key]: item }), value);
      return field && value !== undefined ? [{ field, value: nested, path: pathOf(index), isFlag: true }] : [];
    });
  }
  if (kind === 'bottlerocket') {
    return ofBottlerocket(mappingAt(content, 'kubernetes'), (name) => pathOf('kubernetes', name));
  }
  return Object.entries(content).map(([field, value]) => ({ field, value, path: pathOf(field) }));
}

export interface PassedRegistration {
  labels: { key: string; value: string; path: string }[];
  taints: (Taint & { path: string })[];
}

/** The labels and taints that a node registers with, beside those of the request's own fields. */
export function registrationIn(documents: PassThrough[]): PassedRegistration {
  const found: PassedRegistration = { labels: [], taints: [] };
  for (const { kind, content, at } of documents) {
    const pathOf = (...keys: Keys): string => toDotPath([...at, ...keys]);
    if (kind === 'flags') {
      content.map(readFlag).forEach(({ name, text = '' }, index) => {
        if (name !== 'node-labels') return;
        for (const [key, value = ''] of pairsIn(text)) found.labels.push({ key, value, path: pathOf(index) });
      });
    } else if (kind === 'bottlerocket') {
      for (const [key, value] of Object.entries(mappingAt(content, 'kubernetes', 'node-labels'))) {
        found.labels.push({ key, value: String(value), path: pathOf('kubernetes', 'node-labels', key) });
      }
      for (const [key, values] of Object.entries(mappingAt(content, 'kubernetes', 'node-taints'))) {
        const parsed = [values].flat().flatMap((value) => taint.safeParse(`${key}=${value}`).data ?? []);
        found.taints.push(...parsed.map((one) => ({ ...one, path: pathOf('kubernetes', 'node-taints', key) })));
      }
    }
  }
  return found;
}
