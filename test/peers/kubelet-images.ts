import { parse } from 'yaml';
import { scratchRoot } from '../boot/support/scratch-root.ts';
import { nodeConfigsOf, scriptsOf } from '../boot/support/user-data.ts';
import { peer } from './programs.ts';

// What each image does between its user data and kubelet's start, as its source shows. It shares nothing with the product.

export interface KubeletInput {
  file: object;
  /** Merged in by kubelet itself, as a JSON merge patch. */
  dropIn?: object;
  flags: string[];
}

/** The pod limit of the pretended instance type. */
export const DEFAULT_PODS = 29;

const SHIPPED = {
  cgroupRoot: '/',
  hairpinMode: 'hairpin-veth',
  readOnlyPort: 0,
  serializeImagePulls: false,
  serverTLSBootstrap: true,
  featureGates: { RotateKubeletServerCertificate: true },
};

const WORKED_OUT = {
  clusterDNS: ['172.20.0.10'],
  evictionHard: { 'memory.available': '100Mi', 'nodefs.available': '10%', 'nodefs.inodesFree': '5%' },
  kubeReserved: { cpu: '70m', 'ephemeral-storage': '1Gi', memory: '574Mi' },
  kubeReservedCgroup: '/runtime',
  systemReservedCgroup: '/system',
};

export const NODEADM_DEFAULTS = {
  ...SHIPPED,
  ...WORKED_OUT,
  maxPods: DEFAULT_PODS,
  shutdownGracePeriod: '2m30s',
  shutdownGracePeriodCriticalPods: '30s',
};

function al2023(userData: string): KubeletInput {
  const { config, flags = [] } = nodeConfigsOf(userData)[0].spec.kubelet ?? {};
  return { file: NODEADM_DEFAULTS, dropIn: config, flags };
}

/** Our scripts run for real, with the real jq. bootstrap.sh then writes its own values, and systemd starts the unit. */
function al2(userData: string): KubeletInput {
  const path = 'etc/kubernetes/kubelet/kubelet-config.json';
  const node = scratchRoot('rpm', { [path]: JSON.stringify(SHIPPED) }, { jq: peer('jq') });
  for (const script of scriptsOf(userData)) node.run(script);
  const words = node.argumentsOf('bootstrap.sh');
  const option = (name: string) => (words.includes(name) ? words[words.indexOf(name) + 1] : undefined);

  const limit = option('--use-max-pods') === 'false' ? {} : { maxPods: DEFAULT_PODS };
  const clusterDNS = option('--dns-cluster-ip')?.split(',');
  node.write(path, JSON.stringify({ ...JSON.parse(node.read(path)), ...WORKED_OUT, ...limit, clusterDNS }));
  const unit = 'etc/systemd/system/kubelet.service.d/nodeyard-config.conf';
  const script = node.has(unit) && /^ExecStartPre=\/bin\/bash (.+)$/m.exec(node.read(unit))?.[1];
  if (script) node.run(node.read(script));
  return { file: JSON.parse(node.read(path)), flags: option('--kubelet-extra-args')?.split(' ') ?? [] };
}

/** Running the whole script would take a second, so the two documents are read out of it. */
function kubeadm(userData: string): KubeletInput {
  const script = scriptsOf(userData).at(-1) ?? '';
  const patch = /merge\.json 0644 <<'NODEYARD_EOF'\n(.*)/.exec(script)?.[1] ?? '';
  const join = parse(script.split('NODEYARD_JOIN')[1] ?? '', { version: '1.1' });
  const flags = (join.nodeRegistration.kubeletExtraArgs as { name: string; value: string }[]).map(({ name, value }) =>
    `--${name}=${value}`.replace('$node_ip', '10.0.1.7').replace(/\$\w+/g, 'x'),
  );
  return { file: { clusterDNS: ['10.96.0.10'] }, dropIn: JSON.parse(patch), flags };
}

export const IMAGES = { al2023, al2, kubeadm };
