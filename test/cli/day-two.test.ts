import { expect, test } from 'vitest';
import { openTerminal, request } from './terminal.ts';

async function withGroups(...requests: string[]) {
  const terminal = openTerminal();
  expect((await terminal.json('apply', terminal.write('groups.yaml', requests.join('---\n')))).exit).toBe(0);
  return terminal;
}

const inCluster = (name: string) => request({ cluster: { name, region: 'us-east-1' } });

test('a group is scaled, upgraded and deleted by its name', async () => {
  const { run, json } = await withGroups(request());

  expect(await json('scale', 'workers', '3')).toMatchObject({
    exit: 0,
    groups: [{ state: 'Ready', nodes: { ready: 3 } }],
  });
  expect(await json('upgrade', 'workers')).toMatchObject({ exit: 0, groups: [{ state: 'Ready' }] });
  expect((await run(['status', 'workers', '--timeline'])).text).toMatch(/State Ready, 3\/3 .*#2 scale: Ready/);
  expect(await json('delete', 'workers')).toMatchObject({ exit: 2, problems: [{ code: 'ConsentNeeded' }] });
  expect(await json('delete', 'workers', '--yes')).toMatchObject({ exit: 0, groups: [{ state: 'Deleted' }] });

  expect((await json('status')).groups).toEqual([]);
  expect(await json('status', 'workers')).toMatchObject({ exit: 0, groups: [{ state: 'Deleted' }] });
  expect((await json('delete', 'workers', '--yes')).exit).toBe(0);
});

test('several groups are deleted together, and none if one of the names is wrong', async () => {
  const { json } = await withGroups(inCluster('ml'), inCluster('web'), request({ name: 'kept' }));

  expect(await json('delete', 'ml/workers', 'workers', '--yes')).toMatchObject({ exit: 2, groups: [] });
  expect((await json('status')).groups).toHaveLength(3);

  const { exit, groups } = await json('delete', 'ml/workers', 'web/workers', 'us-east-1/web/workers', '--yes');
  expect({ exit, groups }).toMatchObject({ exit: 0, groups: [{ state: 'Deleted' }, { state: 'Deleted' }] });
  expect((await json('status')).groups).toMatchObject([{ name: 'kept' }]);
});

test('an ending names a group only if it is unique, and made of whole parts', async () => {
  const { json } = await withGroups(inCluster('ml'), inCluster('web'));

  expect((await json('status', 'web/workers')).groups).toMatchObject([{ id: '111122223333/us-east-1/web/workers' }]);
  expect(await json('scale', 'workers', '1')).toMatchObject({
    exit: 2,
    problems: [{ message: expect.stringMatching(/ml\/workers.*web\/workers/) }],
  });
  expect(await json('status', 'orkers')).toMatchObject({
    exit: 2,
    problems: [{ message: expect.stringContaining('Did you mean workers?') }],
  });
});

test('an upgrade over a selector takes just those groups, after consent', async () => {
  const { json } = await withGroups(inCluster('prod-a'), inCluster('prod-b'), inCluster('dev'));

  expect((await json('upgrade', '--cluster', 'prod-*')).exit).toBe(2);
  const { exit, groups, fleet } = await json('upgrade', '--cluster', 'prod-*', '--canary', '1', '--yes');

  expect([exit, fleet.state, fleet.reason]).toEqual([0, 'Succeeded', undefined]);
  expect(groups.map(({ id }: { id: string }) => id.split('/')[2])).toEqual(['prod-a', 'prod-b']);
});

test('failed work exits 1, with the cause and the next action, and the sandbox keeps its world', async () => {
  const { write, run, json } = openTerminal();
  const world = write(
    'world.yaml',
    '- launchFailure: "You have requested more vCPU capacity than your current vCPU limit of 0 allows."\n',
  );
  await json('status', '--world', world);

  const { exit, text } = await run(['apply', write('group.yaml', request({ type: 'self-managed' }))]);

  expect(exit).toBe(1);
  expect(text).toMatch(/Failed.*Cause .*vCPU.*Next /);
  expect(await json('status', 'workers')).toMatchObject({
    exit: 0,
    groups: [{ state: 'Failed', cause: { class: 'Quota' } }],
  });
});

test('a mistake in a world is shown at its line', async () => {
  const { write, json } = openTerminal();
  const file = write('world.yaml', '- account: 111122223333\n  region: us-east-1\n  Subnetts: []\n');

  expect(await json('status', '--world', file)).toMatchObject({
    exit: 2,
    problems: [{ code: 'InvalidWorld', file, line: 3 }],
  });
});
