import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { config, managed, selfManaged } from './eksctl-files.ts';
import { imported } from './imported.ts';

const SSM = 'AmazonSSMManagedInstanceCore';
const S3 = 'arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess';
const GROUP = 'sg-0aaaaaaaaaaaaaaa1';
const HELPER = 'source /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh';

test.each([
  [{}, { policies: [SSM] }],
  [{ iam: { withAddonPolicies: { ebs: true } } }, { presets: ['ebs'], policies: [SSM] }],
  [{ iam: { attachPolicyARNs: [S3] } }, { policies: [S3] }],
  [{ iam: { instanceRoleARN: 'arn:aws:iam::111122223333:role/n' } }, { role: 'arn:aws:iam::111122223333:role/n' }],
])('Session Manager is attached when eksctl would: %j', async (fields, iam) => {
  expect((await managed(fields)).request?.iam).toEqual(iam);
});

test.each([
  [{ instanceType: 'p5.48xlarge', efaEnabled: true }, ['efa', 'nvidia']],
  [{ instanceTypes: ['m6i.large', 'g6.xlarge'] }, ['nvidia']],
  [{ instanceSelector: { gpus: 1 } }, ['nvidia']],
  [{ instanceType: 'trn1.2xlarge', amiFamily: 'Bottlerocket' }, ['neuron']],
  [{ instanceType: 'g6.xlarge', amiFamily: 'Bottlerocket' }, undefined],
  [{ instanceType: 'g4ad.xlarge' }, undefined],
  [{}, undefined],
])('device plugins are named when eksctl would install them: %j', async (fields, addons) => {
  expect((await managed(fields)).request?.addons).toEqual(addons);
});

const spot = (more: object) => ({ instancesDistribution: { instanceTypes: ['m6i.large'], ...more } });

test.each([
  [selfManaged, { amiFamily: 'AmazonLinux2' }, 'on-demand'],
  [selfManaged, { amiFamily: 'Ubuntu2404', ...spot({ onDemandPercentageAboveBaseCapacity: 0 }) }, 'spot'],
  [managed, { amiFamily: 'Ubuntu2404', spot: true }, 'spot'],
  [managed, { amiFamily: 'AmazonLinux2' }, undefined],
  [selfManaged, {}, undefined],
])('node-lifecycle is a label where eksctl sets it (%#)', async (convert, fields, value) => {
  expect((await convert(fields)).request?.labels).toEqual(value && { 'node-lifecycle': value });
});

/** Shell functions stand in for curl and bootstrap.sh, and the empty PATH leaves no program to reach. */
function argumentsOfCall(request: Record<string, unknown> | undefined, variables: Record<string, string>): string[] {
  const standIns = [
    'curl() { case "$*" in *api/token) echo t;; *"token: t "*life-cycle) echo spot;; *"token: t "*instance-id) echo i-1;; esac; }',
    'bootstrap() { printf "%s\\n" "$@"; }',
  ];
  const script = String(Object(request?.userData).bootstrap).replace('/etc/eks/bootstrap.sh', 'bootstrap');
  const env = { PATH: '/nonexistent', CLUSTER_NAME: 'ml', NODE_LABELS: '', KUBELET_EXTRA_ARGS: '', ...variables };
  return execFileSync('/bin/bash', ['--norc', '-c', [...standIns, script].join('\n')], { env, encoding: 'utf8' })
    .trim()
    .split('\n');
}

test('in a group of Spot and On-Demand nodes, each asks how it was bought', async () => {
  const { request } = await selfManaged({
    amiFamily: 'Ubuntu2404',
    ...spot({ onDemandBaseCapacity: 1, onDemandPercentageAboveBaseCapacity: 0 }),
  });

  const words = argumentsOfCall(request, { KUBELET_EXTRA_ARGS: '--node-labels=tier=batch' });

  expect([words[0], words.at(-1)]).toEqual(['ml', '--node-labels=node-lifecycle=spot --node-labels=tier=batch']);
});

test.each([
  ['', 'node-lifecycle=spot,id=i-1,life=spot'],
  ['tier=web', 'node-lifecycle=spot,tier=web,id=i-1,life=spot'],
])("a script gets the variables of eksctl's helper, with the labels %j", async (NODE_LABELS, expected) => {
  const call = '/etc/eks/bootstrap.sh ml --kubelet-extra-args "$NODE_LABELS,id=$INSTANCE_ID,life=$INSTANCE_LIFECYCLE"';

  const { request } = await selfManaged({ overrideBootstrapCommand: `#!/bin/bash\n${HELPER}\n${call}\n` });

  expect(argumentsOfCall(request, { NODE_LABELS }).at(-1)).toBe(expected);
});

test("a script that needs another of eksctl's files is refused", async () => {
  const { errors } = await selfManaged({ overrideBootstrapCommand: '/var/lib/cloud/scripts/eksctl/bootstrap.al2.sh' });

  expect(errors).toMatchObject([{ code: 'UnsupportedField', message: expect.stringContaining('bootstrap.al2.sh') }]);
});

const inZoneA = { 'us-west-2a': { id: 'subnet-0000000a' } };

test.each([
  [{}, { vpc: { subnets: { private: inZoneA } } }, 'only private subnets'],
  [{ privateNetworking: true }, { vpc: { subnets: { public: inZoneA } } }, 'only public subnets'],
  [{ availabilityZones: ['us-west-2b'] }, { vpc: { subnets: { public: inZoneA } } }, 'no subnet in us-west-2b'],
  [{}, { privateCluster: { enabled: true } }, 'privateNetworking: true'],
])('a group is not put in subnets that the file rules out: %j in %j', async (fields, rest, words) => {
  expect(await managed(fields, rest)).toMatchObject({ exit: 2, errors: [{ message: expect.stringContaining(words) }] });
});

test('without the shared and the local security group, nodes carry the named ones alone', async () => {
  const networkOf = async (securityGroups: object, vpc = {}) =>
    (await config({ vpc, nodeGroups: [{ name: 'ng', securityGroups }] })).request?.network;
  const off = { withShared: false, withLocal: false };

  expect(await networkOf({ ...off, attachIDs: [GROUP] })).toMatchObject({
    clusterSecurityGroup: false,
    securityGroups: [GROUP],
  });
  expect(await networkOf({ withShared: false, attachIDs: [GROUP] })).not.toHaveProperty('clusterSecurityGroup');
  expect(await networkOf({}, { sharedNodeSecurityGroup: GROUP })).toMatchObject({ securityGroups: [GROUP] });
  expect(await selfManaged({ securityGroups: off })).toMatchObject({ exit: 2 });
  expect(await managed({ securityGroups: off })).toMatchObject({ exit: 0 });
});

test('what eksctl does and nodeyard does not is named', async () => {
  const { warnings } = await config({
    iam: { withOIDC: true },
    nodeGroups: [{ name: 'ng', minSize: 1, maxSize: 3, amiFamily: 'WindowsServer2022CoreContainer' }],
  });

  const notes = warnings.map(({ message }) => message).join(' ');
  for (const words of ['AZRebalance', 'alpha.eksctl.io', 'Cluster Autoscaler', "CNI's policy", 'enable-windows-ipam']) {
    expect(notes).toContain(words);
  }
});

test("viya's pools share its private subnets' zones, its base tag and the default pool's metadata options", async () => {
  const { requests } = await imported(
    'viya.tfvars',
    `prefix = "sas"
location = "ap-northeast-1"
tags = { owner = "me" }
subnets = { private = ["10.0.0.0/18", "10.0.64.0/18"] }
default_nodepool_metadata_http_put_response_hop_limit = 2
`,
  );

  expect(requests).toMatchObject(
    Array(5).fill({
      zones: ['ap-northeast-1a', 'ap-northeast-1c'],
      tags: { project_name: 'viya', owner: 'me' },
      metadata: { hopLimit: 2 },
    }),
  );
});

test("a Gardener pool gets its pool label, and Gardener's hop limit unless it has options of its own", async () => {
  const pool = { machine: { type: 'm6i.large' }, minimum: 1, maximum: 1 };
  const workers = [
    { ...pool, name: 'plain' },
    { ...pool, name: 'own', providerConfig: { instanceMetadataOptions: { httpTokens: 'required' } } },
  ];
  const spec = { region: 'eu-west-1', provider: { type: 'aws', workers } };

  const { requests } = await imported('shoot.yaml', stringify({ kind: 'Shoot', metadata: { name: 'garden' }, spec }));

  expect(requests.map(({ labels, metadata }) => [labels, metadata])).toEqual([
    [{ 'worker.gardener.cloud/pool': 'plain' }, { hopLimit: 2 }],
    [{ 'worker.gardener.cloud/pool': 'own' }, { tokens: 'required' }],
  ]);
});
