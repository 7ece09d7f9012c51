import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { imported } from './imported.ts';

const shoot = (pool: object, { type = 'aws', region = 'eu-west-1', ...spec }: Record<string, unknown> = {}) =>
  stringify({
    apiVersion: 'core.gardener.cloud/v1beta1',
    kind: 'Shoot',
    metadata: { name: 'garden' },
    spec: { region, ...spec, provider: { type, workers: [{ name: 'cpu', minimum: 3, maximum: 6, ...pool }] } },
  });

test('a pool becomes a self-managed group for each zone, with all its settings', async () => {
  const pool = {
    machine: { type: 'm6i.large' },
    zones: ['eu-west-1a', 'eu-west-1b'],
    maxSurge: '50%',
    annotations: { owner: 'a team' },
    taints: [{ key: 'dedicated', effect: 'NoExecute' }],
    volume: { size: '50Gi', type: 'gp3' },
    dataVolumes: [{ name: 'scratch', size: '100Gi', type: 'gp3' }],
    machineControllerManager: { machineDrainTimeout: '2h0m0s', machineCreationTimeout: '20m' },
    clusterAutoscaler: { scaleDownUtilizationThreshold: 0.5 },
    providerConfig: {
      cpuOptions: { coreCount: 1, threadsPerCore: 1, amdSevSnp: 'disabled' },
      dataVolumes: [{ name: 'scratch', iops: 6000 }],
      nodeTemplate: { capacity: { gpu: 1 } },
    },
  };
  const kubernetes = { kubelet: { maxPods: 64, evictionHard: { memoryAvailable: '200Mi' } } };

  const { exit, request } = await imported('shoot.yaml', shoot(pool, { kubernetes }));

  expect(exit).toBe(0);
  expect(request).toMatchObject({
    cluster: { name: 'garden', region: 'eu-west-1' },
    type: 'self-managed',
    layout: 'per-zone',
    cpuOptions: { cores: 1, threadsPerCore: 1, amdSevSnp: false },
    size: { min: 3, max: 6 },
    update: { maxSurge: '50%', maxUnavailable: 0, drainTimeout: '2h0m0s', joinTimeout: '20m' },
    annotations: { owner: 'a team' },
    volumes: { root: { size: '50Gi' }, data: [{ name: 'scratch', size: '100Gi', iops: 6000 }] },
    kubelet: { maxPods: 64, config: { evictionHard: { 'memory.available': '200Mi' } } },
    autoscaler: { hints: { resources: { 'nvidia.com/gpu': '1' } } },
    tags: { 'k8s.io/cluster-autoscaler/node-template/autoscaling-options/scaledownutilizationthreshold': '0.5' },
  });
});

const azure = (pool: object) =>
  shoot(
    { machine: { type: 'Standard_D4_v3' }, volume: { size: '50Gi', type: 'Standard_LRS' }, ...pool },
    { type: 'azure', region: 'westeurope' },
  );

test('an Azure file without a mapping names all that needs one', async () => {
  const { exit, errors } = await imported('shoot.yaml', azure({ zones: ['1'] }));

  expect(exit).toBe(2);
  expect(errors.map(({ message }) => /--\S+ [^= ]+/.exec(message.split('such as')[1] ?? '')?.[0])).toEqual([
    '--region eu-west-1.',
    '--map Standard_D4_v3',
    '--map 1',
  ]);
});

test('a mapped Azure pool without zones is spread', async () => {
  const flags = ['--region', 'eu-west-1', '--map', 'Standard_D4_v3=m6i.xlarge'];

  expect(await imported('shoot.yaml', azure({}), ...flags)).toMatchObject({
    exit: 0,
    request: { instanceTypes: ['m6i.xlarge'], placement: { strategy: 'spread' }, volumes: { root: { type: 'gp3' } } },
  });
});

test("a Worker's pools are read, and the documents beside it are named but never shown", async () => {
  const worker = {
    apiVersion: 'extensions.gardener.cloud/v1alpha1',
    kind: 'Worker',
    spec: {
      type: 'aws',
      region: 'eu-west-1',
      pools: [
        {
          name: 'cpu',
          machineType: 'm6i.large',
          minimum: 1,
          maximum: 2,
          kubernetesVersion: '1.34.2',
          zones: ['eu-west-1a'],
        },
      ],
    },
  };
  const secret = { apiVersion: 'v1', kind: 'Secret', data: { key: 'secret-marker' } };

  const result = await imported('worker.yaml', `${stringify(worker)}---\n${stringify(secret)}`, '--cluster', 'garden');

  expect(result).toMatchObject({
    exit: 0,
    requests: [{ cluster: { name: 'garden' }, image: { kubernetesVersion: '1.34' } }],
    warnings: [{ code: 'DefaultDiffers' }, { code: 'DefaultDiffers' }, { message: expect.stringContaining('Secret') }],
  });
  expect(JSON.stringify(result)).not.toContain('secret-marker');
});

test('in-place updates are refused with the reason', async () => {
  const { errors } = await imported(
    'shoot.yaml',
    shoot({ machine: { type: 'm6i.large' }, updateStrategy: 'AutoInPlaceUpdate' }),
  );

  expect(errors).toMatchObject([
    { path: 'spec.provider.workers[0].updateStrategy', message: expect.stringContaining('in place') },
  ]);
});
