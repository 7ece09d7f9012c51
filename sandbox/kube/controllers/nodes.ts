import { instanceTypeOf } from '../../aws/catalogue/catalogue.ts';
import { digest } from '../../aws/context.ts';
import type { Instance } from '../../aws/state/compute.ts';
import { own, type Table } from '../../aws/state/wire.ts';
import type { Registration } from '../boot/kubelet.ts';
import { roleAllows } from '../causes/role.ts';
import { admitsNode } from '../principals.ts';
import type { Kube, Machine, Node, Pod, Taint } from '../state.ts';
import { find, keyOf, podsOn, remove, save } from '../store.ts';
import { advertised, CNI_IMAGE, devicesOf, runsImage } from './daemons.ts';
import { withFault } from './faults.ts';
import { tolerates } from './placement.ts';
import { advancePods, isDaemon, isFinished } from './pods.ts';

const EFFECTS: Table<string> = {
  NO_SCHEDULE: 'NoSchedule',
  NO_EXECUTE: 'NoExecute',
  PREFER_NO_SCHEDULE: 'PreferNoSchedule',
};
const SILENT = 'Kubelet stopped posting node status.';
const NO_NETWORK =
  'container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady ' +
  'message:Network plugin returns error: cni plugin not initialized';

export const isWindows = (instance: Instance): boolean =>
  /^windows/i.test(instance.PlatformDetails ?? instance.Platform ?? '');

const isRebooting = ({ context }: Kube, { rebootedAt = 0 }: Instance): boolean => context.now < rebootedAt;

/** The node that an instance has registered as. */
export function nodeOf(kube: Kube, instance: Instance): Node | undefined {
  const name = [instance.PrivateDnsName, instance.InstanceId].find(
    (one) => own(kube.state.machines, one)?.instanceId === instance.InstanceId,
  );
  return name === undefined ? undefined : find<Node>(kube, 'Node', { name });
}

export function register(kube: Kube, instance: Instance, registration: Registration): void {
  const { labels, taints, isNamedById, lacksCloudProvider } = registration;
  const { InstanceId, InstanceType, Placement, managed } = instance;
  const name = isNamedById ? InstanceId : instance.PrivateDnsName;
  const ofCloudController = {
    'node.kubernetes.io/instance-type': InstanceType,
    'topology.kubernetes.io/region': kube.context.region.name,
    'topology.kubernetes.io/zone': Placement.AvailabilityZone,
  };
  const metadata = {
    name,
    labels: {
      'kubernetes.io/hostname': name,
      'kubernetes.io/os': isWindows(instance) ? 'windows' : 'linux',
      'kubernetes.io/arch': instance.Architecture === 'arm64' ? 'arm64' : 'amd64',
      ...(!lacksCloudProvider && ofCloudController),
      ...(managed && { 'eks.amazonaws.com/nodegroup': managed.nodegroup }),
      ...labels,
    },
  };
  const spec = { providerID: `aws:///${Placement.AvailabilityZone}/${InstanceId}`, taints };
  save(kube, { apiVersion: 'v1', kind: 'Node', metadata, spec });
  kube.state.machines[name] = {
    instanceId: InstanceId,
    registeredAt: kube.context.now,
    devices: devicesOf(kube, instance),
  };

  const ownerReferences = [{ kind: 'DaemonSet', name: 'kube-proxy', controller: true }];
  save(kube, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: `kube-proxy-${InstanceId.slice(2)}`, namespace: 'kube-system', ownerReferences },
    spec: { nodeName: name },
    status: { phase: 'Running' },
  });
}

/** EKS keeps a managed group's labels and taints on its nodes, and leaves all others alone. */
function followGroup(kube: Kube, node: Node, machine: Machine, { managed }: Instance): void {
  const group = own(kube.eks?.nodegroups ?? {}, managed?.nodegroup);
  if (!group) return;
  const taints = (group.taints ?? []).map(({ key = '', value, effect = '' }) => ({
    key,
    value,
    effect: EFFECTS[effect] ?? effect,
  }));
  const before = machine.fromGroup ?? { labels: {}, taints: [] };
  const isGroups = (taint: Taint) =>
    [...before.taints, ...taints].some(({ key, effect }) => key === taint.key && effect === taint.effect);
  const kept = Object.entries(node.metadata.labels ?? {}).filter(([key]) => !Object.hasOwn(before.labels, key));
  node.metadata.labels = { ...Object.fromEntries(kept), ...group.labels };
  node.spec.taints = [...(node.spec.taints ?? []).filter((taint) => !isGroups(taint)), ...taints];
  const isNew = (taint: Taint) =>
    !before.taints.some(({ key, effect }) => key === taint.key && effect === taint.effect);
  for (const taint of taints.filter((one) => one.effect === 'NoExecute' && isNew(one))) {
    killPods(kube, node.metadata.name, kube.context.now, (pod) => isDaemon(pod) || tolerates(pod.spec, taint));
  }
  machine.fromGroup = { labels: { ...group.labels }, taints };
}

/** What keeps every node of a role from being Ready. Losing its entry or its role cuts off a node that was serving. */
function troubleOf(kube: Kube, instance: Instance): string | undefined {
  const { eks, context, state } = kube;
  const { roleName = '' } = instance;
  if (!eks) return undefined;
  const isAdmitted = admitsNode(
    kube,
    roleName,
    isWindows(instance),
    Object.hasOwn(state.machines, instance.InstanceId),
  );
  if (!own(context.account.roles, roleName) || !isAdmitted) return SILENT;
  const usesNodeRole = (state.settings.cni ?? 'installed') === 'installed' && !isWindows(instance);
  const action =
    eks.kubernetesNetworkConfig.ipFamily === 'ipv6' ? 'ec2:AssignIpv6Addresses' : 'ec2:AssignPrivateIpAddresses';
  return usesNodeRole && !roleAllows(context, roleName, action) ? NO_NETWORK : undefined;
}

function report(
  kube: Kube,
  node: Node,
  machine: Machine,
  instance: Instance,
  trouble: string | undefined,
  hasPlugins: boolean,
): void {
  followGroup(kube, node, machine, instance);
  const lacksNetwork = kube.state.settings.cni === 'absent' && !runsImage(kube, node, CNI_IMAGE);
  const message = trouble ?? (lacksNetwork ? NO_NETWORK : undefined);
  const notReady = message === SILENT ? 'Unknown' : 'False';
  const type = instanceTypeOf(instance.InstanceType);
  const status = {
    conditions: [
      { type: 'Ready', status: message ? notReady : 'True', message: message ?? 'kubelet is posting ready status' },
    ],
    nodeInfo: {
      kubeletVersion: `v${kube.context.region.images[instance.ImageId]?.kubernetesVersion ?? kube.eks?.version ?? ''}`,
      bootID:
        (isRebooting(kube, instance) && node.status?.nodeInfo?.bootID) ||
        `${instance.InstanceId}-${instance.rebootedAt ?? 0}`,
    },
    allocatable: {
      cpu: String(type?.VCpuInfo?.DefaultVCpus),
      memory: `${type?.MemoryInfo?.SizeInMiB}Mi`,
      ...(hasPlugins && advertised(kube, node, machine, instance)),
    },
  };
  node.status = withFault(status, instance.fault);
  save(kube, node);
}

/** Whatever still ran on the node when its instance went down was killed. */
function killPods(kube: Kube, name: string, at: number, isSpared?: (pod: Pod) => boolean): void {
  advancePods(kube, podsOn(kube, name), at);
  for (const pod of podsOn(kube, name)) {
    // A finished pod stays, so that its job does not run it again.
    if (isFinished(pod) || isSpared?.(pod)) continue;
    if (!isDaemon(pod)) kube.state.killed.push({ pod: keyOf(pod.metadata), node: name, at });
    remove(kube, pod);
  }
}

/** Brings every node in line with its instance. A status is worked out again only when what it rests on has changed. */
export function followInstances(kube: Kube, names = Object.keys(kube.state.machines)): void {
  const { context, state, eks } = kube;
  const shared = new Map<string | undefined, { trouble?: string; basis: string }>();
  const digests = new Map<string, string>();
  const sharedBy = (instance: Instance) => {
    const group = own(eks?.nodegroups ?? {}, instance.managed?.nodegroup);
    const trouble = troubleOf(kube, instance);
    const grounds = JSON.stringify([trouble, group?.labels, group?.taints, state.settings.cni, state.daemonSetVersion]);
    const basis = digests.get(grounds) ?? digest(grounds, 8);
    digests.set(grounds, basis);
    return { trouble, basis };
  };

  for (const name of names) {
    const machine = state.machines[name] as Machine;
    const instance = context.region.instances[machine.instanceId];
    const node = find<Node>(kube, 'Node', { name });
    const isRunning = instance?.State.Name === 'running' && !isRebooting(kube, instance);
    if (!isRunning && machine.basis !== 'down') killPods(kube, name, instance?.terminatedAt ?? context.now);
    if (!node || !instance || instance.State.Name === 'terminated') {
      if (node) remove(kube, node);
      delete state.machines[name];
      continue;
    }

    const peers = `${instance.roleName} ${instance.groupName} ${name === instance.InstanceId}`;
    const common = shared.get(peers) ?? sharedBy(instance);
    shared.set(peers, common);
    // Plugins start a little after their node is Ready.
    const hasPlugins = context.now >= machine.registeredAt + (context.cloud.timings.boot / 6) * 1000;
    const basis = isRunning
      ? `${common.basis} ${hasPlugins}${instance.rebootedAt ?? ''}${instance.fault?.kind ?? ''}`
      : 'down';
    if (basis !== machine.basis) report(kube, node, machine, instance, isRunning ? common.trouble : SILENT, hasPlugins);
    machine.basis = basis;
  }
}

/** A reboot ends what runs on the node, and starts a kubelet that had hung. */
export function restart(kube: Kube, instance: Instance): void {
  const machine = nodeOf(kube, instance) && kube.state.machines[instance.PrivateDnsName];
  if (!machine) return;
  killPods(kube, instance.PrivateDnsName, kube.context.now);
  machine.silentSince = undefined;
}
