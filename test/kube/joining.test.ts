import { readFileSync } from 'node:fs';
import { EC2Client, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { createYard, group } from '../support/yard.ts';
import { controlCluster } from './support/cluster-control.ts';

const marked = { labels: { 'example.com/team': 'research' }, taints: ['dedicated=research:NoSchedule'] };
const kubeadm = () => parse(readFileSync(new URL('../../examples/kubeadm.yaml', import.meta.url), 'utf8'));

describe.each(['managed', 'self-managed'])('a %s group', (type) => {
  test.each([
    { family: 'al2023' },
    { family: 'al2023', id: 'ami-0123456789abcdef0' },
    { family: 'bottlerocket' },
    { family: 'ubuntu' },
    { family: 'windows' },
  ])('of %j joins with its labels and taints', async (image) => {
    const yard = await createYard();

    const status = await yard.apply(group({ type, image, ...marked }));

    expect(status).toMatchObject({ state: 'Ready', evidence: 'kubernetes' });
    const node = {
      ready: true,
      labels: marked.labels,
      taints: [{ key: 'dedicated', value: 'research', effect: 'NoSchedule' }],
    };
    expect(controlCluster(yard.aws).nodes()).toMatchObject([node, node]);
  });
});

test('a kubeadm group joins its own control plane, and is drained through the token in its parameter', async () => {
  const yard = await createYard();
  const request = { ...kubeadm(), ...marked };
  const cluster = controlCluster(yard.aws, request.cluster.name, { region: request.cluster.region });

  expect(await yard.apply(request)).toMatchObject({ state: 'Ready', evidence: 'kubernetes' });
  const [node] = cluster.nodes();
  expect(node).toMatchObject({ labels: marked.labels, taints: [{ key: 'dedicated' }] });
  cluster.addPod({ name: 'job', on: node?.name ?? '' });

  await yard.delete(request.name);
  expect(cluster.evicted()).toHaveLength(1);
  expect(cluster.killed()).toEqual([]);
});

test('in a cluster without access entries, nodes join through aws-auth, which is left as it was found', async () => {
  const Clusters = [{ name: 'ml', accessConfig: { authenticationMode: 'CONFIG_MAP' } }];
  const yard = await createYard({ world: { Clusters } });
  const mapRoles = () => controlCluster(yard.aws).object('ConfigMap', 'aws-auth', 'kube-system')?.data?.mapRoles;
  const before = mapRoles();

  expect(await yard.apply(group({ type: 'self-managed' }))).toMatchObject({ state: 'Ready' });
  expect(mapRoles()).toContain('system:nodes');

  await yard.delete('workers');
  expect(mapRoles()).toBe(before);
});

test('the sandbox notices a pod that loses its instance without an eviction, and starts another', async () => {
  const yard = await createYard();
  const cluster = controlCluster(yard.aws);
  await yard.apply(group({ type: 'self-managed' }));
  cluster.set({ workloads: [{ name: 'web', replicas: 2, onePerNode: true }] });
  const [victim] = cluster.nodes();

  await yard.client(EC2Client).send(new TerminateInstancesCommand({ InstanceIds: [victim?.instanceId] }));
  await yard.advance(300);

  expect(cluster.killed()).toMatchObject([{ node: victim?.name }]);
  expect(cluster.pods()).toMatchObject([{ serving: true }, { serving: true }]);
});
