import { readFlag } from '../../spec/kubelet/flags.ts';
import { type Problem, problem, warning } from '../../spec/problem.ts';
import { afterBase, baseParts, runsCommands, withoutNames } from './base-template.ts';
import type { BootDocument, BootInput } from './boot-input.ts';
import {
  bootstrapPart,
  callsBootstrapScript,
  lostSettings,
  secondBootstrap,
  strayBootstrapCalls,
  templateBootstraps,
} from './bootstrap-calls.ts';
import { handedOn } from './handed-on.ts';
import { clusterDns, flagsRepeating, kubeletFlags, labelList, taintList } from './kubelet/arguments.ts';
import { kubeletDropIn, linuxParts, withShebang } from './linux.ts';
import { mergeSettings } from './merge.ts';
import { multipart, NODE_CONFIG, type Part, SHELL_SCRIPT, shellPart } from './mime.ts';
import { bashScript, command, quote, ROOT_VARIABLE, underRoot, WRITING_FILES, writeFile } from './shell.ts';

const OWN_SCRIPT = '/var/lib/nodeyard/bootstrap';
const MERGE_SCRIPT = '/var/lib/nodeyard/kubelet-config';

const SET_BY_BOTH = { containerRuntimeEndpoint: 'container-runtime-endpoint', 'logging.verbosity': 'v' };

/** The fields that an image's bootstrap.sh also gives as flags, which outrank the file. */
const SET_AS_FLAGS: Record<string, Record<string, string>> = {
  al2: SET_BY_BOTH,
  ubuntu: {
    ...SET_BY_BOTH,
    address: 'address',
    'authentication.anonymous.enabled': 'anonymous-auth',
    'authentication.webhook.enabled': 'authentication-token-webhook',
    'authentication.x509.clientCAFile': 'client-ca-file',
    'authorization.mode': 'authorization-mode',
    cgroupDriver: 'cgroup-driver',
    clusterDomain: 'cluster-domain',
    resolvConf: 'resolv-conf',
  },
};

const repeatedFields = (input: BootInput): string[] => flagsRepeating(input, SET_AS_FLAGS[input.family] ?? {});

const extraArguments = (input: BootInput): string =>
  [...kubeletFlags(input, input.maxPods), ...repeatedFields(input)].join(' ');

/** Ubuntu turns this into a flag, so the request's addresses have to go in here. */
function dnsAddresses({ spec, cluster }: BootInput): string {
  const own = spec.kubelet.config?.clusterDNS;
  return Array.isArray(own) && own.length > 0 ? own.join(',') : clusterDns(cluster);
}

/**
 * bootstrap.sh rewrites the reservations, the eviction thresholds and more in kubelet's file, and then starts it.
 * So the request's fields are merged in by kubelet's unit, each time that it starts.
 */
function holdConfig({ spec, family, bootstrapsItself, maxPods }: BootInput): string[] {
  const config = mergeSettings(spec.kubelet.config, { maxPods: bootstrapsItself ? maxPods : undefined });
  if (Object.keys(config).length === 0) return [];
  const merge = bashScript(
    'set -e',
    ROOT_VARIABLE,
    `config=${underRoot('/etc/kubernetes/kubelet/kubelet-config.json')}`,
    `merged=$(jq --argjson overrides ${quote(JSON.stringify(config))} '. * $overrides | del(.. | nulls)' "$config")`,
    `printf '%s\\n' "$merged" >"$config"`,
  );
  return [
    ...WRITING_FILES,
    writeFile({ path: MERGE_SCRIPT, content: merge, mode: '0700' }),
    writeFile(kubeletDropIn(family, 'config', `ExecStartPre=/bin/bash ${MERGE_SCRIPT}`)),
    'systemctl daemon-reload',
    underRoot(MERGE_SCRIPT),
  ];
}

/** What has to be in place before bootstrap.sh runs, whoever calls it. */
function preparation(input: BootInput): string[] {
  const { instanceStore } = input.spec.volumes;
  const lines = [...holdConfig(input), ...(instanceStore ? [command('/bin/setup-local-disks', instanceStore)] : [])];
  return lines.length > 0 ? [bashScript(...lines)] : [];
}

function generatedCall(input: BootInput): string {
  const { cluster, family } = input;
  const namesServiceRange = family === 'al2' || cluster.ipFamily === 'ipv6';
  const options = {
    '--b64-cluster-ca': cluster.certificateAuthority,
    '--apiserver-endpoint': cluster.endpoint,
    '--dns-cluster-ip': dnsAddresses(input),
    '--ip-family': namesServiceRange && cluster.ipFamily,
    [`--service-${cluster.ipFamily}-cidr`]: namesServiceRange && cluster.serviceCidr,
    '--use-max-pods': input.maxPods !== undefined && 'false',
    '--kubelet-extra-args': extraArguments(input),
  };
  const words = Object.entries(options).flatMap(([name, value]) => (value ? [name, value] : []));
  return bashScript(command('/etc/eks/bootstrap.sh', cluster.name, ...words));
}

/** bootstrap.sh takes its defaults from the first six variables. The others are those that eksctl defines. */
function ownCall(input: BootInput, script: string): string {
  const { cluster } = input;
  const variables = {
    B64_CLUSTER_CA: cluster.certificateAuthority,
    APISERVER_ENDPOINT: cluster.endpoint,
    DNS_CLUSTER_IP: dnsAddresses(input),
    IP_FAMILY: cluster.ipFamily,
    [`SERVICE_${cluster.ipFamily.toUpperCase()}_CIDR`]: cluster.serviceCidr ?? '',
    KUBELET_EXTRA_ARGS: extraArguments(input),
    CLUSTER_NAME: cluster.name,
    API_SERVER_URL: cluster.endpoint,
    CLUSTER_DNS: dnsAddresses(input),
    NODE_LABELS: labelList(input),
    NODE_TAINTS: taintList(input),
    MAX_PODS: String(input.maxPods ?? ''),
    CONTAINER_RUNTIME: 'containerd',
  };
  return bashScript(
    ...WRITING_FILES,
    ...Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}`),
    writeFile({ path: OWN_SCRIPT, content: withShebang(script), mode: '0700' }),
    underRoot(OWN_SCRIPT),
  );
}

function settingsLostBy(input: BootInput, script = ''): Problem[] {
  const handed = handedOn(script, extraArguments(input));
  const advice = 'Put "$KUBELET_EXTRA_ARGS", in double quotes, in the value of --kubelet-extra-args.';
  return handed.includes('KUBELET_EXTRA_ARGS') ? [] : lostSettings(input, handed, advice);
}

/** On a stock managed group the call is EKS's, and so are kubelet's flags. */
function outrankedByEks(input: BootInput): Problem[] {
  if (input.bootstrapsItself) return [];
  const advice = 'Name an image by image.id, or set type: self-managed.';
  const limit = `The interfaces have addresses for ${input.maxPods} pods, and EKS sets a higher limit on al2. ${advice}`;
  return [
    ...repeatedFields(input).map((flag) =>
      problem('FieldHasNoEffect', 'kubelet.config', `The image's --${readFlag(flag).name} outranks this. ${advice}`),
    ),
    ...(input.spec.efa && input.maxPods ? [warning('PodLimitTooHigh', 'efa', limit)] : []),
  ];
}

function unreadNodeConfig({ family }: BootInput, base: Part[]): Problem[] {
  const message = `The launch template's user data holds a NodeConfig, which ${family} does not read. Use kubelet, or set image.family: al2023.`;
  return base.some(({ type }) => type.startsWith(NODE_CONFIG))
    ? [warning('FieldHasNoEffect', 'launchTemplate', message)]
    : [];
}

/** Moved out of cloud-init's list, so that it does not run a second time. */
const RUN_COMMANDS_NOW = bashScript(
  ROOT_VARIABLE,
  `commands=${underRoot('/var/lib/cloud/instance/scripts/runcmd')}`,
  `early=${underRoot('/var/lib/cloud/instance/runcmd')}`,
  'if [ -f "$commands" ]; then mv "$commands" "$early" && "$early"; fi',
);

/** EKS's call comes as one more unnamed part, which named parts and a template's `runcmd` would run after. */
const aheadOfEks = (base: Part[], ours: Part[]): Part[] => [
  ...withoutNames(base),
  ...(base.some(runsCommands) ? [shellPart(RUN_COMMANDS_NOW)] : []),
  ...ours,
];

/** AL2 and Ubuntu, which both join through /etc/eks/bootstrap.sh. */
export function bootstrapSh(input: BootInput, baseText: string): BootDocument {
  const base = baseParts(baseText);
  const baseCall = bootstrapPart(base.parts);
  // An adopted group's scripts that follow the call may count on a running kubelet.
  const following = input.spec.adopted && baseCall ? base.parts.slice(base.parts.indexOf(baseCall) + 1) : [];
  const later = following.filter(({ type, bytes }) => type.startsWith(SHELL_SCRIPT) && !bytes);
  const script = input.spec.userData.bootstrap ?? baseCall?.body;
  const call = script === undefined ? generatedCall(input) : ownCall(input, script);
  const { parts, installSteps } = linuxParts(input, [
    ...preparation(input),
    ...(input.bootstrapsItself ? [call, ...later.map(({ body }) => body)] : []),
  ]);
  const others = base.parts.filter((part) => part !== baseCall);
  const callsAgain = others.some(({ body }) => callsBootstrapScript(body));
  return {
    text: multipart(
      (input.bootstrapsItself ? afterBase : aheadOfEks)(
        others.filter((part) => !later.includes(part)),
        parts,
      ),
    ),
    installSteps,
    problems: [
      ...base.problems,
      ...unreadNodeConfig(input, base.parts),
      ...(baseCall ? secondBootstrap(input) : []),
      ...strayBootstrapCalls(input, callsBootstrapScript, 'Move it to userData.bootstrap.'),
      ...(callsAgain ? [templateBootstraps('Keep one call, in a shell script or in userData.bootstrap.')] : []),
      ...settingsLostBy(input, script),
      ...outrankedByEks(input),
    ],
  };
}
