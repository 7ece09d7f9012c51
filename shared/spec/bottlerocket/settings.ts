import * as z from 'zod';
import { each, kubeletConfiguration, table } from '../kubelet/configuration.ts';
import { duration, INVALID, ipAddress, oneOf, quantity, text, textLike, whole } from '../kubelet/values.ts';
import { schemaAt } from '../request/checking/schema-walk.ts';
import { labels } from '../request/labels.ts';
import { reporting } from '../request/values.ts';
import { SETTING_NAMES } from './kubelet-names.ts';

const named = (schema: z.ZodType) => z.record(z.string(), schema);
const texts = z.array(text);
const anything = named(z.unknown());

const base64 = z
  .string()
  .refine((value) => z.base64().safeParse(value).success, reporting(INVALID, 'is not base64 on one line.'));

const percent = z.union([whole(0, 100), textLike(/^(100|\d{1,2})$/, 'a whole number from 0 to 100')]);
const taintValue = textLike(/^[\w.-]{0,63}:(NoSchedule|PreferNoSchedule|NoExecute)$/, 'of the form value:NoSchedule');
const runMode = oneOf('off', 'once', 'always');

/** What Bottlerocket hands to kubelet has to pass kubelet's checks too. */
const ofKubelet = Object.fromEntries(
  [...SETTING_NAMES].map(([field, name]) => [name, schemaAt(kubeletConfiguration, [field]) as z.ZodType]),
);

const kubernetes = table({
  ...ofKubelet,
  ...each(
    `api-server bootstrap-token cloud-provider cluster-name hostname-override node-ip pod-infra-container-image
    provider-id`,
    text,
  ),
  ...each('cluster-certificate server-certificate server-key', base64),
  ...each(
    'device-ownership-from-security-context fail-cgroup-v1 fail-cgroupv1 standalone-mode static-pods-enabled',
    z.boolean(),
  ),
  ...each('image-gc-high-threshold-percent image-gc-low-threshold-percent', percent),
  'authentication-mode': oneOf('aws', 'tls'),
  'cluster-dns-ip': z.union([ipAddress, z.array(ipAddress)]),
  'cpu-manager-policy-options': texts,
  'credential-providers': named(
    table({ enabled: z.boolean(), 'cache-duration': duration, 'image-patterns': texts, environment: named(text) }),
  ),
  'hostname-override-source': oneOf('private-dns-name', 'instance-id'),
  'ids-per-pod': whole(65_536, 2 ** 32 - 1),
  'log-level': whole(0, 255),
  'memory-manager-reserved-memory': named(
    table({ enabled: z.boolean(), ...each('memory hugepages-1Gi hugepages-2Mi', quantity) }),
  ),
  'memory-swap-behavior': oneOf('NoSwap', 'LimitedSwap'),
  'node-labels': labels,
  'node-taints': named(z.union([z.array(taintValue), taintValue])),
  'static-pods': named(table({ enabled: z.boolean(), manifest: base64 })),
  'topology-manager-policy-options': anything,
});

/** The `settings` of Bottlerocket's aws-k8s variants. An unknown name or a wrong type stops its boot. */
export const bottlerocketSettings = table({
  kubernetes,
  motd: text,
  autoscaling: table({ 'should-wait': z.boolean() }),
  aws: table({ ...each('region profile', text), ...each('config credentials', base64) }),
  boot: table({
    'reboot-to-reconcile': z.boolean(),
    ...each('kernel init kernel-parameters init-parameters', named(texts)),
  }),
  'bootstrap-commands': named(table({ commands: z.array(texts), mode: runMode, essential: z.boolean() })),
  'bootstrap-containers': named(table({ source: text, mode: runMode, 'user-data': base64, essential: z.boolean() })),
  cloudformation: table({ 'should-signal': z.boolean(), ...each('stack-name logical-resource-id', text) }),
  'container-registry': table(each('mirrors credentials creds', z.unknown())),
  'container-runtime': table({
    ...each('max-container-log-line-size max-concurrent-downloads max-concurrent-unpacks', whole(-1)),
    ...each('enable-unprivileged-ports enable-unprivileged-icmp', z.boolean()),
    ...each('snapshotter concurrent-download-chunk-size', z.unknown()),
  }),
  dns: table({ 'name-servers': z.array(ipAddress), 'search-list': texts }),
  'host-containers': named(table({ source: text, 'user-data': base64, ...each('enabled superpowered', z.boolean()) })),
  kernel: table({
    lockdown: oneOf('none', 'integrity', 'confidentiality'),
    modules: named(table(each('allowed autoload', z.boolean()))),
    sysctl: named(text),
    ...each('hugepages drivers', anything),
  }),
  metrics: table({ 'metrics-url': text, 'send-metrics': z.boolean(), 'service-checks': texts }),
  network: table({ ...each('hostname https-proxy', text), 'no-proxy': texts, hosts: z.array(z.unknown()) }),
  ntp: table({ 'time-servers': z.unknown(), options: texts }),
  'oci-defaults': table({ capabilities: named(z.boolean()), 'resource-limits': anything }),
  'oci-hooks': table({ 'log4j-hotpatch-enabled': z.boolean() }),
  pki: named(table({ data: base64, trusted: z.boolean() })),
  updates: table({
    ...each('metadata-base-url targets-base-url version-lock', text),
    seed: whole(0, 2048),
    'ignore-waves': z.boolean(),
  }),
  ...each(
    `container-runtime-plugins image-verifier-plugins kubelet-device-plugins kubelet-dra-drivers measurement
    nvidia-container-runtime`,
    anything,
  ),
});
