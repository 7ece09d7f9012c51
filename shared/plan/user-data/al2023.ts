import { type Problem, warning } from '../../spec/problem.ts';
import { afterBase, baseParts } from './base-template.ts';
import type { BootDocument, BootInput } from './boot-input.ts';
import { callsBootstrapScript, strayBootstrapCalls, templateBootstraps } from './bootstrap-calls.ts';
import { flagsRepeating, kubeletFlags } from './kubelet/arguments.ts';
import { linuxParts } from './linux.ts';
import { mergeSettings, type Settings } from './merge.ts';
import { multipart, NODE_CONFIG, type Part } from './mime.ts';
import { yamlText } from './yaml-text.ts';

const STORAGE_STRATEGIES = { raid0: 'RAID0', raid10: 'RAID10', mount: 'Mount' };

const NO_BOOTSTRAP_SCRIPT =
  'AL2023 has no working bootstrap.sh: remove the call, and use kubelet or userData.nodeConfig.';

const clusterDetails = ({ cluster }: BootInput): Settings => ({
  name: cluster.name,
  apiServerEndpoint: cluster.endpoint,
  certificateAuthority: cluster.certificateAuthority,
  cidr: cluster.serviceCidr,
});

function nodeConfigSpec(input: BootInput): Settings {
  const { spec, bootstrapsItself, maxPods } = input;
  const { nodeConfig } = spec.userData;
  const { instanceStore } = spec.volumes;
  const { config = {} } = spec.kubelet;
  // EKS's own NodeConfig sets these two and may be merged after ours, but a flag outranks any configuration file.
  const outranking = bootstrapsItself ? [] : flagsRepeating(input, { clusterDNS: 'cluster-dns' });
  const flags = [
    ...kubeletFlags(input, bootstrapsItself ? undefined : maxPods),
    ...outranking,
    ...(nodeConfig?.kubelet?.flags ?? []),
  ];
  return mergeSettings({ cluster: bootstrapsItself ? clusterDetails(input) : undefined }, nodeConfig, {
    kubelet: { config: { ...config, maxPods }, flags: flags.length > 0 ? flags : undefined },
    instance: { localStorage: { strategy: instanceStore && STORAGE_STRATEGIES[instanceStore] } },
  });
}

function nodeConfigParts(input: BootInput): Part[] {
  const spec = nodeConfigSpec(input);
  if (Object.keys(spec).length === 0) return [];
  const document = yamlText({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec });
  return [{ type: NODE_CONFIG, body: `---\n${document}` }];
}

function overriddenClusterDetails(input: BootInput): Problem[] {
  const actual = clusterDetails(input);
  return Object.entries(input.spec.userData.nodeConfig?.cluster ?? {})
    .filter(([field, value]) => field in actual && value !== actual[field])
    .map(([field]) =>
      warning(
        'ClusterDetailOverridden',
        `userData.nodeConfig.cluster.${field}`,
        `This differs from the cluster's own ${field}, so nodes may not join. Remove it to have it filled in.`,
      ),
    );
}

function outrankedExpression({ spec, bootstrapsItself }: BootInput): Problem[] {
  if (bootstrapsItself || spec.userData.nodeConfig?.kubelet?.maxPodsExpression === undefined) return [];
  const message = 'EKS gives a stock managed group a pod limit, which outranks the expression. Use kubelet.maxPods.';
  return [warning('FieldHasNoEffect', 'userData.nodeConfig.kubelet.maxPodsExpression', message)];
}

export function al2023(input: BootInput, baseText: string): BootDocument {
  const base = baseParts(baseText);
  const { parts, installSteps } = linuxParts(input, []);
  const baseCalls = base.parts.some(({ body }) => callsBootstrapScript(body));
  return {
    text: multipart(afterBase(base.parts, [...nodeConfigParts(input), ...parts])),
    installSteps,
    problems: [
      ...base.problems,
      ...(baseCalls ? [templateBootstraps(NO_BOOTSTRAP_SCRIPT)] : []),
      ...strayBootstrapCalls(input, callsBootstrapScript, NO_BOOTSTRAP_SCRIPT),
      ...overriddenClusterDetails(input),
      ...outrankedExpression(input),
    ],
  };
}
