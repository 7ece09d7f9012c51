import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { findings, problemsOf } from './request.ts';

const self = { type: 'self-managed' };
const kubeadm = parse(readFileSync('examples/kubeadm.yaml', 'utf8'));
const root = (volume: object) => ({ volumes: { root: volume } });
const steps = (...list: object[]) => ({ userData: { steps: list } });
const step = (name: string, ...needs: string[]) => ({ type: 'command', name, run: 'true', needs });
const many = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, index) => make(index));
const longKey = `${'a'.repeat(60)}.example.com/key`;

const refused: [object, string][] = [
  [{ instanceTypes: [] }, 'MissingField instanceTypes'],
  [{ instanceRequirements: { vcpus: 2 } }, 'ConflictingFields instanceRequirements'],
  [{ instanceTypes: many(21, (index) => `m${index}.large`) }, 'TooManyInstanceTypes instanceTypes'],
  [{ cluster: { name: 'ml', region: 'us-east-1a' } }, 'InvalidRegion cluster.region'],
  [{ size: { min: 5, desired: 5, max: 2 } }, 'MinAboveMax size.min'],
  [{ size: { desired: 5, max: 2 } }, 'MinAboveMax size.min'],
  [{ size: { min: 1, desired: 5, max: 2 } }, 'DesiredOutOfBounds size.desired'],
  [{ size: { min: 3, desired: 1, max: 4 } }, 'DesiredOutOfBounds size.desired'],
  [{ size: { max: 0 } }, 'InvalidSize size.max'],
  [{ ...self, update: { maxSurge: 0, maxUnavailable: '0%' } }, 'RollCannotStart update.maxSurge'],
  [{ update: { maxUnavailable: 0 } }, 'OutOfRange update.maxUnavailable'],
  [{ update: { maxSurge: '150%' } }, 'InvalidPercentage update.maxSurge'],
  [{ update: { joinTimeout: 0 } }, 'OutOfRange update.joinTimeout'],
  [{ image: { release: '1.35.0-20261204', autoUpgrade: {} } }, 'FieldNotApplicable image.autoUpgrade'],
  [{ autoScalingGroup: { metrics: true } }, 'FieldNotApplicable autoScalingGroup.metrics'],
  [{ autoScalingGroup: { suspendedProcesses: ['Launch'] } }, 'FieldNotApplicable autoScalingGroup.suspendedProcesses'],
  [{ ...self, autoScalingGroup: { maxInstanceLifetime: '1h' } }, 'OutOfRange autoScalingGroup.maxInstanceLifetime'],
  [{ capacity: { spot: { rebalance: false } } }, 'FieldNotApplicable capacity.spot.rebalance'],
  [{ iam: { instanceProfile: 'nodes' } }, 'FieldNotApplicable iam.instanceProfile'],
  [{ iam: { role: 'nodes', presets: ['ebs'] } }, 'FieldNotApplicable iam.presets'],
  [{ nodeRepair: { maxUnhealthy: 0 } }, 'OutOfRange nodeRepair.maxUnhealthy'],
  ...[1, 15, 130].map((waitMinutes): [object, string] => [
    { nodeRepair: { overrides: [{ condition: 'Ready', reason: 'Any', action: 'Replace', waitMinutes }] } },
    'OutOfRange nodeRepair.overrides[0].waitMinutes',
  ]),
  [{ nodeRepair: { maxParallel: 0 } }, 'OutOfRange nodeRepair.maxParallel'],
  [{ metadata: { endpoint: 'disabled' } }, 'MetadataDisabled metadata.endpoint'],

  [{ image: { id: 'ami-1', ssmParameter: '/ami' } }, 'ConflictingFields image.ssmParameter'],
  [{ image: { name: 'golden-*' } }, 'MissingField image.owner'],
  [{ image: { owner: 'self' } }, 'FieldNotApplicable image.owner'],
  [{ image: { id: 'ami-1', release: '1.34.1-20251103' } }, 'FieldNotApplicable image.release'],
  [{ image: { edition: 'fips' } }, 'FieldNotApplicable image.edition'],
  [{ image: { family: 'windows', edition: '24.04' } }, 'InvalidChoice image.edition'],
  [{ launchTemplate: { version: 2 } }, 'MissingField launchTemplate'],
  [{ ssh: { sourceCidrs: ['10.0.0.0/8'] } }, 'MissingField ssh'],
  [{ ssh: { keyName: 'mine', sourceCidrs: ['10.0.0.1'] } }, 'InvalidCidr ssh.sourceCidrs[0]'],
  [{ network: { subnets: ['subnet-1'], subnetTags: { a: 'b' } } }, 'ConflictingFields network.subnetTags'],
  [{ network: { securityGroups: ['default'] } }, 'InvalidId network.securityGroups[0]'],
  [{ placement: { group: 'mine', strategy: 'spread' } }, 'ConflictingFields placement.strategy'],
  [{ placement: { partitions: 3 } }, 'FieldNotApplicable placement.partitions'],

  [{ capacity: { reservation: 'cr-1', spot: true } }, 'ConflictingFields capacity.spot'],
  [{ capacity: { block: true } }, 'MissingField capacity.reservation'],
  [{ capacity: { mode: 'reserved-first' } }, 'FieldNotApplicable capacity.mode'],
  [{ capacity: { resourceGroup: 'gpus', preference: 'open' } }, 'ConflictingFields capacity.preference'],
  [{ capacity: { spot: true, preference: 'open' } }, 'ConflictingFields capacity.preference'],
  [{ capacity: { reservation: 'cr-1', fallback: { zones: ['use1-az1'] } } }, 'ConflictingFields capacity.fallback'],
  [
    { layout: 'per-zone', capacity: { pool: { tags: { a: 'b' }, grow: true } } },
    'FieldNotApplicable capacity.pool.grow',
  ],
  [{ capacity: { pool: { tags: {} } } }, 'MissingField capacity.pool.tags'],
  [{ capacity: { pool: { tags: { a: 'b' }, floor: 2 } } }, 'OutOfRange capacity.pool.floor'],
  [{ ...self, capacity: { spot: { pools: 2 } } }, 'FieldNotApplicable capacity.spot.pools'],
  [{ ...self, capacity: { weights: { 'm6i.large': 1, 'c5.large': 2 } } }, 'InvalidWeight capacity.weights["c5.large"]'],

  [root({ size: 70_000 }), 'InvalidVolume volumes.root.size'],
  [root({ size: '1500Mi' }), 'InvalidSize volumes.root.size'],
  [root({ size: 20, iops: 16_000 }), 'InvalidVolume volumes.root.iops'],
  [root({ throughput: 1000 }), 'InvalidVolume volumes.root.throughput'],
  [root({ type: 'io1' }), 'MissingField volumes.root.iops'],
  [root({ type: 'st1' }), 'InvalidVolume volumes.root.type'],
  [root({ encrypted: false, kmsKey: 'alias/ebs' }), 'FieldNotApplicable volumes.root.kmsKey'],
  [{ volumes: { data: [{ name: 'a' }] } }, 'MissingField volumes.data[0].size'],
  [{ volumes: { data: many(2, () => ({ name: 'a', size: 1 })) } }, 'DuplicateEntry volumes.data[1].name'],
  [
    { volumes: { root: { device: '/dev/xvda' }, data: [{ name: 'a', size: 1, device: '/dev/sda' }] } },
    'DuplicateEntry volumes.data[0].device',
  ],

  [{ labels: { team: '' } }, 'InvalidLabel labels.team'],
  [{ labels: { team: 'a b' } }, 'InvalidLabel labels.team'],
  [{ labels: { [longKey]: 'x' } }, `InvalidLabel labels["${longKey}"]`],
  [{ labels: { 'eks.amazonaws.com/x': 'y' } }, 'ReservedLabel labels["eks.amazonaws.com/x"]'],
  [{ ...self, labels: { 'node-role.kubernetes.io/x': '' } }, 'ReservedLabel labels["node-role.kubernetes.io/x"]'],
  [{ taints: [`${longKey}:NoSchedule`] }, 'InvalidTaint taints[0]'],
  [{ taints: many(51, (index) => `t${index}:NoSchedule`) }, 'TooManyEntries taints'],
  [{ iam: { roleName: 'nodes', path: '/a/' } }, 'ConflictingFields iam.path'],
  [{ tags: { 'AWS:owner': 'me' } }, 'ReservedTag tags["AWS:owner"]'],
  [{ tags: { 'nodeyard:group': 'other' } }, 'ReservedTag tags["nodeyard:group"]'],
  [{ tags: { note: 'x'.repeat(257) } }, 'InvalidTag tags.note'],
  [{ tags: Object.fromEntries(many(51, (index) => [`t${index}`, ''])) }, 'TooManyEntries tags'],

  [{ image: { family: 'bottlerocket' }, userData: { before: ['true'] } }, 'FieldNotApplicable userData.before'],
  [{ userData: { nodeConfig: { kubelet: { flag: [] } } } }, 'UnknownField userData.nodeConfig.kubelet.flag'],
  [{ userData: { files: many(2, () => ({ path: '/a', content: '' })) } }, 'DuplicateEntry userData.files[1].path'],
  [{ kubelet: { flags: ['--node-labels=a=b'] } }, 'InvalidKubeletFlag kubelet.flags[0]'],
  [{ kubelet: { flags: ['--v=$(id)'] } }, 'InvalidKubeletFlag kubelet.flags[0]'],
  [{ kubelet: { flags: ['--v=1', '--v=2'] } }, 'DuplicateEntry kubelet.flags[1]'],
  [{ kubelet: { maxPods: 20, config: { maxPods: 30 } } }, 'ConflictingFields kubelet.config.maxPods'],
  [{ image: { family: 'al2' }, kubelet: { config: { maxPods: 30 } } }, 'FieldNotApplicable kubelet.config.maxPods'],
  [steps(step('a'), step('a')), 'DuplicateStep userData.steps[1].name'],
  [steps(step('a', 'join')), 'UnknownStep userData.steps[0].needs[0]'],
  [steps(step('a', 'a')), 'StepCycle userData.steps[0].needs'],
  [steps({ ...step('a'), path: '/a' }), 'UnknownField userData.steps[0].path'],

  [{ ...kubeadm, type: 'managed' }, 'KubeadmNeedsSelfManaged type'],
  [{ ...kubeadm, image: {} }, 'FieldNotApplicable kubeadm'],
  [{ ...kubeadm, kubeadm: undefined }, 'MissingField kubeadm'],
  [{ ...kubeadm, network: {} }, 'MissingField network'],
  [{ ...kubeadm, ...steps(step('join')) }, 'DuplicateStep userData.steps[0].name'],
  [{ ...kubeadm, ...steps(step('a', 'selinux')) }, 'UnknownStep userData.steps[0].needs[0]'],
  [{ ...kubeadm, kubeadm: { ...kubeadm.kubeadm, version: '1.34' } }, 'InvalidVersion kubeadm.version'],
  [
    { ...kubeadm, kubeadm: { ...kubeadm.kubeadm, certificateAuthority: 'anVuaw==' } },
    'InvalidCertificate kubeadm.certificateAuthority',
  ],
];

test.each(refused.map(([overrides, expected]) => ({ overrides, expected })))('$expected', ({ overrides, expected }) => {
  expect(findings(overrides)).toEqual([expected]);
});

test.each([
  { capacity: { preference: 'open', mode: 'reserved-only' } },
  { labels: { 'node.kubernetes.io/lifecycle': 'spot' } },
  { instanceTypes: [], launchTemplate: { id: 'lt-1' } },
  { cluster: { name: 'ml', region: 'us-gov-west-1' }, zones: ['usgw1-az1', 'us-west-2-lax-1a'] },
  { instanceTypes: ['u-6tb1.metal', 'p6-b300.48xlarge', 'm7i.metal-24xl'] },
  { ...self, size: { max: 0 }, labels: { 'node.kubernetes.io/lifecycle': 'spot', empty: '', [longKey]: 'x' } },
  { tags: { Name: 'Büro München', 'k8s.io/cluster-autoscaler/enabled': 'true' } },
  { volumes: { root: { size: 500, iops: 80_000, throughput: 2000 } } },
  { volumes: { root: { size: 4, iops: 3000 } } },
  { image: { id: 'ami-1' }, userData: { bottlerocket: { motd: 'The image will tell its family.' } } },
])('%j is accepted', (overrides) => {
  expect(findings(overrides)).toEqual([]);
});

test('a cycle is spelled out, without the steps that only wait for it', () => {
  const [problem] = problemsOf(steps(step('report', 'a'), step('a', 'b'), step('b', 'c'), step('c', 'a')));

  expect(problem).toMatchObject({
    path: 'userData.steps[1].needs',
    message: expect.stringContaining(': a needs b needs c needs a.'),
  });
});
