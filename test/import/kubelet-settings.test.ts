import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { managed, selfManaged } from './eksctl-files.ts';
import { imported } from './imported.ts';

const nodeConfig = (kubelet: object) => ({
  overrideBootstrapCommand: stringify({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec: { kubelet } }),
});

test("taints and a repeated limit in kubeletExtraConfig go to the request's fields", async () => {
  const registerWithTaints = ['a', 'b'].map((key) => ({ key, effect: 'NoSchedule' }));

  const { errors, request } = await selfManaged({
    maxPodsPerNode: 30,
    taints: registerWithTaints.slice(0, 1),
    kubeletExtraConfig: { maxPods: 30, registerWithTaints },
  });

  expect(errors).toEqual([]);
  expect(request?.kubelet).toEqual({ maxPods: 30 });
  expect(request?.taints).toEqual(registerWithTaints);
});

test('so do those among the flags of a NodeConfig', async () => {
  const flags = ['--register-with-taints=a=b:NoSchedule,c:NoExecute', '--max-pods=110', '--node-labels=x=y'];

  const { errors, request } = await managed(nodeConfig({ config: { maxPods: 110 }, flags }));

  expect(errors).toEqual([]);
  expect(request).toMatchObject({ taints: ['a=b:NoSchedule', 'c:NoExecute'], kubelet: { maxPods: 110 } });
  expect(request?.userData).toEqual({ nodeConfig: { kubelet: { flags: ['--node-labels=x=y'] } } });
});

test('two limits that differ are refused', async () => {
  const { errors } = await selfManaged({ maxPodsPerNode: 30, kubeletExtraConfig: { maxPods: 40 } });

  expect(errors.map(({ code }) => code)).toEqual(['ConflictingFields']);
});

test('the limit of a stock managed AL2 group is added to the arguments that EKS passes', async () => {
  const { errors, warnings, request } = await managed({ amiFamily: 'AmazonLinux2', maxPodsPerNode: 110 });

  expect(errors).toEqual([]);
  expect(request?.kubelet).toBeUndefined();
  expect(request?.userData).toEqual({ before: [expect.stringContaining('--max-pods=110')] });
  expect(warnings.map(({ code }) => code)).toContain('Rewritten');
});

test.each(['Shoot', 'pool'])("Gardener's defaults complete the pairs of a %s", async (owner) => {
  const kubelet = {
    imageGCHighThresholdPercent: 70,
    evictionSoft: { memoryAvailable: '200Mi', nodeFSAvailable: '10%' },
    evictionSoftGracePeriod: { nodeFSAvailable: '5m' },
  };
  const at = (place: string) => (place === owner ? { kubernetes: { kubelet } } : {});
  const pool = {
    name: 'a',
    minimum: 1,
    maximum: 2,
    machine: { type: 'm5.large' },
    zones: ['us-east-1a'],
    ...at('pool'),
  };
  const spec = { region: 'us-east-1', provider: { type: 'aws', workers: [pool] }, ...at('Shoot') };
  const shoot = { apiVersion: 'core.gardener.cloud/v1beta1', kind: 'Shoot', metadata: { name: 'ml' }, spec };

  const { request } = await imported('shoot.yaml', stringify(shoot));

  expect(request?.kubelet).toMatchObject({
    config: {
      imageGCLowThresholdPercent: 40,
      evictionSoftGracePeriod: { 'memory.available': '1m30s', 'nodefs.available': '5m' },
    },
  });
});
