import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

const REAL =
  'awk base64 bash cat chmod cp cut dirname grep head install mkdir mktemp mv rm rmdir sed sha256sum sleep stat tac touch tr';

const STAND_INS = 'bootstrap.sh curl jq kubeadm modprobe setup-local-disks swapoff swapon sysctl systemctl systemd-run';

const DISTRIBUTIONS = { deb: 'apt-get apt-mark dpkg-query', rpm: 'dnf getenforce rpm setenforce' };

const DIRECTORIES = 'etc/systemd/system state/active state/enabled state/held state/sysctl sys/module/overlay var/lib';

const FILES = {
  'dev/console': '',
  'etc/fstab': 'LABEL=root / ext4 defaults 0 1\n/swapfile none swap sw 0 0\n',
  'etc/selinux/config': 'SELINUX=enforcing\nSELINUXTYPE=targeted\n',
  'state/packages/ca-certificates': '2024-1\n',
  'state/selinux': 'Enforcing\n',
  'state/swap': '/swapfile none swap sw 0 0\n',
};

function locate(program: string) {
  const found = process.env.PATH?.split(delimiter).find((directory) => fs.existsSync(join(directory, program)));
  if (!found) throw new Error(`These tests need ${program} from GNU coreutils.`);
  return join(found, program);
}

/** A directory that scripts take for `/`. Their PATH holds only file tools and stand-ins, so they reach nothing else. */
export function scratchRoot(
  distribution: keyof typeof DISTRIBUTIONS = 'deb',
  files: Record<string, string> = {},
  realPrograms: Record<string, string> = {},
) {
  const home = fs.mkdtempSync(join(tmpdir(), 'nodeyard-boot-'));
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  const [root, bin, log] = [join(home, 'the root'), join(home, 'bin'), join(home, 'calls')];

  fs.mkdirSync(bin);
  for (const name of REAL.split(' ')) fs.symlinkSync(locate(name), join(bin, name));
  for (const name of `${STAND_INS} ${DISTRIBUTIONS[distribution]}`.split(' ')) {
    fs.symlinkSync(realPrograms[name] ?? join(import.meta.dirname, 'stand-in.sh'), join(bin, name));
  }
  const write = (path: string, content: string) => {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content);
  };
  const read = (path: string) => fs.readFileSync(join(root, path), 'utf8');
  for (const path of DIRECTORIES.split(' ')) fs.mkdirSync(join(root, path), { recursive: true });
  for (const [path, content] of Object.entries({ ...FILES, ...files })) write(path, content);

  function run(script: string, variables: Record<string, string> = {}) {
    const file = join(home, 'script');
    const withStandIns = script.replace(/\/etc\/eks\/(?=bootstrap\.sh)|\/bin\/(?=setup-local-disks)/g, '');
    fs.writeFileSync(file, withStandIns, { mode: 0o700 });
    fs.writeFileSync(log, '');
    const env = { PATH: bin, DESTDIR: root, TMPDIR: home, CALLS: log, ...variables };
    const { status, stdout, stderr } = spawnSync(file, { cwd: root, env, encoding: 'utf8', timeout: 60_000 });
    return { status, stdout, stderr, calls: fs.readFileSync(log, 'utf8').split('\n').slice(0, -1) };
  }

  const modeOf = (path: string) => (fs.statSync(join(root, path)).mode & 0o7777).toString(8);

  /** Every file and directory but the console, with its mode and content. */
  function snapshot() {
    const paths = fs.readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((path) => path !== 'dev/console');
    const contentOf = (path: string) => (fs.statSync(join(root, path)).isFile() ? read(path) : '');
    return Object.fromEntries(paths.map((path) => [path, `${modeOf(path)} ${contentOf(path)}`]));
  }

  const has = (path: string) => fs.existsSync(join(root, path));
  const argumentsOf = (program: string) => read(`state/${program}`).split('\0').slice(0, -1);
  const pathOf = (path: string) => join(root, path);
  return { run, read, write, pathOf, has, modeOf, snapshot, argumentsOf };
}

/** The same script, in which one step does all of its work and then fails. */
export function failingAt(script: string, step: string) {
  const end = script.indexOf('\n)\nend_step', script.indexOf(`\nbegin_step ${step}\n`));
  return `${script.slice(0, end)}\nexit 9${script.slice(end)}`;
}
