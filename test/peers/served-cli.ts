import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { bundleCli } from '../../scripts/bundle-cli.ts';
import { peer } from './programs.ts';
import { OFFLINE, startServer } from './served-process.ts';

const scratchFolder = (): string => mkdtempSync(join(tmpdir(), 'nodeyard-served-'));

/** The command line as it is shipped. */
export async function buildCli() {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  symlinkSync(join(import.meta.dirname, '../../node_modules'), join(folder, 'node_modules'));
  await bundleCli(folder);
  return { program: join(folder, 'main.js'), remove: () => rmSync(folder, { recursive: true }) };
}

/** `nodeyard sandbox serve`, and a user's shell whose AWS settings point to it. Both last until the test ends. */
export async function openShell(program: string, world: object = {}) {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const write = (name: string, document: object) => {
    writeFileSync(join(folder, name), JSON.stringify(document));
    return join(folder, name);
  };
  const serve = ['sandbox', 'serve', '--port', '0', '--speed', '200', '--world', write('world.json', world)];
  const { url, stop } = await startServer(process.execPath, [program, ...serve]);
  onTestFinished(stop);
  const env = {
    ...OFFLINE,
    AWS_ENDPOINT_URL: url,
    HOME: folder,
    TMPDIR: folder,
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    NODEYARD_PROGRAM: program,
  };

  /** In a process group of its own, as a shell starts it, so that a test can press Ctrl-C. */
  function start(command: string, ...words: string[]) {
    const child = spawn(command, words, { cwd: folder, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    const ended = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
    const pressCtrlC = () => process.kill(-(child.pid as number), 'SIGINT');
    return { pressCtrlC, result: ended.then(([[exit], stdout, stderr]) => ({ exit, stdout, stderr })) };
  }

  async function json(command: string, ...words: string[]) {
    const { exit, stdout, stderr } = await start(command, ...words).result;
    expect(exit, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  }

  const aws = (line: string) => json(peer('aws'), ...line.split(' '), '--output', 'json');

  async function leftovers(): Promise<string[]> {
    const lists = await Promise.all([
      aws('eks list-nodegroups --cluster-name ml --query nodegroups'),
      aws('autoscaling describe-auto-scaling-groups --query AutoScalingGroups[].AutoScalingGroupName'),
      aws('ec2 describe-launch-templates --query LaunchTemplates[].LaunchTemplateName'),
      aws('iam list-roles --path-prefix /nodeyard/ --query Roles[].RoleName'),
    ]);
    return lists.flat();
  }

  const nodeyard = (...words: string[]) => json(process.execPath, program, ...words, '--target', 'local', '--json');
  return { url, folder, write, start, aws, nodeyard, leftovers };
}
