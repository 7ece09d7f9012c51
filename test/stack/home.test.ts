import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createApiClient } from '../../cli/client/api-client.ts';
import { type Embedded, type EmbeddedOptions, openEmbedded } from '../../sandbox/embedded.ts';
import { readJournal, writeJournal } from '../../sandbox/engine/journal.ts';
import { acquireLock } from '../../sandbox/engine/lock.ts';
import { ROOT } from '../../scripts/bundling.ts';
import { group } from '../support/group.ts';

function newHome() {
  const home = mkdtempSync(join(tmpdir(), 'nodeyard-home-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  return home;
}

const apiOf = (embedded: Embedded) => createApiClient(embedded.transport());

/** One run of the command line. */
async function command<T>(home: string, work: (embedded: Embedded) => T, more: Partial<EmbeddedOptions> = {}) {
  const embedded = await openEmbedded({ target: 'sandbox', home, ...more });
  try {
    return await work(embedded);
  } finally {
    await embedded.close();
  }
}

const submit = (name: string) => (embedded: Embedded) => apiOf(embedded).applyGroup(group({ name }));

async function statesIn(home: string) {
  const groups = await command(home, (embedded) => apiOf(embedded).allGroups(), { readOnly: true });
  return Object.fromEntries(groups.map(({ name, state }) => [name, state]));
}

test('the next command finishes what one that did not wait has left', async () => {
  const home = newHome();
  await command(home, submit('workers'));
  expect(await statesIn(home)).toEqual({ workers: 'Provisioning' });

  await command(home, async (embedded) => {
    await embedded.resume();
    await embedded.sleep(240);
  });

  expect(await statesIn(home)).toEqual({ workers: 'Ready' });
  expect(statSync(join(home, 'sandbox.json')).mode & 0o077).toBe(0);
});

test('commands that start together take turns, and none loses the work of another', async () => {
  const home = newHome();
  let waited = 0;

  await Promise.all(['a', 'b', 'c'].map((name) => command(home, submit(name), { onBusy: () => waited++ })));

  expect(Object.keys(await statesIn(home))).toEqual(['a', 'b', 'c']);
  expect(waited).toBe(2);
});

test('a reader neither waits for a writer nor leaves anything behind', async () => {
  const home = newHome();
  expect(await statesIn(home)).toEqual({});
  expect(readdirSync(home)).toEqual([]);

  expect(await command(home, () => statesIn(home))).toEqual({});
});

async function expectUnlocked(home: string) {
  const release = await acquireLock(join(home, 'sandbox.lock'), () => expect.unreachable('The lock is still held.'));
  release();
}

test("a killed command's lock does not block", async () => {
  const home = newHome();
  const script = `import { acquireLock } from './sandbox/engine/lock.ts';
    await acquireLock(process.argv[1]); console.log('held'); setInterval(() => {}, 1000);`;
  const options = ['--import', 'tsx', '--input-type=module', '-e', script, join(home, 'sandbox.lock')];
  const holder = spawn(process.execPath, options, { cwd: ROOT });
  onTestFinished(() => void holder.kill('SIGKILL'));
  await once(holder.stdout, 'data');

  await command(home, submit('workers'), { onBusy: () => holder.kill('SIGKILL') });

  expect(holder.killed).toBe(true);
  await expectUnlocked(home);
});

test.each([
  ['{"format":1,"now', /is damaged/],
  ['{"format":99}', /format 99/],
])('the state %s is refused by name, and the lock is released', async (text, reason) => {
  const home = newHome();
  writeFileSync(join(home, 'sandbox.json'), text);

  await expect(command(home, () => {})).rejects.toMatchObject({
    code: 'UnreadableState',
    message: expect.stringMatching(reason),
  });
  await expectUnlocked(home);
});

test("local's journal keeps every whole write, and drops a torn one", () => {
  const file = join(newHome(), 'local.jsonl');
  const { append } = writeJournal(file, { format: 1, installation: 'local-1', items: { a: {} }, executions: {} });

  append('items', 'b', { pk: { S: 'b' } });
  append('items', 'a', undefined);
  appendFileSync(file, '["items","c",{"pk"');

  expect(readJournal(file)).toEqual({
    format: 1,
    installation: 'local-1',
    items: { b: { pk: { S: 'b' } } },
    executions: {},
  });
});

test("a function's error is kept in the log, under the request's correlation id", async () => {
  const home = newHome();
  const worlds = [{ badImages: ['ami-0bad0bad0bad0bad0'] }];
  const request = group({ type: 'self-managed', image: { id: 'ami-0bad0bad0bad0bad0' } });
  const apply = async (embedded: Embedded) => {
    await apiOf(embedded).applyGroup(request, { correlationId: 'ticket-7' });
    await embedded.sleep(1200);
  };

  await command(home, apply, { worlds });

  const [first] = readFileSync(join(home, 'sandbox.log'), 'utf8').split('\n');
  expect(JSON.parse(first)).toMatchObject({ level: 'ERROR', correlationId: 'ticket-7' });
});
