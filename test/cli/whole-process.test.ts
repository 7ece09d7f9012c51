import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DescribeLaunchTemplatesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { EKSClient, ListNodegroupsCommand } from '@aws-sdk/client-eks';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { bundleCli } from '../../scripts/bundle-cli.ts';
import { cr, gpuGroup, holding, reservation } from '../capacity/reserved.ts';
import { openTerminal, request } from './terminal.ts';

// Taken before an engine in this process marks the environment as a Lambda's.
// An engine in this process tells Powertools that it is a Lambda with many invocations.
const ENVIRONMENT = { ...process.env, AWS_LAMBDA_MAX_CONCURRENCY: undefined };

let bundle: string;

beforeAll(async () => {
  bundle = mkdtempSync(join(tmpdir(), 'nodeyard-bundle-'));
  writeFileSync(join(bundle, 'package.json'), '{ "type": "module" }');
  symlinkSync(join(import.meta.dirname, '../../node_modules'), join(bundle, 'node_modules'));
  await bundleCli(bundle);
  return () => rmSync(bundle, { recursive: true });
});

function start(args: string[], env: Record<string, string>, input = '') {
  const child = spawn(process.execPath, [join(bundle, 'main.js'), ...args], {
    env: { ...ENVIRONMENT, NO_COLOR: '1', XDG_CACHE_HOME: bundle, ...env },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].on('data', (chunk) => {
      output[name] += chunk;
      child.emit('output');
    });
  }
  child.stdin.end(input);
  const ended = once(child, 'close').then(([exit, signal]) => ({ exit, signal, ...output }));

  async function sees(pattern: RegExp) {
    for (;;) {
      const match = pattern.exec(output.stdout + output.stderr);
      if (match) return match[0];
      const end = await Promise.race([once(child, 'output'), ended]);
      if (!Array.isArray(end)) throw new Error(`It ended without ${pattern}: ${end.stdout}${end.stderr}`);
    }
  }
  return { child, ended, sees };
}

async function killAtEach(moments: RegExp[], args: string[], env: Record<string, string>) {
  for (const moment of moments) {
    const { child, ended, sees } = start(args, env);
    await sees(moment);
    child.kill('SIGKILL');
    await ended;
  }
  const { exit, stdout, stderr } = await start([...args, '--json'], env).ended;
  expect(exit, stderr).toBe(0);
  return JSON.parse(stdout);
}

test('standard input is read, and standard output is one document', async () => {
  const env = { NODEYARD_HOME: openTerminal().home };

  const version = await start(['--version'], env).ended;
  const { exit, stdout } = await start(['plan', '-', '--json'], env, 'prefix = "sas"\nnode_pools = {}\n').ended;

  expect(version.stdout.trim()).toBe(manifest.version);
  expect([exit, JSON.parse(stdout)]).toMatchObject([0, { target: 'sandbox', groups: [{ name: 'default' }] }]);
});

test('compiled code is kept for the next run, and a cache that is stale or out of reach does no harm', async () => {
  const { home, write } = openTerminal();
  const cache = join(home, 'nodeyard', 'help.v8');
  const versionWith = async (XDG_CACHE_HOME: string) => (await start(['--version'], { XDG_CACHE_HOME }).ended).stdout;

  const outputs = [await versionWith(home)];
  const written = statSync(cache);
  outputs.push(await versionWith(home));
  expect(statSync(cache).ino).toBe(written.ino);

  writeFileSync(cache, 'of another release');
  outputs.push(await versionWith(home), await versionWith(write('not-a-folder', '')));
  expect(statSync(cache).size).toBeGreaterThan(1000);
  expect(outputs).toEqual(Array(4).fill(`${manifest.version}\n`));
});

test('in the sandbox, an apply that is killed and repeated ends Ready with one group', async () => {
  const { home, write, json } = openTerminal();
  const args = ['apply', write('group.yaml', request())];

  await killAtEach([/Plan: /, /workers: /], args, { NODEYARD_HOME: home });

  expect((await json('status')).groups).toMatchObject([{ state: 'Ready', nodes: { ready: 2 } }]);
});

test('against a served sandbox, a killed apply is resumed and leaves one of each resource', async () => {
  const { home, write } = openTerminal();
  const server = start(['sandbox', 'serve', '--port', '0', '--speed', '100'], { NODEYARD_TARGET: 'local' });
  const endpoint = await server.sees(/http:\/\/127\.0\.0\.1:\d+/);
  const env = { NODEYARD_HOME: home, NODEYARD_TARGET: 'local', AWS_ENDPOINT_URL: endpoint, AWS_REGION: 'us-east-1' };

  const { target, groups } = await killAtEach(
    [/workers: /, /workers: Provisioning/],
    ['apply', write('group.yaml', request())],
    env,
  );

  const settings = { endpoint, region: 'us-east-1' };
  const { nodegroups } = await new EKSClient(settings).send(new ListNodegroupsCommand({ clusterName: 'ml' }));
  const { LaunchTemplates = [] } = await new EC2Client(settings).send(new DescribeLaunchTemplatesCommand({}));
  expect([target, groups]).toMatchObject(['local', [{ state: 'Ready', nodes: { ready: 2 } }]]);
  expect(nodegroups).toEqual(['workers']);
  expect(LaunchTemplates.filter(({ LaunchTemplateName }) => LaunchTemplateName?.startsWith('nodeyard'))).toHaveLength(
    1,
  );

  server.child.kill('SIGINT');
  expect((await server.ended).exit).toBe(0);
});

test('on local, a command works on its own group, and tells what it leaves and what nothing will start', async () => {
  const { home, write } = openTerminal();
  const block = { ...reservation(1, 2), ReservationType: 'capacity-block', StartDate: 'now+2d', EndDate: 'now+3d' };
  const world = write('world.json', JSON.stringify(holding(block)));
  const server = start(['sandbox', 'serve', '--port', '0', '--speed', 'instant', '--world', world], {});
  const endpoint = await server.sees(/http:\/\/127\.0\.0\.1:\d+/);
  const env = { NODEYARD_HOME: home, NODEYARD_TARGET: 'local', AWS_ENDPOINT_URL: endpoint, AWS_REGION: 'us-east-1' };
  const run = async (...args: string[]) => {
    const { exit, stdout, stderr } = await start(args, env).ended;
    return { exit, text: `${stdout}${stderr}`.replace(/\s+/g, ' ') };
  };
  await run('apply', write('a.yaml', request()), '--no-wait');

  const { text } = await run(
    'apply',
    write('b.json', JSON.stringify(gpuGroup(2, { reservation: cr(1) }, { name: 'block' }))),
  );
  expect(text).toContain('Keep this running: nodeyard run');
  expect(text).toContain('Unfinished, and left as it stands: 111122223333/us-east-1/ml/workers (apply)');
  expect(await run('apply', write('a.yaml', request()))).toMatchObject({
    exit: 0,
    text: expect.stringContaining('Ready 2/2'),
  });
});

test('a full disk gets a message', async () => {
  const { home, write, run } = openTerminal();
  write('home/keep', '');
  symlinkSync('/dev/full', join(home, 'sandbox.json.new'));

  const { exit, text } = await run(['apply', write('a.yaml', request())]);
  expect([exit, text.includes('DiskFull')]).toEqual([1, true]);
});
