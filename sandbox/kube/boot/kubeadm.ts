import { parseDocument } from 'yaml';
import type { Table } from '../../aws/state/wire.ts';
import type { Taint } from '../state.ts';
import { BootFailure, type Registration, readFlags, startKubelet } from './kubelet.ts';
import { argumentsOf, BASH } from './words.ts';

interface JoinConfiguration {
  discovery?: { bootstrapToken?: { apiServerEndpoint?: string; caCertHashes?: string[] } };
  nodeRegistration?: { taints?: Taint[]; kubeletExtraArgs?: { name: string; value: string }[] | Table<string> };
}

export interface KubeadmJoin extends Registration {
  endpoint: string;
  hashes: string[];
  tokenParameter: string;
}

export const joinFailed = (reason: string): BootFailure =>
  new BootFailure(`${reason}\nnodeyard: step join failed with status 1`);

function configurationIn(script: string): JoinConfiguration | undefined {
  const heredocs = [...script.matchAll(/<<-?\s*['"]?(\w+)['"]?.*\n([\s\S]*?)\n\s*\1$/gm)];
  const text = heredocs.map((match) => match[2] ?? '').find((body) => /^kind: JoinConfiguration$/m.test(body));
  const document = parseDocument(text?.split(/^---$/m).find((part) => part.includes('JoinConfiguration')) ?? '');
  return document.errors.length === 0 ? (document.toJS() ?? undefined) : undefined;
}

/** `undefined` for a script that does not join with kubeadm. `variables` holds what it reads from the metadata service. */
export function readKubeadm(script: string, variables: Table<string>): KubeadmJoin | undefined {
  if (!/\bkubeadm join\b/.test(script)) return undefined;
  const { discovery, nodeRegistration = {} } = configurationIn(script) ?? {};
  const { apiServerEndpoint, caCertHashes = [] } = discovery?.bootstrapToken ?? {};
  const [tokenParameter] =
    argumentsOf(/=\$\((read_parameter .*)\)/.exec(script)?.[1] ?? '', BASH, /^read_parameter$/) ?? [];
  if (!apiServerEndpoint || !tokenParameter) throw joinFailed('error: discovery: bootstrapToken or file must be set');

  const { kubeletExtraArgs = [], taints = [] } = nodeRegistration;
  const pairs = Array.isArray(kubeletExtraArgs)
    ? kubeletExtraArgs.map(({ name, value }) => [name, value])
    : Object.entries(kubeletExtraArgs);
  const filledIn = (value = '') => value.replace(/\$(\w+)/g, (all, name) => variables[name] ?? all);
  const flags = pairs.map(([name, value]) => `--${name}=${filledIn(value)}`);
  const { labels } = readFlags(flags);
  const lacksCloudProvider = !flags.includes('--cloud-provider=external');
  return {
    endpoint: apiServerEndpoint,
    hashes: caCertHashes,
    tokenParameter,
    ...startKubelet({ labels, taints, lacksCloudProvider }),
  };
}
