import { expect, test } from 'vitest';
import { controlCluster } from '../kube/support/cluster-control.ts';
import { type Fields, liveAsgs, ready, SELF, yardWith } from '../plan/support.ts';
import { onVersion, planBoot, withTemplate } from './support/planning.ts';

// Each case is a fault that users of other tools have reported, put as a request.

const bottlerocket = (settings: Fields) => ({
  image: { family: 'bottlerocket' },
  userData: { bottlerocket: settings },
});
const shellTemplate = withTemplate('#!/bin/bash\necho hello\n');

test.each<[report: string, request: Fields, words: RegExp, facts?: Fields]>([
  [
    'from eksctl: a dotted key is written as a table',
    bottlerocket({ kubernetes: { 'eviction-hard': { memory: { available: '15%' } } } }),
    /key other than memory\.available/,
  ],
  [
    'from bottlerocket: a host container is misspelt',
    bottlerocket({ 'host-containers': { admiin: { enabled: false } } }),
    /Did you mean admin\?/,
  ],
  [
    'from amazon-eks-ami: a flag of dockershim is still passed',
    { kubelet: { flags: ['--container-runtime=remote'] } },
    /--container-runtime\. It was removed by 1\.27/,
  ],
  [
    'from AKS: an upgrade meets a removed flag',
    { kubelet: { flags: ['--keep-terminated-pod-volumes=false'] } },
    /removed in 1\.31/,
    onVersion('1.31'),
  ],
  [
    'from eks-anywhere: an upgrade meets a removed feature gate',
    { kubelet: { flags: ['--feature-gates=KubeletCredentialProviders=true'] } },
    /does not start with the feature gate KubeletCredentialProviders/,
    onVersion('1.33'),
  ],
  [
    'from kubernetes: the grace period is lowered under that of critical pods',
    { kubelet: { config: { shutdownGracePeriod: '10s' } } },
    /shutdownGracePeriodCriticalPods \(30s\) must fit/,
  ],
  [
    'from terraform-aws-eks: hardening changes a sysctl that kubelet protects',
    bottlerocket({ kernel: { sysctl: { 'kernel.panic': '5' } } }),
    /kernel\.panic to be 10/,
  ],
  [
    'from terraform-aws-eks: a pod limit that EKS outranks',
    { image: { family: 'al2' }, kubelet: { maxPods: 35 } },
    /no effect where EKS makes the bootstrap call/,
    onVersion('1.32'),
  ],
  [
    'from karpenter-provider-aws: a shell script reaches Bottlerocket',
    { image: { family: 'bottlerocket' }, ...shellTemplate.request },
    /not TOML/,
    shellTemplate.facts,
  ],
])('%s, and plan refuses it', async (_, request, words, facts) => {
  const { errors, messages } = await planBoot(request, facts);

  expect(errors).not.toEqual([]);
  expect(messages).toMatch(words);
});

test('from karpenter-provider-aws: the Static memory manager needs no reservation on Bottlerocket', async () => {
  const { errors, text } = await planBoot(bottlerocket({ kubernetes: { 'memory-manager-policy': 'Static' } }));

  expect(errors).toEqual([]);
  expect(text).toContain('memory-manager-policy = "Static"');
});

test('from amazon-eks-ami: nodes that are named by instance id are admitted under that name', async () => {
  const yard = await yardWith();

  await ready(yard, { ...SELF, userData: { nodeConfig: { featureGates: { InstanceIdNodeName: true } } } });

  const entries = Object.values(yard.aws.contextOf().region.clusters.ml?.accessEntries ?? {});
  expect(entries.map(({ type }) => type)).toContain('EC2');
});

test("from bottlerocket: NVIDIA's plugin stays off nodes that have it built in", async () => {
  const yard = await yardWith();
  const cluster = controlCluster(yard.aws);

  await ready(yard, { instanceTypes: ['g6.xlarge'], image: { family: 'bottlerocket' }, addons: ['nvidia'] });

  const label = 'nvidia.com/gpu.deploy.device-plugin';
  expect(cluster.nodes().map(({ labels }) => labels[label])).toEqual(['false', 'false']);
  expect(JSON.stringify(cluster.object('DaemonSet', 'nvidia-device-plugin-daemonset', 'kube-system'))).toContain(
    JSON.stringify({ key: label, operator: 'NotIn', values: ['false'] }),
  );
});

test("from kubeip: an agent's start-up taint does not keep the group from waking", async () => {
  const yard = await yardWith();

  await ready(yard, { ...SELF, taints: ['kubeip.com/not-ready=true:NoSchedule'] });

  const [{ Tags = [] } = {}] = await liveAsgs(yard);
  expect(Tags.filter(({ Key }) => Key?.includes('/taint/'))).toEqual([]);
});
