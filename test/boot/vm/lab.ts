import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, openSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const HOST = '10.77.0.1';
export const GUEST = '10.77.0.5';
export const METADATA = '169.254.169.254';

/** A file that build-image.sh has made. */
export const built = (name: string) => fileURLToPath(new URL(`../../../.peers/boot/${name}`, import.meta.url));

export const run = (program: string, words: string[], input?: string) =>
  execFileSync(program, words, { input, encoding: 'utf8', stdio: 'pipe' });

/** The guest runs user data as root and asks for the metadata address, so nothing real may be within its reach. */
export function assertNoWayOut() {
  const links = (JSON.parse(run('ip', ['-json', 'link'])) as { ifname: string; flags: string[] }[])
    .filter(({ flags }) => flags.includes('UP'))
    .map(({ ifname }) => ifname);
  const routes = ['-4', '-6'].map((family) => run('ip', [family, 'route', 'show', 'table', 'all'])).join('');
  if (links.length > 0 || routes.trim() !== '') {
    throw new Error(
      'The boot tests need a network namespace of their own, with no route out. Run `npm run test:boot`.',
    );
  }
}

/** A network that holds only this side and one guest, and in which every name leads to this side. */
export function openLab() {
  assertNoWayOut();
  const directory = mkdtempSync(join(tmpdir(), 'nodeyard-vm-'));
  const pathOf = (name: string) => join(directory, name);
  const children: ChildProcess[] = [];

  function start(log: string, program: string, words: string[]) {
    const output = openSync(pathOf(`${log}.log`), 'w');
    const child = spawn(program, words, { stdio: ['ignore', output, output] });
    children.push(child);
    return child;
  }

  const commands = [
    'link set lo up',
    'tuntap add tap0 mode tap',
    `address add ${HOST}/24 dev tap0`,
    `address add ${METADATA}/32 dev tap0`,
    'link set tap0 up',
  ];
  run('ip', ['-batch', '-'], commands.join('\n'));
  start('dnsmasq', 'dnsmasq', [
    ...['--keep-in-foreground', '--conf-file=/dev/null', '--no-resolv', '--no-hosts', '--user=root', '--pid-file='],
    ...['--interface=tap0', `--address=/#/${HOST}`, '--local=/#/'],
    ...[`--dhcp-range=${GUEST},${GUEST},12h`, '--no-ping', `--dhcp-leasefile=${pathOf('leases')}`],
  ]);

  function close() {
    for (const child of children) child.kill('SIGKILL');
  }
  return { directory, pathOf, start, close };
}

export type Lab = ReturnType<typeof openLab>;
