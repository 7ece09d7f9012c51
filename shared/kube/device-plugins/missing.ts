import pMap from 'p-map';
import { cached } from '../../aws/cache.ts';
import type { Aws } from '../../aws/clients.ts';
import { LIFETIMES } from '../../aws/discover/lookup.ts';
import { classify } from '../../aws/errors.ts';
import type { Plan } from '../../plan/types.ts';
import { type ReadyMadeAddon, readyMadeAddons } from '../../spec/addons.ts';
import { mappingAt } from '../../spec/kubelet/pass-through.ts';
import { type Problem, warning } from '../../spec/problem.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import { type Cluster, openCluster } from '../cluster.ts';
import { listNodes } from '../nodes.ts';
import { daemonSetsIn, PLUGINS, typesWithDevices } from './addon.ts';

/** Drivers for Dynamic Resource Allocation hand out the same devices, and the GPU Operator brings its own plugin. */
const ALTERNATIVES: Record<ReadyMadeAddon, RegExp> = {
  efa: /dranet|efa.*dra/,
  nvidia: /nvidia.*dra-driver|dra-driver.*gpu|gpu-operator/,
  neuron: /neuron-dra/,
};

const serves = (addon: ReadyMadeAddon, names: string[]): boolean =>
  names.some((name) => PLUGINS[addon].installedAs.test(name) || ALTERNATIVES[addon].test(name));

/** The devices of the group for which neither its add-ons nor its image bring a plugin. */
function unserved({ host }: Aws, spec: Spec, plan: Plan): ReadyMadeAddon[] {
  const resources = Object.values(plan.expectedDevices).flatMap(Object.keys);
  const manifests = spec.addons
    .flatMap((name) => host.config.addons[name]?.steps ?? [])
    .flatMap((step) => step.manifests);
  const names = JSON.stringify(manifests).split('"');
  const isBuiltIn =
    plan.pins.image?.family === 'bottlerocket' &&
    mappingAt(spec.userData.bottlerocket, 'kubelet-device-plugins', 'nvidia').enabled !== false;
  return readyMadeAddons
    .filter((addon) => resources.includes(PLUGINS[addon].resource))
    .filter((addon) => !spec.addons.includes(addon) && !serves(addon, names) && !(addon === 'nvidia' && isBuiltIn));
}

/** A cluster that will not answer must not fail a plan. */
const unlessUnanswered = <T>(answer: Promise<T>): Promise<T | undefined> =>
  answer.catch((error: unknown) => {
    if (!classify(error)) throw error;
    return undefined;
  });

/** A plugin runs on every node with its device, so a few of those tell. */
const SAMPLE = 20;

/** Listing DaemonSets is an optional right. Without it, a node that advertises the resource shows a plugin. */
async function absentFrom(
  aws: Aws,
  cluster: Cluster,
  addons: ReadyMadeAddon[],
): Promise<{ absent: ReadyMadeAddon[]; isCertain: boolean }> {
  const daemonSets = await daemonSetsIn(cluster).catch((error: unknown) => {
    if (classify(error)?.name !== 'Denied') throw error;
    return undefined;
  });
  if (daemonSets) {
    return { absent: addons.filter((addon) => !daemonSets.some(({ names }) => serves(addon, names))), isCertain: true };
  }
  const absent = await pMap(addons, async (addon) => {
    const types = await cached(aws, `types for ${addon}`, LIFETIMES.fixed, () => typesWithDevices(aws, PLUGINS[addon]));
    const nodes =
      types.length > 0 ? await listNodes(cluster, `node.kubernetes.io/instance-type in (${types})`, SAMPLE) : [];
    return nodes.some(({ allocatable }) => Number(allocatable[PLUGINS[addon].resource]) > 0) ? [] : addon;
  });
  return { absent: absent.flat(), isCertain: false };
}

/** A node is Ready without its device plugins, so nothing else would tell that its devices are of no use. */
export async function missingPlugins(aws: Aws, spec: Spec, plan: Plan | undefined): Promise<Problem[]> {
  const wanted = plan ? unserved(aws, spec, plan) : [];
  if (!plan || wanted.length === 0) return [];
  // The groups of one file mostly ask the same of one cluster.
  const look = () => unlessUnanswered(absentFrom(aws, openCluster(aws, plan.cluster), wanted));
  const { absent = wanted, isCertain } =
    (await cached(aws, `plugins ${wanted} at ${plan.cluster.endpoint}`, 10, look)) ?? {};
  if (absent.length === 0) return [];
  const resources = absent.map((addon) => PLUGINS[addon].resource).join(' or ');
  const finding = isCertain
    ? `The cluster has no device plugin for ${resources}, so no pod can use these devices.`
    : `No device plugin for ${resources} could be seen in the cluster. Without one, no pod can use these devices.`;
  const advice = `Set addons: [${[...spec.addons, ...absent].join(', ')}], or install what is missing yourself.`;
  return [warning('DevicePluginMissing', 'addons', `${finding} ${advice}`)];
}
