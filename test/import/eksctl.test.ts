import { expect, test } from 'vitest';
import { openTerminal } from '../cli/terminal.ts';
import { config, HEAD, managed, selfManaged } from './eksctl-files.ts';
import { imported } from './imported.ts';

const KEY = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE me@laptop';
const variable = (name: string) => `\${${name}}`;

test("where the file is silent, eksctl's defaults are written out", async () => {
  expect((await selfManaged({})).request).toEqual({
    apiVersion: 'nodeyard/v1',
    kind: 'NodeGroup',
    iam: { policies: ['AmazonSSMManagedInstanceCore'] },
    name: 'ng',
    cluster: { name: 'ml', region: 'us-west-2' },
    type: 'self-managed',
    instanceTypes: ['m5.large'],
    size: { min: 2, max: 2 },
    network: { visibility: 'public' },
    volumes: { root: { size: 80 } },
    metadata: { hopLimit: 2 },
  });
});

test.each([
  [{ desiredCapacity: 5 }, { min: 5, desired: 5, max: 5 }],
  [
    { minSize: 1, desiredCapacity: 3 },
    { min: 1, desired: 3, max: 3 },
  ],
  [{ maxSize: 9 }, { min: 2, max: 9 }],
  [{ desiredCapacity: 0 }, { min: 0, desired: 0, max: 1 }],
])('sizes %j mean %j', async (fields, size) => {
  expect((await managed(fields)).request?.size).toEqual(size);
});

test('a mixed Spot group keeps its distribution, taint map, kubelet settings and volumes', async () => {
  const { exit, request } = await selfManaged({
    instancesDistribution: {
      instanceTypes: ['c6i.large', 'c5.large'],
      onDemandBaseCapacity: 1,
      onDemandPercentageAboveBaseCapacity: 0,
      spotInstancePools: 3,
      maxPrice: 0.1,
    },
    taints: { dedicated: 'batch:NoSchedule', spot: ':PreferNoSchedule', bare: 'NoExecute' },
    kubeletExtraConfig: { podPidsLimit: 100 },
    clusterDNS: '169.254.20.10',
    additionalVolumes: [{ volumeName: '/dev/xvdf', volumeIOPS: 4000 }],
    asgMetricsCollection: [{ granularity: '1Minute' }],
    instancePrefix: 'team',
    disablePodIMDS: true,
  });

  expect(exit).toBe(0);
  expect(request).toMatchObject({
    instanceTypes: ['c6i.large', 'c5.large'],
    capacity: { onDemand: { base: 1, percentage: 0 }, spot: { strategy: 'lowest-price', pools: 3, maxPrice: 0.1 } },
    taints: ['dedicated=batch:NoSchedule', 'spot:PreferNoSchedule', 'bare:NoExecute'],
    kubelet: { config: { podPidsLimit: 100, clusterDNS: ['169.254.20.10'] } },
    volumes: { data: [{ name: 'xvdf', device: '/dev/xvdf', size: 80, iops: 4000 }] },
    autoScalingGroup: { metrics: true },
    tags: { Name: 'team-ml-ng-Node' },
    metadata: { hopLimit: 1, tokens: 'required' },
  });
});

test('a distribution that names no percentage stays On-Demand', async () => {
  const { request, warnings } = await selfManaged({
    instancesDistribution: { instanceTypes: ['c5.large'], maxPrice: 1 },
  });

  expect(request).not.toHaveProperty('capacity');
  expect(warnings).toContainEqual(expect.objectContaining({ code: 'NoEffect' }));
});

const vpc = {
  subnets: {
    private: { 'us-west-2a': { id: 'subnet-0000000a' }, second: { id: 'subnet-0000000b', az: 'us-west-2b' } },
    public: { 'us-west-2a': { id: 'subnet-0000000c' } },
  },
};

test.each([
  [{}, ['subnet-0000000c']],
  [{ privateNetworking: true }, ['subnet-0000000a', 'subnet-0000000b']],
  [{ privateNetworking: true, availabilityZones: ['us-west-2b'] }, ['subnet-0000000b']],
  [{ privateNetworking: true, subnets: ['second', 'subnet-0000000d'] }, ['subnet-0000000b', 'subnet-0000000d']],
])('%j takes %j of the VPC', async (fields, subnets) => {
  expect((await managed(fields, { vpc })).request?.network).toEqual({ subnets });
});

test('a NodeConfig override is merged, and a bootstrap script keeps its variables', async () => {
  const nodeConfig =
    'apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: { instance: { localStorage: { strategy: RAID0 } } }\n';
  const call = `/etc/eks/bootstrap.sh ml --kubelet-extra-args "--node-labels=${variable('NODE_LABELS')}"\n`;
  const script = `#!/bin/bash\nsource /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh\n${call}`;

  const merged = await managed({ overrideBootstrapCommand: nodeConfig });
  const replaced = await selfManaged({ ami: 'ami-0123456789abcdef0', overrideBootstrapCommand: script });

  expect(merged.request?.userData).toEqual({ nodeConfig: { instance: { localStorage: { strategy: 'RAID0' } } } });
  expect(replaced).toMatchObject({
    exit: 0,
    request: { image: { family: 'al2' }, userData: { bootstrap: expect.stringContaining(call) } },
  });
});

test('a key beside the file is read, and the safer SSH range is noted', async () => {
  const { write, json } = openTerminal();
  write('team.pub', `${KEY}\r\n`);
  const file = write('cluster.yaml', `${HEAD}nodeGroups: [{ name: ng, ssh: { publicKeyPath: team.pub } }]`);

  const { groups, problems } = await json('import', file);

  expect(groups[0].request.ssh).toEqual({ publicKey: KEY });
  expect(problems).toContainEqual(expect.objectContaining({ code: 'SaferDefault', path: 'nodeGroups[0].ssh' }));
});

test('a private key is refused and never printed', async () => {
  const { write, run } = openTerminal();
  write('id', '-----BEGIN OPENSSH PRIVATE KEY-----\nsecret-marker\n');

  const { exit, text } = await run([
    'import',
    write('c.yaml', `${HEAD}nodeGroups: [{ name: ng, ssh: { publicKeyPath: id } }]`),
  ]);

  expect(exit).toBe(2);
  expect(text).not.toContain('secret-marker');
});

test('what cannot be carried over is refused by line, and the rest is still converted', async () => {
  const text = `${HEAD}nodeGroups:\n  - name: ng\n    outpostARN: arn:aws:outposts:x\n    volumeSise: 9\n    minSize: many\n    spot: true\n`;

  const { exit, errors, request } = await imported('cluster.yaml', text);

  expect(exit).toBe(2);
  expect(request).toMatchObject({ name: 'ng' });
  expect(errors).toMatchObject([
    { line: 6, code: 'UnsupportedField', path: 'nodeGroups[0].outpostARN' },
    { line: 7, code: 'UnknownField', message: expect.stringContaining('volumeSize?') },
    { line: 8, code: 'InvalidField', path: 'nodeGroups[0].minSize' },
    { line: 9, code: 'UnknownField', path: 'nodeGroups[0].spot' },
  ]);
});

test('a misspelt list of groups does not pass for a setting of the cluster', async () => {
  const { errors } = await config({ nodeGroups: [{ name: 'a' }], managedNodegroups: [{ name: 'b' }] });

  expect(errors).toMatchObject([{ code: 'UnknownField', message: expect.stringContaining('managedNodeGroups?') }]);
});

test("the cluster's own settings are listed once", async () => {
  const { warnings } = await config({
    iam: { withOIDC: true },
    addons: [],
    nodeGroups: [{ name: 'a' }, { name: 'b' }],
  });

  expect(warnings.filter(({ code }) => code === 'OutsideThisTool')).toMatchObject([
    { message: expect.stringContaining('iam, addons') },
  ]);
});

test('an unexpanded variable is named as such, in a number too', async () => {
  const { exit, errors } = await managed({ instanceType: variable('TYPE'), maxSize: variable('MAX') });

  expect(exit).toBe(2);
  expect(errors).toMatchObject([
    { code: 'UnexpandedVariable', path: 'managedNodeGroups[0].instanceType' },
    { code: 'UnexpandedVariable', path: 'managedNodeGroups[0].maxSize' },
  ]);
});

test.each([
  [
    'capacityReservation.capacityReservationTarget.capacityReservationID',
    { capacityReservation: { capacityReservationTarget: { capacityReservationID: 'cr-xxxxxxxx' } } },
  ],
  ['instanceType', { instanceType: 'm6i.larg' }],
  ['ssh.publicKeyPath', { ssh: { publicKeyPath: 'absent.pub' } }],
])('an unfinished %s imports with a warning', async (path, fields) => {
  const { exit, warnings } = await managed(fields);

  expect(exit).toBe(0);
  expect(warnings).toContainEqual(expect.objectContaining({ path: `managedNodeGroups[0].${path}` }));
});
