import { expect, test } from 'vitest';
import { KUBEADM } from '../boot/support/user-data.ts';
import { openTerminal, request } from '../cli/terminal.ts';
import { type Fields, P5, ready, yardWith } from '../plan/support.ts';
import { createYard, group, type Yard } from '../support/yard.ts';
import { controlCluster } from './support/cluster-control.ts';

const inCluster = (settings: Fields) => ({ Kubernetes: [{ cluster: 'ml', ...settings }] });

const warningsOf = async (yard: Yard, fields: Fields) =>
  (await yard.plan(group(fields))).problems
    .filter(({ code }) => code === 'DevicePluginMissing')
    .map(({ message }) => message);

test.each(['plan', 'apply'])('%s says that the devices will be of no use, and what to add', async (command) => {
  const { write, run } = openTerminal();

  const { exit, text } = await run([command, write('group.yaml', request(P5))]);

  expect(exit).toBe(0);
  expect(text).toContain('no device plugin for vpc.amazonaws.com/efa or nvidia.com/gpu');
  expect(text).toContain('addons: [efa, nvidia]');
});

test("the README's example ends with every GPU and EFA advertised", async () => {
  const { json } = openTerminal();

  await json('apply', 'examples/01-efa.yaml');

  const whole = { 'vpc.amazonaws.com/efa': { advertised: 32 }, 'nvidia.com/gpu': { advertised: 8 } };
  const { groups } = await json('status', 'training');
  expect(groups).toMatchObject([{ state: 'Ready', problems: [], instances: Array(4).fill({ devices: whole }) }]);
});

test.each<[string, Fields, Fields]>([
  ['its add-ons', { ...P5, addons: ['efa', 'nvidia'] }, {}],
  ['its image', { instanceTypes: ['g6.xlarge'], image: { family: 'bottlerocket' } }, {}],
  ['Helm', P5, inCluster({ devicePlugins: ['efa', 'nvidia'] })],
])('nothing is said where the plugins come from %s', async (_, fields, facts) => {
  expect(await warningsOf(await yardWith(facts), fields)).toEqual([]);
});

test('without the right to list DaemonSets, a node that advertises the device shows its plugin', async () => {
  const yard = await yardWith(inCluster({ rbac: ['nodes'], devicePlugins: ['nvidia'] }));
  await ready(yard, { name: 'first', instanceTypes: ['g6.xlarge'] });
  await yard.advance(60);

  expect(await warningsOf(yard, P5)).toEqual([expect.stringMatching(/^No device plugin for \S+efa could be seen/)]);
});

test('a cluster that cannot be reached does not fail the plan', async () => {
  const yard = await yardWith(inCluster({ reachable: false }));

  expect(await warningsOf(yard, P5)).toEqual([expect.stringContaining('could be seen')]);
});

test('the plugins schedule on kubeadm nodes, which no cloud controller labels', async () => {
  const yard = await createYard();
  const image = { family: 'kubeadm', id: 'ami-0123456789abcdef0' };

  const { state } = await yard.apply({
    ...KUBEADM,
    image,
    instanceTypes: ['g6.xlarge'],
    addons: ['nvidia'],
    requireDevices: true,
  });

  expect(state).toBe('Ready');
  expect(controlCluster(yard.aws, 'on-prem').nodes()[0]).toMatchObject({
    labels: { 'node.kubernetes.io/instance-type': 'g6.xlarge' },
    allocatable: { 'nvidia.com/gpu': '1' },
  });
});
