import type { Power } from '../spec/operator-config/grant.ts';

/** A section that is listed here is covered whole, with any field that it gains later. */
const FIELDS_OF: Record<Exclude<Power, 'force'>, string> = {
  'user-data': 'userData kubelet launchTemplate',
  'custom-image': `image.id image.name image.owner image.ssmParameter volumes.root.snapshot volumes.data.snapshot
    launchTemplate`,
  iam: 'iam adopted autoScalingGroup.serviceLinkedRole metadata.tokens metadata.hopLimit launchTemplate',
  ssh: 'ssh launchTemplate',
  network: `network.subnets network.subnetTags network.securityGroups network.visibility network.publicIp placement.group
    network.clusterSecurityGroup autoScalingGroup.targetGroups autoScalingGroup.loadBalancers launchTemplate`,
  reservations: 'capacity.reservation capacity.resourceGroup capacity.pool.tags placement.tenancy launchTemplate',
  addons: 'addons',
  kubeadm: 'kubeadm',
  'pool-priority': 'capacity.pool.priority capacity.pool.floor capacity.pool.grow',
};

/** These bear on the group's own nodes alone. A section is never listed whole, and `.*` marks a map. */
const OPEN_FIELDS: Record<string, string> = {
  '': `apiVersion kind name type instanceTypes zones layout efa detailedMonitoring ebsOptimized cpuCredits enclave
    labels.* annotations.* tags.* taints nodeRepair requireDevices deletionProtection set`,
  'cluster.': 'name region account',
  'instanceRequirements.': 'vcpus memory gpus neuronDevices architecture allow deny',
  'size.': 'min desired max',
  'efa.': 'layout',
  'network.': 'enaExpress enaExpress.udp deleteInterfaces',
  'network.connectionTracking.': 'tcpEstablishedTimeout udpStreamTimeout udpTimeout',
  'placement.': 'strategy partitions',
  'image.': 'family edition release kubernetesVersion autoUpgrade autoUpgrade.after',
  'volumes.': 'instanceStore',
  'volumes.root.': 'size type iops throughput encrypted kmsKey device',
  'volumes.data.': 'name size type iops throughput encrypted kmsKey device',
  'metadata.': 'endpoint',
  'cpuOptions.': 'cores threadsPerCore amdSevSnp',
  'taints.': 'key value effect',
  'capacity.': `spot weights.* block preference mode waitTimeout pool.preemptible fallback.zones
    fallback.instanceTypes`,
  'capacity.spot.': 'strategy pools maxPrice rebalance',
  'capacity.onDemand.': 'base percentage strategy',
  'autoScalingGroup.': 'suspendedProcesses metrics scaleInProtection maxInstanceLifetime',
  'autoscaler.': 'enabled labelsAsTags hints.labels.* hints.resources.*',
  'nodeRepair.': 'maxUnhealthy maxParallel',
  'nodeRepair.overrides.': 'condition reason waitMinutes action',
  'update.': 'strategy maxSurge maxUnavailable drainTimeout joinTimeout',
  'update.window.': 'days start duration timeZone',
};

const words = (text: string): string[] => text.split(/\s+/);

export const openFields = new Set(
  Object.entries(OPEN_FIELDS).flatMap(([section, names]) => words(names).map((name) => section + name)),
);

export const powersByField = new Map<string, Power[]>();
for (const [power, fields] of Object.entries(FIELDS_OF)) {
  for (const field of words(fields)) powersByField.set(field, [...(powersByField.get(field) ?? []), power as Power]);
}

/** The values with which a field of a power hands out nothing. */
export const IS_MODEST: Record<string, (value: unknown) => boolean> = {
  adopted: (isAdopted) => !isAdopted,
  'metadata.tokens': (tokens) => tokens === 'required',
  'metadata.hopLimit': (hops) => hops === 1,
  'network.visibility': (visibility) => visibility === 'private',
  'network.clusterSecurityGroup': (isAttached) => isAttached === true,
  'network.publicIp': (isPublic) => !isPublic,
  'placement.tenancy': (tenancy) => tenancy !== 'host',
  'capacity.pool.priority': (priority) => Number(priority) <= 0,
  'capacity.pool.floor': (floor) => !floor,
  'capacity.pool.grow': (grows) => !grows,
};
