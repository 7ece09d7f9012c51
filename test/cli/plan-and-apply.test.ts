import { existsSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { openTerminal, request } from './terminal.ts';

const EKSCTL = `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: hpc, region: us-east-1 }
managedNodeGroups:
  - name: mpi
    instanceType: c5n.18xlarge
    privateNetworking: true
    efaEnabled: true
nodeGroups:
  - name: system
    desiredCapacity: 1
`;

const actionsOf = (group: { changes: { action: string }[] }) => [...new Set(group.changes.map(({ action }) => action))];

test('a starter request is planned, applied, and then has nothing left to change', async () => {
  const { folder, home, run, json } = openTerminal();
  const file = `${folder}/nodegroup.yaml`;
  await run(['init', file]);

  const planned = await json('plan', file);
  expect(planned).toMatchObject({
    exit: 0,
    target: 'sandbox',
    problems: [],
    groups: [{ name: 'workers', state: 'Pending' }],
  });
  expect(planned.assumptions.join()).toContain('demo');
  expect(existsSync(home)).toBe(false);

  const applied = await json('apply', file);
  expect(applied).toMatchObject({ exit: 0, groups: [{ state: 'Ready', nodes: { ready: 2, desired: 2 } }] });
  expect(applied.groups[0].changes).toContainEqual(
    expect.objectContaining({ kind: 'managed-node-group', action: 'create' }),
  );

  const [again] = (await json('plan', file)).groups;
  expect([again.state, actionsOf(again)]).toEqual(['Ready', ['none']]);
  expect((await run(['init', file])).exit).toBe(2);
});

test('an eksctl file plans like its imported form, and all its groups become Ready', async () => {
  const { write, run, json } = openTerminal();
  const file = write('cluster.yaml', EKSCTL);
  const native = write('native.yaml', (await run(['import', file])).stdout);
  const changesOf = async (path: string) =>
    (await json('plan', path, '--show-user-data')).groups.map((group: { changes: unknown }) => group.changes);

  expect(await changesOf(file)).toEqual(await changesOf(native));
  expect(await json('apply', file)).toMatchObject({
    exit: 0,
    groups: [
      { name: 'mpi', state: 'Ready', nodes: { ready: 2 } },
      { name: 'system', state: 'Ready', nodes: { ready: 1 } },
    ],
  });
});

test("what the planner refuses is shown at the line and field of the user's own file", async () => {
  const { write, json } = openTerminal();
  const file = write('cluster.yaml', EKSCTL.replace('c5n.18xlarge', 'm6i.large'));

  const { exit, groups } = await json('plan', file);

  expect(exit).toBe(2);
  expect(groups[0].problems).toMatchObject([
    { code: 'EfaNotSupported', file, line: 6, path: 'managedNodeGroups[0].instanceType' },
  ]);
});

test('one bad group refuses the whole input, with all of its problems at once', async () => {
  const { write, run, json } = openTerminal();
  const bad = request({ name: 'bad', efa: true, size: { min: 5, max: 2 }, lables: {} });
  const file = write('groups.yaml', `${request()}---\n${bad}`);

  const { exit, groups } = await json('apply', file);
  const { text } = await run(['apply', file]);

  expect(exit).toBe(2);
  expect(groups[1].problems.map(({ path }: { path: string }) => path)).toEqual([
    'instanceTypes[0]',
    expect.stringMatching(/^size/),
    'lables',
  ]);
  expect(text).toMatch(/groups\.yaml:\d+ lables .*labels/);
  expect((await json('status')).groups).toEqual([]);
});

test('a replacement needs consent, from --yes or at the prompt', async () => {
  const { write, run, json } = openTerminal();
  await json('apply', write('group.yaml', request()));
  const file = write('group.yaml', request({ instanceTypes: ['c6i.large'] }));

  expect(await json('apply', file)).toMatchObject({ exit: 2, problems: [{ code: 'ConsentNeeded' }] });
  expect((await run(['apply', file], { tty: true, answer: 'n' })).exit).toBe(2);
  expect((await json('status')).groups).toMatchObject([{ generation: 1 }]);

  expect((await run(['apply', file], { tty: true, answer: 'y' })).exit).toBe(0);
  expect((await json('status', 'workers')).groups[0].instances).toMatchObject([
    { instanceType: 'c6i.large' },
    { instanceType: 'c6i.large' },
  ]);
});

test('a plan reads like a diff, in colour only on a terminal that wants it', async () => {
  const { write, run } = openTerminal();
  await run(['apply', write('group.yaml', request())]);
  const args = ['plan', write('group.yaml', request({ size: { min: 1, desired: 2, max: 9 } }))];

  const piped = (await run(args)).stdout;
  const coloured = (await run(args, { tty: true })).stdout;

  expect(piped).toMatch(/^Target: sandbox.*~ managed-node-group workers.*\n {4}- \S+: 4\n {4}\+ \S+: 9\n/s);
  expect(coloured).not.toBe(piped);
  expect(stripVTControlCharacters(coloured)).toBe(piped);
  expect((await run(args, { tty: true, env: { NO_COLOR: '1' } })).stdout).toBe(piped);
});

test('in CI each step and node gets a plain line, within 80 columns', async () => {
  const { write, run } = openTerminal();

  const { stdout, stderr } = await run([
    'apply',
    write('group.yaml', request({ instanceTypes: ['p5.48xlarge'], efa: true })),
  ]);

  expect(stderr).toMatch(/workers: node i-\w+ Ready/);
  expect(stripVTControlCharacters(stderr)).toBe(stderr);
  expect(`${stdout}${stderr}`.split('\n').filter((line) => line.length > 80)).toEqual([]);
});

test('user data is a digest unless it is asked for', async () => {
  const { write, run } = openTerminal();
  const file = write('group.yaml', request({ userData: { before: ['echo marker-4711'] } }));

  expect((await run(['plan', file, '--details'])).text).not.toContain('marker-4711');
  expect((await run(['plan', file, '--show-user-data'])).text).toContain('marker-4711');
});

test('Ctrl-C says how to go on, and repeating the command finishes the work', async () => {
  const { write, run, json } = openTerminal();
  const file = write('group.yaml', request());

  const interrupted = await run(['apply', file], { interruptAt: /workers: Provisioning/ });

  expect(interrupted).toMatchObject({ exit: 130, text: expect.stringContaining('repeat this command') });
  expect(await json('apply', file)).toMatchObject({ exit: 0, groups: [{ state: 'Ready', generation: 1 }] });
});

test('--no-wait returns before the nodes are there', async () => {
  const { write, json } = openTerminal();
  const file = write('group.yaml', request());

  expect(await json('apply', file, '--no-wait')).toMatchObject({ exit: 0, groups: [{ settled: false }] });
  expect(await json('apply', file)).toMatchObject({ exit: 0, groups: [{ state: 'Ready' }] });
});

test('a new sandbox takes the partition of its first group, and keeps to it', async () => {
  const { write, json } = openTerminal();
  const file = write('gov.yaml', request({ cluster: { name: 'ml', region: 'us-gov-east-1' } }));

  const applied = await json('apply', file);
  const other = await json('plan', write('other.yaml', request()));

  expect(applied).toMatchObject({ exit: 0, groups: [{ state: 'Ready' }] });
  expect(JSON.stringify(applied)).not.toContain('arn:aws:');
  expect(other).toMatchObject({ exit: 2, groups: [{ problems: [{ code: 'RegionInOtherPartition' }] }] });
  expect(await json('delete', 'workers', '--yes')).toMatchObject({ exit: 0 });
});

test('a warning that many groups have is shown once, with its first places', async () => {
  const { write, run, json } = openTerminal();
  const groups = Array.from({ length: 8 }, (_, index) =>
    request({ name: `gpu-${index}`, instanceTypes: ['g5.xlarge'] }),
  );
  const file = write('gpus.yaml', groups.join('\n---\n'));

  const { text } = await run(['plan', file]);

  expect(text.match(/DevicePluginMissing/g)).toHaveLength(1);
  expect(text.match(/gpus\.yaml:\d+/g)).toHaveLength(5);
  expect(text).toContain('and 3 more');
  expect((await json('plan', file)).groups.flatMap(({ problems }) => problems)).toHaveLength(8);
});
