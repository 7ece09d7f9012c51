import { isIP } from 'node:net';
import { parseDocument } from 'yaml';
import type { Taint } from '../state.ts';
import type { Reader } from './bootstrap.ts';
import { BootFailure, readFlags, startKubelet, unitFailed } from './kubelet.ts';
import { partsOf } from './mime.ts';

interface NodeConfig {
  apiVersion?: string;
  kind?: string;
  spec?: {
    cluster?: { name?: string; apiServerEndpoint?: string; certificateAuthority?: string; cidr?: string };
    featureGates?: { InstanceIdNodeName?: boolean };
    kubelet?: { flags?: string[]; config?: { registerWithTaints?: Taint[] } };
  };
}

const fatal = (error: string): BootFailure =>
  new BootFailure(
    `nodeadm[1619]: fatal cli/main.go:36 Command failed {"error": "${error}"}\n` +
      unitFailed('nodeadm-config', 'nodeadm-co….service - EKS Nodeadm Config'),
  );

function readConfig(text: string): NodeConfig {
  const document = parseDocument(text);
  const config: NodeConfig | null = document.errors.length === 0 ? document.toJS() : null;
  if (config?.apiVersion !== 'node.eks.aws/v1alpha1' || config.kind !== 'NodeConfig') {
    throw fatal('failed to decode node config');
  }
  return config;
}

/** nodeadm merges every NodeConfig in order, and EKS puts its own first. It ignores bootstrap.sh. */
export const al2023: Reader = (userData, eks) => {
  const specs = partsOf(userData, eks !== undefined)
    .filter(({ type }) => type === 'application/node.eks.aws' || type === 'text/plain')
    .map(({ text }) => readConfig(text).spec ?? {});
  if (eks) {
    const { clusterName: name, endpoint: apiServerEndpoint, certificateAuthority, serviceCidr: cidr } = eks;
    specs.unshift({ cluster: { name, apiServerEndpoint, certificateAuthority, cidr } });
  }
  if (specs.length === 0) throw fatal('could not find NodeConfig within UserData');

  const { name, apiServerEndpoint, certificateAuthority, cidr } = Object.assign(
    {},
    ...specs.map(({ cluster }) => cluster),
  );
  const required = {
    Name: name,
    'Apiserver endpoint': apiServerEndpoint,
    'Certificate authority': certificateAuthority,
    CIDR: cidr,
  };
  const missing = Object.entries(required).find(([, value]) => !value);
  if (missing) throw fatal(`${missing[0]} is missing in cluster configuration`);
  if (!isIP(`${cidr}`.split('/')[0] ?? '')) throw fatal(`${cidr} is not a valid IP Address`);

  const { labels, taints } = readFlags(specs.flatMap(({ kubelet }) => kubelet?.flags ?? []));
  const configured = specs.findLast(({ kubelet }) => kubelet?.config?.registerWithTaints)?.kubelet?.config
    ?.registerWithTaints;
  const registration = startKubelet({ labels, taints: taints.length > 0 ? taints : (configured ?? []) });
  const isNamedById = Object.assign({}, ...specs.map(({ featureGates }) => featureGates)).InstanceIdNodeName;
  return { clusterName: name, endpoint: apiServerEndpoint, certificateAuthority, isNamedById, ...registration };
};
