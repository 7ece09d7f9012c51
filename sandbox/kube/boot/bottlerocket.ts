import { parse, TomlError } from 'smol-toml';
import type { Table } from '../../aws/state/wire.ts';
import type { Reader } from './bootstrap.ts';
import { BootFailure, readTaint, startKubelet, unitFailed } from './kubelet.ts';

interface KubernetesSettings {
  'cluster-name'?: string;
  'api-server'?: string;
  'cluster-certificate'?: string;
  'hostname-override-source'?: string;
  'node-labels'?: Table<unknown>;
  'node-taints'?: Table<string | string[]>;
}

const FAILED = unitFailed('early-boot-config', 'Bottlerocket userdata configuration system');

const rejected = (error: string): BootFailure => new BootFailure(`early-boot-config[1034]: ${error}\n${FAILED}`);

/** EKS's merge reads neither escaped quotes nor quoted keys in a table's header. */
const DEFEATS_MERGE = /\\"|^\s*\[.*["'].*\]\s*$/m;

function readSettings(userData: string): KubernetesSettings {
  try {
    const { settings } = parse(userData) as { settings?: { kubernetes?: KubernetesSettings } };
    if (userData.trim() && !settings) throw rejected("Provider error: TOML data did not contain 'settings' section");
    return settings?.kubernetes ?? {};
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw rejected('Provider error: Error parsing TOML user data');
  }
}

/** In the merge with EKS's share, the user's keys win. */
export const bottlerocket: Reader = (userData, eks) => {
  if (eks && DEFEATS_MERGE.test(userData)) return undefined;
  const settings = readSettings(userData);
  const {
    'cluster-name': clusterName = eks?.clusterName,
    'api-server': endpoint = eks?.endpoint,
    'cluster-certificate': certificateAuthority = eks?.certificateAuthority,
    'node-labels': labels = {},
    'node-taints': taints = {},
  } = settings;
  if (!clusterName || !endpoint || !certificateAuthority) return undefined;
  // A key with dots that is not quoted makes a table, where the API wants text.
  if (Object.values(labels).some((value) => typeof value !== 'string')) {
    throw rejected('Status 400 when PATCHing /settings?tx=bottlerocket-launch');
  }

  const registration = startKubelet({
    labels: { ...labels } as Table<string>,
    taints: Object.entries(taints).flatMap(([key, values]) =>
      [values].flat().map((value) => readTaint(`${key}=${value}`)),
    ),
  });
  const isNamedById = settings['hostname-override-source'] === 'instance-id';
  return { clusterName, endpoint, certificateAuthority, isNamedById, ...registration };
};
