import { EC2Client, paginateDescribeInstanceTypes } from '@aws-sdk/client-ec2';
import { cached } from '../../aws/cache.ts';
import type { Aws } from '../../aws/clients.ts';
import { collect } from '../../aws/pages.ts';
import type { Addon, ReadyMadeAddon } from '../../spec/addons.ts';
import type { Cluster } from '../cluster.ts';
import { isOurs } from '../manifests/apply.ts';
import { listObjects, type ObjectMeta } from '../objects.ts';
import type { DevicePlugin } from './daemon-set.ts';
import { efa } from './efa.ts';
import { neuron } from './neuron.ts';
import { nvidia } from './nvidia.ts';

interface DaemonSet {
  metadata: ObjectMeta;
  spec: { template: { spec: { containers: { image?: string }[] } } };
}

export const PLUGINS: Record<ReadyMadeAddon, DevicePlugin> = { efa, nvidia, neuron };

/** Each with the names by which a plugin is known: its own, and those of its images. */
export async function daemonSetsIn(cluster: Cluster): Promise<{ isOurs: boolean; names: string[] }[]> {
  const found = [];
  for await (const { metadata, spec } of listObjects<DaemonSet>(cluster, '/apis/apps/v1/daemonsets')) {
    const images = spec.template.spec.containers.map(({ image }) => image ?? '');
    found.push({ isOurs: isOurs(metadata), names: [metadata.name, ...images] });
  }
  return found;
}

/** Helm and the GPU Operator choose other names and namespaces, and two plugins would fight over one socket. */
const isInstalledByOthers = async (cluster: Cluster, { installedAs }: DevicePlugin): Promise<boolean> =>
  (await daemonSetsIn(cluster)).some(({ isOurs, names }) => !isOurs && names.some((name) => installedAs.test(name)));

/** Upstream manifests list instance types by hand, and so miss each new one. */
export async function typesWithDevices(aws: Aws, { candidates, hasDevices }: DevicePlugin): Promise<string[]> {
  const pages = paginateDescribeInstanceTypes(
    { client: aws.client(EC2Client), pageSize: 100 },
    { Filters: [candidates] },
  );
  const types = await collect(pages, ({ InstanceTypes }) => InstanceTypes?.filter(hasDevices));
  return types.flatMap(({ InstanceType }) => InstanceType ?? []).sort();
}

/** `undefined` where there is nothing to install. */
export async function devicePluginAddon(cluster: Cluster, aws: Aws, name: ReadyMadeAddon): Promise<Addon | undefined> {
  const plugin = PLUGINS[name];
  if (await isInstalledByOthers(cluster, plugin)) return undefined;
  const instanceTypes = await cached(aws, `types for ${name}`, 3600, () => typesWithDevices(aws, plugin));
  if (instanceTypes.length === 0) return undefined;
  // It waits for no rollout: a sick node of another group must not hold this one up.
  const manifests = plugin.manifests(aws.region, instanceTypes);
  return { namespace: 'kube-system', steps: [{ manifests, secrets: [], waitFor: [] }] };
}
