import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { dropForbiddenAddons } from '../../cli/import/target/addons.ts';
import { checkGroups } from '../../cli/input/check.ts';
import { loadInput } from '../../cli/input/load.ts';
import type { Change } from '../../shared/spec/change.ts';
import type { Problem } from '../../shared/spec/problem.ts';
import { openTerminal, request } from '../cli/terminal.ts';
import { createYard } from '../support/yard.ts';

interface Report {
  state?: string;
  problems: Problem[];
  changes: Change[];
}

const eksctl = (rest: object, version = '1.35') =>
  stringify({
    apiVersion: 'eksctl.io/v1alpha5',
    kind: 'ClusterConfig',
    metadata: { name: 'ml', region: 'us-east-1', version },
    ...rest,
  });

const inputOf = ({ changes }: Report, kind: string) => changes.find((change) => change.kind === kind)?.input;
const codesOf = ({ problems }: Report) => problems.map(({ code }) => code);

const AL2 = { managedNodeGroups: [{ name: 'ng', amiFamily: 'AmazonLinux2' }] };
const GPU = { managedNodeGroups: [{ name: 'ng', instanceType: 'g6.xlarge', desiredCapacity: 1 }] };

test("the sandbox assumes the file's version, follows its upgrade, and gives way to a world", async () => {
  const { write, json } = openTerminal();

  const applied = await json('apply', write('old.yaml', eksctl(AL2, '1.31')));
  const upgraded = await json('plan', write('new.yaml', eksctl(AL2, '1.32')));
  const world = write('world.yaml', stringify({ Clusters: [{ name: 'ml', version: '1.35' }] }));
  const stated = await openTerminal().json('plan', write('old.yaml', eksctl(AL2, '1.31')), '--world', world);

  expect(applied).toMatchObject({ exit: 0, groups: [{ state: 'Ready' }] });
  expect(applied.assumptions).toContainEqual(expect.stringContaining('at version 1.31'));
  expect(upgraded.assumptions).toEqual(['The cluster ml has been upgraded to 1.32.']);
  expect(codesOf(stated.groups[0])).toEqual(['ImageFamilyRetired']);
});

test("the sandbox assumes the file's IP family, authentication mode and subnets", async () => {
  const { write, json } = openTerminal();
  const file = eksctl({
    kubernetesNetworkConfig: { ipFamily: 'IPv6' },
    accessConfig: { authenticationMode: 'CONFIG_MAP' },
    vpc: { id: 'vpc-0000000a', subnets: { public: { 'us-east-1d': { id: 'subnet-0000000d' } } } },
    nodeGroups: [{ name: 'ng' }],
  });

  const { groups } = await json('apply', write('cluster.yaml', file));

  expect(groups).toMatchObject([{ state: 'Ready' }]);
  expect(inputOf(groups[0], 'launch-template')).toMatchObject({
    LaunchTemplateData: { NetworkInterfaces: [{ Ipv6AddressCount: 1 }] },
  });
  expect(groups[0].changes.map(({ kind }: Change) => kind)).toContain('aws-auth-mapping');
  expect((await json('status', 'ng')).groups).toMatchObject([{ zones: ['us-east-1d'] }]);
});

test('a mixed Ubuntu group joins through the script that labels it', async () => {
  const { write, json } = openTerminal();
  const instancesDistribution = { instanceTypes: ['m6i.large'], onDemandPercentageAboveBaseCapacity: 50 };
  const nodeGroups = [{ name: 'ng', amiFamily: 'Ubuntu2404', labels: { tier: 'batch' }, instancesDistribution }];

  expect(await json('apply', write('cluster.yaml', eksctl({ nodeGroups })))).toMatchObject({
    groups: [{ state: 'Ready' }],
  });
});

test.each([
  [['nodes', 'addons'], false],
  [['nodes'], true],
])('with the cluster rights %j, the group is Ready, and its device plugin left out: %s', async (rbac, isLeftOut) => {
  const { write, json } = openTerminal();
  const world = write('world.yaml', stringify({ Kubernetes: [{ cluster: 'ml', rbac }] }));

  const { groups } = await json('apply', write('cluster.yaml', eksctl(GPU)), '--world', world);

  expect(groups).toMatchObject([{ state: 'Ready' }]);
  expect(codesOf(groups[0]).includes('DevicePluginsLeftOut')).toBe(isLeftOut);
});

test.each([
  [['iam', 'network'], undefined],
  [['iam', 'network', 'addons'], ['nvidia']],
])('a caller with the powers %j gets the add-ons %j, and the group either way', async (powers, addons) => {
  const principals = ['arn:aws:iam::111122223333:role/team'];
  const yard = await createYard({
    config: { grants: [{ name: 'team', principals, actions: ['*'], accounts: ['*'], powers }], blueprints: [] },
  });
  const api = yard.as('arn:aws:sts::111122223333:assumed-role/team/someone');
  const groups = checkGroups(
    (await loadInput([openTerminal().write('cluster.yaml', eksctl(GPU))])).groups,
    '111122223333',
  );

  await dropForbiddenAddons(api, groups);

  const [preview] = await api.plan(groups.map((group) => group.request));
  expect(groups[0]?.request.addons).toEqual(addons);
  expect(preview?.problems.filter(({ severity }) => severity === 'error')).toEqual([]);
});

test("a zone of the cluster's that lacks the type is passed over, and one of the group's own is refused", async () => {
  const { write, json } = openTerminal();
  const InstanceTypeOfferings = ['a', 'b'].map((zone) => ({ InstanceType: 'm5.large', Location: `us-east-1${zone}` }));
  const availabilityZones = ['us-east-1a', 'us-east-1b', 'us-east-1e'];
  const world = write('world.yaml', stringify({ InstanceTypeOfferings }));
  const apply = (rest: object) => json('apply', write('cluster.yaml', eksctl(rest)), '--world', world);

  const skipping = await apply({ availabilityZones, nodeGroups: [{ name: 'ng' }] });
  const refused = await apply({ nodeGroups: [{ name: 'own', availabilityZones }] });

  expect(codesOf(skipping.groups[0])).toEqual(['ZonesSkipped']);
  expect((await json('status', 'ng')).groups).toMatchObject([{ state: 'Ready', zones: ['us-east-1a', 'us-east-1b'] }]);
  expect(codesOf(refused.groups[0])).toEqual(['InstanceTypeNotOffered']);
});

const VIYA = 'prefix = "sas"\nnode_pools = {}\n';

test("viya's nodes go in its one private subnet, and not in the control plane's", async () => {
  const { write, json } = openTerminal();
  const subnet = (SubnetId: string, zone: string, CidrBlock: string, Tags: object[] = []) => ({
    SubnetId,
    AvailabilityZone: `us-east-1${zone}`,
    CidrBlock,
    Tags,
  });
  const world = {
    Clusters: [{ name: 'sas-eks', resourcesVpcConfig: { subnetIds: ['subnet-0a0', 'subnet-0b0'] } }],
    Subnets: [
      subnet('subnet-0a0', 'a', '192.168.130.0/28'),
      subnet('subnet-0b0', 'b', '192.168.130.16/28'),
      subnet('subnet-0a1', 'a', '192.168.0.0/18', [{ Key: 'kubernetes.io/role/internal-elb', Value: '1' }]),
      subnet('subnet-0b5', 'b', '192.168.128.0/25'),
    ],
  };

  const { groups } = await json('plan', write('viya.tfvars', VIYA), '--world', write('world.yaml', stringify(world)));

  expect(inputOf(groups[0], 'managed-node-group')).toMatchObject({ subnets: ['subnet-0a1'] });
});

test('a viya pool that already runs in other zones is not moved', async () => {
  const { write, json } = openTerminal();
  const cluster = { name: 'sas-eks', region: 'us-east-1' };
  await json('apply', write('group.yaml', request({ name: 'default', cluster, instanceTypes: ['r6in.2xlarge'] })));

  const { groups } = await json('plan', write('viya.tfvars', VIYA));

  expect(codesOf(groups[0])).toContain('ZonesKept');
  expect(groups[0].changes.map(({ action }: Change) => action)).not.toContain('replace');
});
