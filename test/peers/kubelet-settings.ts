import { existsSync } from 'node:fs';
import fc from 'fast-check';

type Values = unknown[];

/** kubelet takes LimitedSwap only on a machine with cgroup v2, whatever the image would have. */
const SWAP = existsSync('/sys/fs/cgroup/cgroup.controllers') ? 'LimitedSwap' : 'NoSwap';

const SWITCH = [true, false, true, 'yes'];
const COUNT = [1, 5, 100, 4096, -1, '7', 2.5];
const PERIOD = ['10s', '90s', '5m', '1h30m', '1.5h', 30, '2d'];
const RESERVED = [
  { cpu: 1 },
  { cpu: '250m', memory: '1Gi' },
  { cpu: 0.5, pid: 1000 },
  { 'ephemeral-storage': '3G' },
  { memory: '1GB' },
  { cpu: '999' },
  { memory: '9Ti' },
  { gpu: '1' },
];
const THRESHOLDS = [
  { 'memory.available': '500Mi' },
  { 'memory.available': '5%', 'nodefs.available': '12.5%' },
  { 'pid.available': 1000 },
  { 'imagefs.available': '0%' },
  { 'memory.available': 0 },
  { 'memory.free': '1Gi' },
  { 'nodefs.available': '120%' },
];
const GATES = [
  'MemoryQoS',
  'CustomCPUCFSQuotaPeriod',
  'NodeLogQuery',
  'NodeSwap',
  'GracefulNodeShutdown',
  'ImageMaximumGCAge',
  'RotateKubeletServerCertificate',
  'KubeletCrashLoopBackOffMax',
  'CPUManager',
  'StartupProbe',
];

/** Fields with right and wrong values as people write them, and each one's flag if it has one. */
const FIELDS: Record<string, [values: Values, flag?: string]> = {
  allowedUnsafeSysctls: [
    [['net.core.somaxconn'], ['kernel.msg*', 'net.*'], ['fs.mqueue.*', 'kernel.sem'], ['vm.swappiness'], ['kernel.*']],
    'allowed-unsafe-sysctls',
  ],
  cgroupsPerQOS: [[true, false], 'cgroups-per-qos'],
  clusterDNS: [[['169.254.20.10'], ['10.0.0.10', 'fd00::a'], '10.0.0.10', ['dns']], 'cluster-dns'],
  clusterDomain: [['corp.local', 'on', '0o7'], 'cluster-domain'],
  containerLogMaxFiles: [[1, 2, 10], 'container-log-max-files'],
  containerLogMaxSize: [['50Mi', 10_000_000, '50MB'], 'container-log-max-size'],
  containerLogMaxWorkers: [COUNT],
  containerLogMonitorInterval: [['1s', ...PERIOD]],
  cpuCFSQuota: [SWITCH, 'cpu-cfs-quota'],
  cpuCFSQuotaPeriod: [['100ms', '10ms', '2s'], 'cpu-cfs-quota-period'],
  cpuManagerPolicy: [['static', 'static', 'none', 'Static'], 'cpu-manager-policy'],
  cpuManagerPolicyOptions: [
    [
      { 'full-pcpus-only': true },
      { 'strict-cpu-reservation': 'true' },
      { 'align-by-socket': 'true' },
      { 'full-pcpus-only': 'true', 'distribute-cpus-across-cores': 'true' },
      { 'full-cpus': 'true' },
    ],
    'cpu-manager-policy-options',
  ],
  crashLoopBackOff: [[{ maxContainerRestartPeriod: '30s' }, { maxContainerRestartPeriod: '1h' }]],
  enableSystemLogHandler: [SWITCH],
  enableSystemLogQuery: [SWITCH],
  enforceNodeAllocatable: [
    [['pods'], ['none'], ['pods', 'kube-reserved'], ['system-reserved-compressible'], ['none', 'pods'], ['pod']],
    'enforce-node-allocatable',
  ],
  eventRecordQPS: [[0, ...COUNT], 'event-qps'],
  evictionHard: [THRESHOLDS, 'eviction-hard'],
  evictionMaxPodGracePeriod: [COUNT, 'eviction-max-pod-grace-period'],
  evictionMinimumReclaim: [THRESHOLDS, 'eviction-minimum-reclaim'],
  evictionSoft: [THRESHOLDS, 'eviction-soft'],
  evictionSoftGracePeriod: [
    [{ 'memory.available': '1m' }, { 'memory.available': '30s', 'nodefs.available': '2m' }, { 'memory.available': 30 }],
    'eviction-soft-grace-period',
  ],
  featureGates: [GATES.flatMap((gate) => [{ [gate]: true }, { [gate]: false }]), 'feature-gates'],
  hairpinMode: [['none', 'promiscuous-bridge', 'veth'], 'hairpin-mode'],
  imageGCHighThresholdPercent: [[70, 85, 100, 101], 'image-gc-high-threshold'],
  imageGCLowThresholdPercent: [[0, 50, 85], 'image-gc-low-threshold'],
  imageMaximumGCAge: [PERIOD],
  imageMinimumGCAge: [PERIOD, 'minimum-image-ttl-duration'],
  kubeAPIBurst: [COUNT, 'kube-api-burst'],
  kubeReserved: [RESERVED, 'kube-reserved'],
  kubeReservedCgroup: [['/kube'], 'kube-reserved-cgroup'],
  kubeReseved: [[{ cpu: '1' }], 'kube-reseved'],
  maxParallelImagePulls: [COUNT],
  maxPods: [[17, 110, 250]],
  memoryManagerPolicy: [['None', 'Static', 'static'], 'memory-manager-policy'],
  memorySwap: [[{ swapBehavior: SWAP }, { swapBehavior: 'UnlimitedSwap' }]],
  memoryThrottlingFactor: [[0.8, 1, 1.2]],
  nodeStatusUpdateFrequency: [PERIOD, 'node-status-update-frequency'],
  oomScoreAdj: [[-999, 0, 2000], 'oom-score-adj'],
  podLogsDir: [['/var/log/all-pods', '/var/log/pods/', 'pods']],
  podPidsLimit: [COUNT, 'pod-max-pids'],
  readOnlyPort: [[0, 10_255, 70_000], 'read-only-port'],
  registryPullQPS: [[0, ...COUNT], 'registry-qps'],
  reservedMemory: [['674Mi', '100Mi', '1124Mi', 0].map((memory) => [{ numaNode: 0, limits: { memory } }])],
  reservedSystemCPUs: [[0, '0', '0-1', '1-0', '0-4095'], 'reserved-cpus'],
  seccompDefault: [SWITCH],
  serializeImagePulls: [SWITCH, 'serialize-image-pulls'],
  shutdownGracePeriod: [['0s', '500ms', ...PERIOD]],
  shutdownGracePeriodByPodPriority: [[[{ priority: 0, shutdownGracePeriodSeconds: 60 }]]],
  shutdownGracePeriodCriticalPods: [['0s', ...PERIOD]],
  systemCgroups: [['/system.slice'], 'system-cgroups'],
  systemReserved: [RESERVED, 'system-reserved'],
  tlsCipherSuites: [
    [
      ['TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256', 'TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305'],
      ['ECDHE-RSA-AES128-GCM-SHA256'],
    ],
    'tls-cipher-suites',
  ],
  tlsMinVersion: [['VersionTLS12', 'VersionTLS13', 'TLS1.2'], 'tls-min-version'],
  topologyManagerPolicy: [['best-effort', 'single-numa-node', 'single-numa'], 'topology-manager-policy'],
  topologyManagerPolicyOptions: [
    [{ 'prefer-closest-numa-nodes': true }, { 'max-allowable-numa-nodes': 4 }],
    'topology-manager-policy-options',
  ],
  topologyManagerScope: [['pod', 'node'], 'topology-manager-scope'],
  userNamespaces: [[{ idsPerPod: 131_072 }, { idsPerPod: 70_000 }]],
};

/** Fields that kubelet judges together, so that they meet more often than by chance. */
const RELATED = [
  'cpuManagerPolicy cpuManagerPolicyOptions kubeReserved reservedSystemCPUs',
  'enforceNodeAllocatable cgroupsPerQOS kubeReservedCgroup reservedSystemCPUs',
  'evictionSoft evictionSoftGracePeriod evictionHard',
  'featureGates cpuCFSQuotaPeriod crashLoopBackOff enableSystemLogQuery imageMaximumGCAge shutdownGracePeriod',
  'imageGCHighThresholdPercent imageGCLowThresholdPercent imageMaximumGCAge imageMinimumGCAge',
  'maxParallelImagePulls serializeImagePulls',
  'memoryManagerPolicy reservedMemory kubeReserved maxPods',
  'shutdownGracePeriod shutdownGracePeriodCriticalPods shutdownGracePeriodByPodPriority',
].map((names) => names.split(' '));

export interface Asked {
  field: string;
  value: unknown;
  /** Set where it is given as a flag. */
  flag?: string;
  /** Through `userData.nodeConfig`, where the family has one. */
  inNodeConfig: boolean;
}

function flagText(name: string, value: unknown): string {
  if (typeof value !== 'object' || Array.isArray(value)) return `--${name}=${value}`;
  const sign = /^eviction-(hard|soft)$/.test(name) ? '<' : '=';
  return `--${name}=${Object.entries(value ?? {}).map((pair) => pair.join(sign))}`;
}

function askedFor(field: string): fc.Arbitrary<Asked> {
  const [values = [], name] = FIELDS[field] ?? [];
  return fc.tuple(fc.constantFrom(...values), fc.nat(2), fc.boolean()).map(([value, way, inNodeConfig]) => ({
    field,
    value,
    flag: name && way === 0 ? flagText(name, value) : undefined,
    inNodeConfig,
  }));
}

const someOf = (fields: string[]) =>
  fc.shuffledSubarray(fields, { minLength: 1, maxLength: Math.min(3, fields.length) });

export const kubeletSettings: fc.Arbitrary<Asked[]> = fc
  .oneof(someOf(Object.keys(FIELDS)), fc.constantFrom(...RELATED).chain(someOf))
  .chain((fields) => fc.tuple(...fields.map(askedFor)));
