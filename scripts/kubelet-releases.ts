// Asks real kubelets which flags and feature gates they take. Needs Linux, ip and curl.
//   tsx scripts/kubelet-releases.ts KUBELET...    one binary for each minor version, oldest first and without gaps
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { openKubeletBench } from '../test/peers/kubelet-process.ts';

const READ_METRICS = `ip link set lo up
"$@" &
curl -s --retry 20 --retry-connrefused --retry-delay 1 http://127.0.0.1:10255/metrics >/run/metrics
kill -9 $!
cat /run/metrics`;

const bench = await openKubeletBench();

function outputOf(kubelet: string, ...flags: string[]): string {
  const { stdout, stderr } = spawnSync(kubelet, flags, { encoding: 'utf8' });
  return stdout + stderr;
}

/** Gates are set before the configuration is read, so a missing file ends the run there. */
const isLocked = (kubelet: string, gate: string, value: boolean): boolean =>
  outputOf(kubelet, `--feature-gates=${gate}=${!value}`, '--config=/nonexistent').includes('is locked to');

async function ask(kubelet: string) {
  const words = [kubelet, ...bench.standalone, '--fail-swap-on=false', '-v=1'];
  const output = await bench.run(READ_METRICS, words, /^workqueue_work_duration/m);
  const gates = [...output.matchAll(/^kubernetes_feature_enabled\{name="(\w+)",stage="(\w*)"\} (\d)/gm)].map(
    ([, name = '', stage = '', enabled]) => {
      const mark = enabled === '1' ? 't' : 'f';
      const locked = !/ALPHA|BETA/.test(stage) && isLocked(kubelet, name, enabled === '1');
      return [name, locked ? mark.toUpperCase() : mark] as const;
    },
  );
  const flags = [...output.matchAll(/FLAG: --([\w-]+)=/g)].map(([, name = '']) => [name, 'y'] as const);
  if (gates.length === 0) throw new Error(`${kubelet} did not start:\n${output}`);
  const minor = Number(/v1\.(\d+)/.exec(outputOf(kubelet, '--version'))?.[1]);
  return { minor, gates: new Map<string, string>(gates), flags: new Map<string, string>(flags) };
}

function marksByName(releases: Map<string, string>[]): Record<string, string> {
  const names = [...new Set(releases.flatMap((marks) => [...marks.keys()]))].sort();
  return Object.fromEntries(names.map((name) => [name, releases.map((marks) => marks.get(name) ?? '-').join('')]));
}

const releases = [];
for (const kubelet of process.argv.slice(2)) releases.push(await ask(kubelet));
bench.close();

const table = {
  oldest: releases[0]?.minor,
  newest: releases.at(-1)?.minor,
  flags: marksByName(releases.map(({ flags }) => flags)),
  gates: marksByName(releases.map(({ gates }) => gates)),
};
writeFileSync(new URL('../shared/spec/kubelet/releases.json', import.meta.url), `${JSON.stringify(table, null, 2)}\n`);
