import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openTerminal, request } from '../cli/terminal.ts';
import { createYard, group } from '../support/yard.ts';
import { MINUTE } from './ward.ts';

const inAccount = (index) => ({ name: 'ml', region: 'us-east-1', account: `${200_000_000_000 + index}` });

async function estate(config) {
  const yard = await createYard({ config });
  const requests = [0, 0, 0, 1].map((account, index) =>
    group({ name: `group-${index}`, type: 'self-managed', cluster: inAccount(account), size: { min: 1 } }),
  );
  await Promise.all(requests.map((request) => yard.submit(request)));
  await yard.advance(40 * MINUTE);
  const calls = [];
  yard.aws.intercept((call, proceed) => {
    calls.push(call);
    return proceed();
  });
  return { yard, calls, count: (operation) => calls.filter((call) => call.operation === operation).length };
}

test('an idle hour asks each account a few times, however many groups it holds, and a change reads only its own group', async () => {
  const { yard, calls, count } = await estate({ limits: { driftChecksPerHour: 1 } });

  await yard.advance(60 * MINUTE);
  // One group's drift is checked too.
  expect([count('DescribeInstanceStatus'), count('DescribeLifecycleHooks'), count('GetParameter') <= 3]).toEqual([
    2,
    1,
    true,
  ]);
  expect(count('DescribeAutoScalingGroups')).toBeLessThanOrEqual(4);

  calls.length = 0;
  yard.aws.addWorld({ incidents: [{ group: 'group-1', kind: 'accelerator-fault' }] });
  await yard.advance(5 * MINUTE);
  const named = calls.flatMap(({ input }) => input.AutoScalingGroupNames ?? []);
  expect(named).toEqual([expect.stringContaining('group-1')]);
});

test('a round that is spread over hours checks each group once', async () => {
  const { yard, calls } = await estate({ limits: { driftChecksPerHour: 1 } });

  await yard.advance(3 * 60 * MINUTE);

  const checked = calls
    .filter(({ operation }) => operation === 'DescribeLifecycleHooks')
    .map(({ input }) => input.AutoScalingGroupName);
  expect(checked).toEqual(['group-1', 'group-2', 'group-3'].map((name) => expect.stringContaining(name)));
  expect(yard.metrics.filter(({ name }) => name === 'DriftedGroups')).toHaveLength(1);
});

test('the example heals a GPU fault in one command', async () => {
  const { run, json } = openTerminal();

  const { text, exit } = await run(['sandbox', 'advance', '20m', '--world', 'examples/worlds/gpu-fault.yaml']);

  expect([exit, text]).toEqual([0, expect.stringMatching(/Ready +4\/4[^$]*i-\w+ was rebooted/)]);
  expect((await json('status', 'training')).groups).toMatchObject([
    { repairs: [{ action: 'Reboot' }], nodes: { ready: 4 } },
  ]);
});

test('a warning that is sent by hand is acted on before its command ends', async () => {
  const { json, write } = openTerminal();
  const world = write(
    'world.json',
    JSON.stringify({ Kubernetes: [{ cluster: 'ml', workloads: [{ name: 'web', replicas: 2, onePerNode: true }] }] }),
  );
  await json('apply', write('group.yaml', request({ type: 'self-managed' })), '--world', world);
  const [{ instanceId }] = (await json('status', 'workers')).groups[0].instances;
  const warning = readFileSync('events/spot-interruption-warning.json', 'utf8').replaceAll(
    'i-0123456789abcdef0',
    instanceId,
  );

  expect(await json('emit', write('warning.json', warning))).toMatchObject({ exit: 0, rehearsal: { podsEvicted: 1 } });
});
