import type { ImageFamily } from '../../spec/request/machine.ts';
import { isSet } from '../../spec/request/rules/rule.ts';
import { installPlan } from '../install/install-plan.ts';
import type { BootInput } from './boot-input.ts';
import { type Part, shellPart } from './mime.ts';
import { bashScript, ROOT_VARIABLE, underRoot, WRITING_FILES, writeFile } from './shell.ts';

const AFTER_DIRECTORY = '/var/lib/nodeyard/after';

const kubeletUnit = (family: ImageFamily): string =>
  family === 'ubuntu' ? 'snap.kubelet-eks.daemon.service' : 'kubelet.service';

export const kubeletDropIn = (family: ImageFamily, name: string, line: string): { path: string; content: string } => ({
  path: `/etc/systemd/system/${kubeletUnit(family)}.d/nodeyard-${name}.conf`,
  content: `[Service]\n${line}\n`,
});

const REPORT_EXIT = `ExecStopPost=-/bin/sh -c 'case $$EXIT_CODE:$$EXIT_STATUS in exited:[1-9]*) echo "nodeyard: kubelet exited with status $$EXIT_STATUS" >/dev/console; esac'`;

/** systemd restarts a kubelet that rejects its settings, and says nothing of it on the console. AL2's cannot tell. */
function exitReport({ spec, family }: BootInput): string[] {
  const hasSettings = [spec.kubelet.config, spec.kubelet.flags, spec.userData.nodeConfig?.kubelet].some(isSet);
  if (!hasSettings || family === 'al2') return [];
  return [
    bashScript(...WRITING_FILES, writeFile(kubeletDropIn(family, 'report', REPORT_EXIT)), 'systemctl daemon-reload'),
  ];
}

export const withShebang = (script: string): string => (script.startsWith('#!') ? script : `#!/bin/bash\n${script}`);

/** Neighbouring commands share one shell, so that `cd` and `export` carry on. A script with a `#!` line runs alone. */
function scriptsOf(commands: readonly string[] = []): string[] {
  const groups: string[][] = [];
  for (const command of commands) {
    const open = groups.at(-1);
    const canJoin = open && !open[0]?.startsWith('#!') && !command.startsWith('#!');
    if (canJoin) open.push(command);
    else groups.push([command]);
  }
  return groups.map((group) => `${withShebang(group.join('\n'))}\n`);
}

function phase({ spec }: BootInput, when: 'before' | 'after'): string[] {
  const files = (spec.userData.files ?? []).filter((file) => (file.when ?? 'before') === when);
  const writer = files.length > 0 ? [bashScript(...WRITING_FILES, ...files.map(writeFile))] : [];
  return [...writer, ...scriptsOf(spec.userData[when])];
}

/** nodeadm, and EKS's own bootstrap call, run after every script of ours. So a unit waits for kubelet instead. */
function deferred(scripts: string[], family: ImageFamily): string[] {
  if (scripts.length === 0) return [];
  const files = scripts.map((content, index) => ({ path: `${AFTER_DIRECTORY}/${index + 1}`, content, mode: '0700' }));
  const runner = {
    path: `${AFTER_DIRECTORY}/run`,
    mode: '0700',
    content: bashScript(
      ROOT_VARIABLE,
      `until systemctl is-active --quiet ${kubeletUnit(family)}; do sleep 2; done`,
      ...files.map(({ path }) => underRoot(path)),
    ),
  };
  const start = `systemd-run --unit=nodeyard-after --property=KillMode=process /bin/bash ${underRoot(runner.path)}`;
  return [bashScript(...WRITING_FILES, ...[...files, runner].map(writeFile), start)];
}

/** The scripts of every family that has a shell, in the order in which they run, around that family's own. */
export function linuxParts(input: BootInput, bootstrap: string[]): { parts: Part[]; installSteps: string[] } {
  const plan = installPlan(input, kubeletUnit(input.family));
  const scripts = [
    ...phase(input, 'before'),
    ...exitReport(input),
    ...(plan ? [plan.script] : []),
    ...bootstrap,
    ...deferred(phase(input, 'after'), input.family),
  ];
  return { parts: scripts.map(shellPart), installSteps: plan?.steps ?? [] };
}
