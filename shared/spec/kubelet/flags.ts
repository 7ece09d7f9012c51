import * as z from 'zod';
import { formsOf, schemaAt } from '../request/checking/schema-walk.ts';
import { each, kubeletConfiguration } from './configuration.ts';
import { duration, oneOf, whole } from './values.ts';

/** The flags that are not their field's name in kebab case. */
const IRREGULAR: Record<string, string> = {
  'anonymous-auth': 'authentication.anonymous.enabled',
  'authentication-token-webhook': 'authentication.webhook.enabled',
  'authentication-token-webhook-cache-ttl': 'authentication.webhook.cacheTTL',
  'authorization-mode': 'authorization.mode',
  'authorization-webhook-cache-authorized-ttl': 'authorization.webhook.cacheAuthorizedTTL',
  'authorization-webhook-cache-unauthorized-ttl': 'authorization.webhook.cacheUnauthorizedTTL',
  'client-ca-file': 'authentication.x509.clientCAFile',
  'contention-profiling': 'enableContentionProfiling',
  'event-qps': 'eventRecordQPS',
  'image-gc-high-threshold': 'imageGCHighThresholdPercent',
  'image-gc-low-threshold': 'imageGCLowThresholdPercent',
  'kube-api-content-type': 'contentType',
  'log-flush-frequency': 'logging.flushFrequency',
  'logging-format': 'logging.format',
  'manifest-url': 'staticPodURL',
  'minimum-image-ttl-duration': 'imageMinimumGCAge',
  'pod-manifest-path': 'staticPodPath',
  'pod-max-pids': 'podPidsLimit',
  'registry-qps': 'registryPullQPS',
  'reserved-cpus': 'reservedSystemCPUs',
  'rotate-server-certificates': 'serverTLSBootstrap',
  v: 'logging.verbosity',
};

/** Flags without a field, whose value is more than text. */
const WITHOUT_FIELD: Record<string, z.ZodType> = {
  ...each('global-housekeeping-interval housekeeping-interval minimum-container-ttl-duration', duration),
  ...each('maximum-dead-containers maximum-dead-containers-per-container application-metrics-count-limit', whole(-1)),
  ...each(
    'enable-load-reader exit-on-lock-contention experimental-allocatable-ignore-eviction register-schedulable',
    z.boolean(),
  ),
  // kubelet keeps it apart from the field, and either turns it on.
  'seccomp-default': z.boolean(),
  'cloud-provider': oneOf('external', ''),
};

const FIELDS = new Map(Object.keys(kubeletConfiguration.shape).map((field) => [field.toLowerCase(), field]));

export interface Flag {
  name: string;
  /** Absent in a bare `--name`. */
  text?: string;
}

export function readFlag(flag: string): Flag {
  const [, name = '', text] = /^-*([^= ]*)(?:[= ](.*))?$/s.exec(flag.replace(/["']/g, '')) ?? [];
  return { name, text };
}

/** `a=1,b=2`, or `a<1,b<2` for a threshold. What lacks the sign gets no value. */
export const pairsIn = (text: string, sign = '='): [string, string | undefined][] =>
  text
    .split(',')
    .filter(Boolean)
    .map((pair) =>
      pair.includes(sign) ? [pair.slice(0, pair.indexOf(sign)), pair.slice(pair.indexOf(sign) + 1)] : [pair, undefined],
    );

function asBoolean(text: string | undefined): unknown {
  if (/^(1|t|T|true|True|TRUE)$/.test(`${text}`)) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(`${text}`) ? false : text;
}

function decode({ name, text }: Flag, schema: z.core.$ZodType): unknown {
  const [form] = formsOf(schema);
  if (form instanceof z.ZodBoolean) return asBoolean(text ?? 'true');
  if (text === undefined) return undefined;
  if (name === 'reserved-memory') {
    const [node, limits = ''] = text.split(':');
    return [{ numaNode: Number(node), limits: Object.fromEntries(pairsIn(limits)) }];
  }
  if (form instanceof z.ZodArray) return text.split(',').filter(Boolean);
  if (form instanceof z.ZodRecord || form instanceof z.ZodObject) {
    const pairs = pairsIn(text, /^eviction-(hard|soft)$/.test(name) ? '<' : '=');
    return Object.fromEntries(
      pairs.map(([key, item = '']) => [key, name === 'feature-gates' ? asBoolean(item) : item]),
    );
  }
  // Go would read a leading zero as octal.
  return form instanceof z.ZodNumber && /^(0|-?[1-9]\d*)$/.test(text) ? Number(text) : text;
}

export interface FlagValue {
  /** The keys of the configuration field that the flag outranks, if it has one. */
  keys?: string[];
  schema: z.core.$ZodType;
  /** As the field would hold it. Undefined where the flag lacks the value that it needs. */
  value: unknown;
}

/** Nothing for a flag that takes any text, or is unknown. */
export function valueOfFlag(flag: Flag): FlagValue | undefined {
  const { name } = flag;
  const field = Object.hasOwn(IRREGULAR, name) ? IRREGULAR[name] : FIELDS.get(name.replaceAll('-', ''));
  const ofFlagAlone = Object.hasOwn(WITHOUT_FIELD, name) ? WITHOUT_FIELD[name] : undefined;
  const keys = ofFlagAlone || name === 'register-with-taints' ? undefined : field?.split('.');
  const schema = keys ? schemaAt(kubeletConfiguration, keys) : ofFlagAlone;
  return schema && { keys, schema, value: decode(flag, schema) };
}
