import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTerminal, request } from './terminal.ts';

const SET = ['--set', 'prod', '--prune'];
const sized = (desired, more = {}) => request({ size: { min: 0, desired, max: 20 }, ...more });
const namesOf = ({ groups }) => groups.map(({ name }) => name);

test('plan tells changes by its exit status', async () => {
  const { run, write } = openTerminal();
  const file = write('a.yaml', request());

  expect((await run(['plan', file, '--detailed-exitcode'])).exit).toBe(3);
  await run(['apply', file]);
  expect((await run(['plan', file, '--detailed-exitcode'])).exit).toBe(0);
  expect((await run(['plan', write('b.yaml', 'kind: NodeGroup'), '--detailed-exitcode'])).exit).toBe(2);
});

test('a saved plan is carried out without its files, and refuses to take more than it showed', async () => {
  const { run, json, write, folder } = openTerminal();
  const saved = join(folder, 'plan.json');
  await run(['apply', write('a.yaml', sized(3))]);
  await run(['plan', write('a.yaml', sized(2)), '--out', saved]);
  rmSync(join(folder, 'a.yaml'));
  expect(await json('apply', '--plan', saved)).toMatchObject({ exit: 0, groups: [{ nodes: { ready: 2 } }] });

  await run(['plan', write('a.yaml', sized(4)), '--out', saved]);
  await run(['scale', 'workers', '12']);
  expect(await json('apply', '--plan', saved, '--yes')).toMatchObject({
    exit: 2,
    problems: [{ code: 'PlanStale', message: expect.stringContaining('remove 8 nodes') }],
  });
  expect((await json('status')).groups[0].nodes.ready).toBe(12);
});

test('a renamed group is made before the old one is pruned, and only with consent', async () => {
  const { run, json, write } = openTerminal();
  await run(['apply', write('other.yaml', request({ name: 'unrelated' }))]);
  await run(['apply', write('a.yaml', request()), '--set', 'prod']);
  await run(['apply', write('a.yaml', request())]);
  const renamed = write('a.yaml', request({ name: 'general' }));

  expect(await json('apply', renamed, ...SET)).toMatchObject({ exit: 2, problems: [{ code: 'ConsentNeeded' }] });
  const { exit, groups } = await json('apply', renamed, ...SET, '--yes');

  expect([exit, groups.map(({ state }) => state)]).toEqual([0, ['Ready', 'Deleted']]);
  expect(groups[0].updatedAt <= groups[1].steps[0].startedAt).toBe(true);
  expect(namesOf(await json('status'))).toEqual(['general', 'unrelated']);
});

test('nothing is pruned beside a protected group, a failed one, or a folder that was not read', async () => {
  const { run, json, write, folder } = openTerminal();
  write('groups/a.yaml', request({ name: 'a' }));
  write('groups/team/b.yaml', request({ name: 'b' }));
  const groups = join(folder, 'groups');
  expect((await json('plan', groups)).problems).toMatchObject([{ code: 'FolderSkipped' }]);
  await run(['apply', groups, '--recursive', '--set', 'prod']);

  expect(await json('apply', groups, ...SET, '--yes')).toMatchObject({
    exit: 2,
    problems: [{ code: 'FolderSkipped' }],
  });
  const bad = write('c.yaml', request({ name: 'c', type: 'self-managed', image: { id: 'ami-0bad0bad0bad0bad0' } }));
  const world = write('world.yaml', 'badImages: [ami-0bad0bad0bad0bad0]');
  expect(await json('apply', bad, ...SET, '--yes', '--world', world)).toMatchObject({
    exit: 1,
    problems: [{ code: 'NotPruned' }],
  });
  await run(['apply', write('b.yaml', request({ name: 'b', deletionProtection: true }))]);
  expect((await run(['apply', join(groups, 'a.yaml'), ...SET, '--yes'])).text).toContain('DeletionProtected');

  expect(namesOf(await json('status'))).toEqual(['a', 'b', 'c']);
});

test("in a plan for a pull request, users' text stays inside code blocks", async () => {
  const { run, write } = openTerminal();
  await run(['apply', write('a.yaml', request())]);
  const text = '```\n@everyone <img src=x>\n````';

  const { stdout } = await run(['plan', write('a.yaml', request({ annotations: { note: text } })), '--markdown']);

  expect(stdout).toContain('@everyone');
  expect(stdout.replace(/^(`{5})diff\n[\s\S]*\n\1\n/m, '')).toBe('### nodeyard: 1 to update\n\n**Changes**\n\n');
});

test('on a terminal, whatever takes a node shows its plan and asks', async () => {
  const { run, json, write } = openTerminal();
  await run(['apply', write('a.yaml', sized(3))]);
  const [{ instanceId }] = (await json('status', 'workers')).groups[0].instances;
  const roll = write('a.yaml', sized(3, { userData: { before: ['echo two'] } }));

  for (const command of [
    ['scale', 'workers', '2'],
    ['apply', roll],
    ['node', 'replace', instanceId],
    ['node', 'reboot', instanceId],
    ['delete', 'workers'],
  ]) {
    const { exit, text } = await run(command, { tty: true, answer: 'n' });
    expect([exit, /Plan: .*\[y\/N\]/.test(text)]).toEqual([2, true]);
  }
  for (const command of [
    ['scale', 'workers', '2'],
    ['delete', 'workers'],
    ['upgrade', 'workers'],
    ['upgrade', '--all'],
  ]) {
    expect((await run([...command, '--dry-run'])).exit).toBe(0);
  }
  expect((await json('status')).groups).toMatchObject([{ generation: 1, nodes: { ready: 3 } }]);
  expect((await run(['scale', 'workers', '4'], { tty: true, answer: 'n' })).exit).toBe(0);
  expect((await run(['scale', 'workers', '2'])).exit).toBe(0);
});

test('a list fits 80 columns, and 64 healthy nodes take a line', async () => {
  const { run, write } = openTerminal();
  const cluster = { name: 'ml-research-production-0001', region: 'ap-southeast-2' };
  await run([
    'apply',
    write('a.yaml', request({ name: 'gpu-training-h100-reserved-pool-a', cluster, size: { desired: 64 } })),
  ]);

  const list = (await run(['status'])).stdout.split('\n');
  expect(list.find((line) => line.includes('gpu-training'))).toMatch(/Ready +64\/64$/);
  expect(Math.max(...list.map(({ length }) => length))).toBeLessThanOrEqual(80);
  expect((await run(['status', '--wide'])).stdout).toMatch(/managed +m6i.large +1\.\d+ +1\.\d+\.\d+-\d+/);
  expect((await run(['status', 'gpu-training-h100-reserved-pool-a'])).stdout).toMatch(/Nodes\n {2}64 Ready\./);
});

test.each([
  ['a.tfvars', `a = [${'1,'.repeat(4_000_000)}]`],
  ['a.yaml', '---\na: 1\n'.repeat(900_000)],
])('%s with 8 MiB of tiny values is refused for its size', async (name, text) => {
  const { json, write } = openTerminal();

  expect(await json('plan', write(name, text))).toMatchObject({ exit: 2, problems: [{ code: 'FileTooLarge' }] });
});

test('the node that lacks a device stands first', async () => {
  const { run, write } = openTerminal();
  const world = {
    Kubernetes: [
      { cluster: 'ml', devicePlugins: ['nvidia'], missingDevices: { resource: 'nvidia.com/gpu', count: 1, nodes: 1 } },
    ],
  };
  const file = write('a.yaml', request({ instanceTypes: ['g5.12xlarge'], size: { desired: 12 } }));
  await run(['apply', file, '--world', write('world.json', JSON.stringify(world))]);
  await run(['sandbox', 'advance', '2m']);

  expect((await run(['status', 'workers'])).text).toMatch(
    /Nodes i-\w+ g5.12xlarge \S+ Ready \(3\/4 nvidia.com\/gpu\) 11 Ready\./,
  );
});

test('a halted fleet ends with the outcome of each group', async () => {
  const { json, run, write } = openTerminal();
  const files = ['a', 'b', 'c'].map((name) => write(`${name}.yaml`, request({ name })));
  const { fleet } = await json('apply', ...files, '--canary', '1', '--no-wait');
  await run(['sandbox', 'advance', '30']);

  expect((await run(['fleet', 'halt', fleet.id])).exit).toBe(0);
  await run(['sandbox', 'advance', '10m']);
  expect((await run(['fleet', 'halt', fleet.id])).text).toMatch(/Halted .*\/a succeeded \S+\/b skipped \S+\/c skipped/);
});

test('a saved plan is stale once its image is, and overwrites no request', async () => {
  const { run, json, write, folder } = openTerminal();
  const [file, saved] = [write('a.yaml', request({ type: 'self-managed' })), join(folder, 'plan.json')];
  expect((await json('plan', file, '--out', file)).problems).toMatchObject([{ code: 'FileExists' }]);
  await run(['plan', file, '--out', saved]);

  const { problems } = await json('apply', '--plan', saved, '--world', write('world.yaml', 'publishImages: true'));
  expect(problems).toMatchObject([{ code: 'PlanStale', message: expect.stringContaining('the image ami-') }]);
});

test("a fleet's waiting group does not undo the next command's request", async () => {
  const { run, json, write } = openTerminal();
  const files = (more) => ['a', 'b'].map((name) => write(`${name}.yaml`, request({ name, ...more })));
  await run(['apply', ...files({})]);
  await run(['apply', ...files({ userData: { before: ['echo two'] } }), '--canary', '1', '--no-wait']);
  await run(['delete', 'b', '--yes']);
  await run(['sandbox', 'advance', '1h']);

  expect(namesOf(await json('status'))).toEqual(['a']);
});
