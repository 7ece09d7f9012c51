import * as z from 'zod';
import { reporting } from '../request/values.ts';
import {
  amountOf,
  cpuSet,
  duration,
  durationThat,
  INVALID,
  ipAddress,
  mapOf,
  oneOf,
  quantity,
  text,
  textLike,
  threshold,
  whole,
} from './values.ts';

/** Names that are not listed pass here. Whoever checks a document decides what an unknown name means. */
export const table = <Shape extends z.ZodRawShape>(shape: Shape) => z.looseObject(shape).partial();

/** The same schema for each of these names. */
export const each = (names: string, schema: z.ZodType): Record<string, z.ZodType> =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, schema]));

const SIGNALS = [
  'memory.available',
  'allocatableMemory.available',
  'pid.available',
  ...['nodefs', 'imagefs', 'containerfs'].flatMap((disk) => [`${disk}.available`, `${disk}.inodesFree`]),
];

const CIPHER_SUITES = `AES_128_GCM_SHA256 AES_256_GCM_SHA384 CHACHA20_POLY1305_SHA256
  ECDHE_(ECDSA|RSA)_WITH_(AES_128_(CBC_SHA|CBC_SHA256|GCM_SHA256)|AES_256_(CBC_SHA|GCM_SHA384)|RC4_128_SHA)
  ECDHE_(ECDSA|RSA)_WITH_CHACHA20_POLY1305(_SHA256)? (ECDHE_)?RSA_WITH_3DES_EDE_CBC_SHA
  RSA_WITH_(AES_128_(CBC_SHA|CBC_SHA256|GCM_SHA256)|AES_256_(CBC_SHA|GCM_SHA384)|RC4_128_SHA)`;

const CPU_MANAGER_OPTIONS = `full-pcpus-only distribute-cpus-across-numa align-by-socket distribute-cpus-across-cores
  strict-cpu-reservation prefer-align-cpus-by-uncorecache`;

const ENFORCEMENTS = ['system-reserved', 'kube-reserved'].flatMap((name) => [name, `${name}-compressible`]);

const INT64 = Number.MAX_SAFE_INTEGER;

const truth = textLike(/^(true|false)$/, 'true or false');
const reserved = mapOf(['cpu', 'memory', 'ephemeral-storage', 'pid'], quantity);
const gracePeriod = durationThat((seconds) => seconds === 0 || seconds >= 1, '0s, or at least 1s');
const logBuffer = table({ splitStream: z.boolean(), infoBufferSize: quantity });

const thresholds = mapOf(
  SIGNALS,
  threshold.refine((value) => value.endsWith('%') || amountOf(value) > 0, reporting(INVALID, 'is zero. Write 0%.')),
);

const reclaims = mapOf(
  SIGNALS,
  threshold.refine((value) => !value.endsWith('%') || amountOf(value, 1) > 0, reporting(INVALID, 'is 0%. Write 0.')),
);

/** The fields of `kubelet.config.k8s.io/v1beta1`, with the values that kubelet starts on. */
export const kubeletConfiguration = table({
  apiVersion: z.literal('kubelet.config.k8s.io/v1beta1'),
  kind: z.literal('KubeletConfiguration'),
  ...each(
    `cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler
    enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery failCgroupV1
    failSwapOn kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains mergeDefaultEvictionSettings
    protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault serializeImagePulls serverTLSBootstrap
    singleProcessOOMKill`,
    z.boolean(),
  ),
  ...each(
    `cgroupRoot clusterDomain containerRuntimeEndpoint contentType imageServiceEndpoint kubeReservedCgroup kubeletCgroups
    memoryReservationPolicy podCIDR providerID resolvConf showHiddenMetricsForVersion staticPodPath staticPodURL
    systemCgroups systemReservedCgroup tlsCertFile tlsPrivateKeyFile volumePluginDir`,
    text,
  ),
  ...each(
    `cpuManagerReconcilePeriod evictionPressureTransitionPeriod fileCheckFrequency httpCheckFrequency imageMaximumGCAge
    imageMinimumGCAge nodeStatusReportFrequency nodeStatusUpdateFrequency runtimeRequestTimeout
    streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod`,
    duration,
  ),
  ...each(
    `eventBurst eventRecordQPS kubeAPIBurst kubeAPIQPS maxOpenFiles maxPods podsPerCore registryBurst registryPullQPS`,
    whole(),
  ),
  ...each('containerLogMaxWorkers maxParallelImagePulls nodeLeaseDurationSeconds', whole(1)),
  ...each('evictionMaxPodGracePeriod nodeStatusMaxImages', whole(-1)),
  ...each('imageGCHighThresholdPercent imageGCLowThresholdPercent', whole(0, 100)),
  ...each('iptablesDropBit iptablesMasqueradeBit', whole(0, 31)),
  ...each('healthzPort readOnlyPort', whole(0, 65_535)),
  port: whole(1, 65_535),
  ...each('address healthzBindAddress', ipAddress),
  ...each('kubeReserved systemReserved', reserved),
  ...each('evictionHard evictionSoft', thresholds),
  ...each('shutdownGracePeriod shutdownGracePeriodCriticalPods', gracePeriod),
  allowedUnsafeSysctls: z.array(
    textLike(
      /^(kernel[./](shm|msg|sem)\w*\*?|(net|fs[./]mqueue)([./][\w-]+)*([./][\w-]+\*?|[./]\*))$/,
      'a namespaced sysctl: kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* or net.*',
    ),
  ),
  authentication: table({
    x509: table({ clientCAFile: text }),
    webhook: table({ enabled: z.boolean(), cacheTTL: duration }),
    anonymous: table({ enabled: z.boolean() }),
  }),
  authorization: table({
    mode: oneOf('Webhook', 'AlwaysAllow'),
    webhook: table(each('cacheAuthorizedTTL cacheUnauthorizedTTL', duration)),
  }),
  cgroupDriver: oneOf('systemd', 'cgroupfs'),
  clusterDNS: z.array(ipAddress),
  configMapAndSecretChangeDetectionStrategy: oneOf('Get', 'Cache', 'Watch'),
  containerLogMaxFiles: whole(2),
  containerLogMaxSize: quantity,
  containerLogMonitorInterval: durationThat((seconds) => seconds >= 3, 'at least 3s'),
  cpuCFSQuotaPeriod: durationThat((seconds) => seconds >= 0.001 && seconds <= 1, 'from 1ms to 1s'),
  cpuManagerPolicy: oneOf('none', 'static'),
  cpuManagerPolicyOptions: table(each(CPU_MANAGER_OPTIONS, truth)),
  crashLoopBackOff: table({
    maxContainerRestartPeriod: durationThat((seconds) => seconds >= 1 && seconds <= 300, 'from 1s to 5m'),
  }),
  enforceNodeAllocatable: z.array(oneOf('pods', 'none', ...ENFORCEMENTS)),
  evictionMinimumReclaim: reclaims,
  evictionSoftGracePeriod: mapOf(SIGNALS, duration),
  featureGates: z.record(z.string(), z.boolean()),
  hairpinMode: oneOf('promiscuous-bridge', 'hairpin-veth', 'none'),
  imagePullCredentialsVerificationPolicy: oneOf(
    ...['NeverVerify', 'NeverVerifyPreloadedImages', 'NeverVerifyAllowlistedImages', 'AlwaysVerify'],
  ),
  logging: table({
    format: oneOf('text', 'json'),
    flushFrequency: z.union([z.int(), duration]),
    verbosity: whole(),
    vmodule: z.array(table({ filePattern: text, verbosity: whole() })),
    options: table({ text: logBuffer, json: logBuffer }),
  }),
  memoryManagerPolicy: oneOf('None', 'Static'),
  memorySwap: table({ swapBehavior: oneOf('', 'NoSwap', 'LimitedSwap') }),
  memoryThrottlingFactor: z
    .number()
    .refine((value) => value > 0 && value <= 1, reporting(INVALID, 'is not in (0, 1].')),
  oomScoreAdj: whole(-1000, 1000),
  podLogsDir: textLike(/^(\/(?!\.\.?(\/|$))[!-.0-~]+)+$/, 'an absolute path in ASCII, without a slash at its end'),
  podPidsLimit: whole(-1, INT64),
  preloadedImagesVerificationAllowlist: z.array(text),
  qosReserved: mapOf(['memory'], textLike(/^(100|\d{1,2})%$/, 'a percentage')),
  registerWithTaints: z.array(table({ key: text, value: text, effect: text })),
  reservedMemory: z.array(
    table({
      numaNode: whole(),
      limits: mapOf(
        ['memory', 'hugepages-1Gi', 'hugepages-2Mi', 'hugepages-32Mi', 'hugepages-64Ki'],
        quantity.refine((value) => amountOf(value) > 0, reporting(INVALID, 'is zero. Remove it.')),
      ),
    }),
  ),
  reservedSystemCPUs: cpuSet,
  shutdownGracePeriodByPodPriority: z.array(table({ priority: z.int32(), shutdownGracePeriodSeconds: whole() })),
  staticPodURLHeader: z.record(z.string(), z.array(text)),
  tlsCipherSuites: z.array(
    textLike(new RegExp(`^TLS_(${CIPHER_SUITES.split(/\s+/).join('|')})$`), "one of Go's cipher suites"),
  ),
  tlsCurvePreferences: z.array(whole()),
  tlsMinVersion: oneOf('', 'VersionTLS10', 'VersionTLS11', 'VersionTLS12', 'VersionTLS13'),
  topologyManagerPolicy: oneOf('none', 'best-effort', 'restricted', 'single-numa-node'),
  topologyManagerPolicyOptions: table({
    'prefer-closest-numa-nodes': truth,
    'max-allowable-numa-nodes': textLike(/^([89]|[1-9]\d+)$/, 'a whole number from 8 on'),
  }),
  topologyManagerScope: oneOf('container', 'pod'),
  tracing: table({ endpoint: text, samplingRatePerMillion: whole(0, 1_000_000) }),
  userNamespaces: table({
    idsPerPod: whole(65_536, 2 ** 32 - 1).refine(
      (ids) => ids % 65_536 === 0,
      reporting(INVALID, 'is not a multiple of 65536.'),
    ),
  }),
});

/** The last minor version whose fields are all listed above. */
export const NEWEST_LISTED_MINOR = 36;

/** The minor version that brought each later field. An older kubelet skips it in silence. */
export const FIELD_SINCE: Record<string, number> = {
  containerRuntimeEndpoint: 27,
  enableSystemLogQuery: 27,
  imageServiceEndpoint: 27,
  maxParallelImagePulls: 27,
  imageMaximumGCAge: 29,
  containerLogMaxWorkers: 30,
  containerLogMonitorInterval: 30,
  podLogsDir: 30,
  failCgroupV1: 31,
  crashLoopBackOff: 32,
  singleProcessOOMKill: 32,
  imagePullCredentialsVerificationPolicy: 33,
  mergeDefaultEvictionSettings: 33,
  preloadedImagesVerificationAllowlist: 33,
  userNamespaces: 33,
  memoryReservationPolicy: 36,
  tlsCurvePreferences: 36,
};
