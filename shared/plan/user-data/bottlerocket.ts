import { stringify } from 'smol-toml';
import { SETTING_NAMES } from '../../spec/bottlerocket/kubelet-names.ts';
import { bottlerocketSettings } from '../../spec/bottlerocket/settings.ts';
import { mappingAt } from '../../spec/kubelet/pass-through.ts';
import { hasErrors, type Problem, problem, warning } from '../../spec/problem.ts';
import { wellTyped } from '../../spec/request/checking/foreign-settings.ts';
import { keyPath } from '../../spec/request/field-path.ts';
import { readToml, unreadableBase } from './base-template.ts';
import type { BootDocument, BootInput } from './boot-input.ts';
import { clusterDns, registration } from './kubelet/arguments.ts';
import { isSettings, mergeSettings, type Settings } from './merge.ts';

const INSTANCE_STORE: Settings = {
  'bootstrap-commands': {
    'instance-store': {
      commands: [
        ['apiclient', 'ephemeral-storage', 'init'],
        [
          'apiclient',
          'ephemeral-storage',
          'bind',
          '--dirs',
          '/var/lib/containerd',
          '/var/lib/kubelet',
          '/var/log/pods',
        ],
      ],
      essential: true,
      mode: 'always',
    },
  },
};

/** sshd runs in the admin container, which is off unless asked for. */
const SSH: Settings = { 'host-containers': { admin: { enabled: true } } };

function joinSettings(input: BootInput): Settings {
  const { cluster } = input;
  const { labels, taints } = registration(input);
  const effects = new Map<string, string[]>();
  for (const { key, value = '', effect } of taints)
    effects.set(key, [...(effects.get(key) ?? []), `${value}:${effect}`]);
  return {
    'cluster-name': cluster.name,
    'api-server': cluster.endpoint,
    'cluster-certificate': cluster.certificateAuthority,
    'node-labels': labels,
    'node-taints': Object.fromEntries(effects),
  };
}

/** What TOML cannot say, and what the parser with which EKS merges a managed group's settings cannot read. */
function obstacle(key: string, value: unknown, eksMerges: boolean): string | undefined {
  if (value === null) return 'TOML has no null. Give a value, or remove the key.';
  if (!eksMerges) return undefined;
  const kindsInList = new Set(
    Array.isArray(value) ? value.map((item) => (Number.isInteger(item) ? 'integer' : typeof item)) : [],
  );
  const unreadable = [
    (key.includes('"') || (typeof value === 'string' && value.includes('"'))) && 'a double quote',
    kindsInList.size > 1 && 'a list of mixed types',
    isSettings(value) && !/^[\w-]+$/.test(key) && 'a table whose name needs quotes',
  ].find(Boolean);
  if (!unreadable) return undefined;
  return `EKS cannot merge settings that hold ${unreadable}. Name an image by image.id, or set type: self-managed.`;
}

function obstacles(parent: unknown, path: string, eksMerges: boolean): Problem[] {
  if (typeof parent !== 'object' || parent === null) return [];
  return Object.entries(parent).flatMap(([key, value]) => {
    const here = Array.isArray(parent) ? `${path}[${key}]` : keyPath(path, key);
    const message = obstacle(key, value, eksMerges);
    return message ? [problem('InvalidSetting', here, message)] : obstacles(value, here, eksMerges);
  });
}

function kubeletSettings(config: Settings = {}): { settings: Settings; problems: Problem[] } {
  const advice = 'Remove it, or give its Bottlerocket name under userData.bottlerocket.kubernetes.';
  const message = `No Bottlerocket setting is known for this kubelet field. ${advice}`;
  const fields = Object.keys(config);
  return {
    settings: Object.fromEntries([...SETTING_NAMES].map(([field, name]) => [name, config[field]])),
    problems: fields
      .filter((field) => !SETTING_NAMES.has(field))
      .map((field) => problem('FieldNotApplicable', keyPath('kubelet.config', field), message)),
  };
}

function overriddenClusterDetails(input: BootInput): Problem[] {
  const [own, actual] = [mappingAt(input.spec.userData.bottlerocket, 'kubernetes'), joinSettings(input)];
  const message = "This differs from the cluster's own, so nodes may not join. Remove it to have it filled in.";
  return ['cluster-name', 'api-server', 'cluster-certificate']
    .filter((name) => name in own && own[name] !== actual[name])
    .map((name) => warning('ClusterDetailOverridden', keyPath('userData.bottlerocket.kubernetes', name), message));
}

export function bottlerocket(input: BootInput, baseText: string): BootDocument {
  const { spec, bootstrapsItself } = input;
  const base = readToml(baseText);
  const kubelet = kubeletSettings(spec.kubelet.config);
  const problems = [
    ...(base ? [] : [unreadableBase('TOML')]),
    ...kubelet.problems,
    ...overriddenClusterDetails(input),
    ...obstacles(spec.kubelet.config, 'kubelet.config', !bootstrapsItself),
    ...obstacles(spec.userData.bottlerocket, 'userData.bottlerocket', !bootstrapsItself),
  ];
  if (hasErrors(problems)) return { problems };

  const dns = mappingAt(base, 'settings', 'kubernetes')['cluster-dns-ip'] ?? clusterDns(input.cluster);
  const settings = mergeSettings(
    bootstrapsItself ? { kubernetes: { ...joinSettings(input), 'cluster-dns-ip': dns } } : undefined,
    spec.ssh && SSH,
    spec.volumes.instanceStore && INSTANCE_STORE,
    { kubernetes: kubelet.settings },
    spec.userData.bottlerocket,
    { kubernetes: { 'max-pods': input.maxPods } },
  );
  const document = mergeSettings(base, {
    settings: wellTyped(bottlerocketSettings, mergeSettings(mappingAt(base, 'settings'), settings)),
  });
  return { text: Object.keys(document).length > 0 ? stringify(document) : undefined, problems };
}
