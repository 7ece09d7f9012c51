import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { secondsOf } from '../../shared/spec/kubelet/values.ts';
import { CLUSTER, KUBEADM, render } from '../boot/support/user-data.ts';
import { problemsOf } from '../spec/request.ts';
import { DEFAULT_PODS, IMAGES, type KubeletInput, NODEADM_DEFAULTS } from './kubelet-images.ts';
import { type KubeletBench, openKubeletBench } from './kubelet-process.ts';
import { type Asked, kubeletSettings } from './kubelet-settings.ts';
import { peer } from './programs.ts';

type Family = keyof typeof IMAGES;

const SEED = Number(process.env.KUBELET_SEED ?? 1);
const RUNS = Number(process.env.KUBELET_RUNS ?? 70);

/** kubelet measures the machine that it runs on, so the plan is made for that one. */
const HERE = {
  cluster: { ...CLUSTER, version: '1.34' },
  machines: [{ name: 'here', vcpus: cpus().length, memoryMiB: totalmem() / 2 ** 20, defaultPods: DEFAULT_PODS }],
};

let bench: KubeletBench;
beforeAll(async () => {
  bench = await openKubeletBench();
});
afterAll(() => bench?.close());

/** Whether kubelet gets through all of its set-up, and the configuration that it says it has. */
async function start({ file, dropIn = {}, flags }: KubeletInput) {
  const kind = { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration' };
  mkdirSync(join(bench.directory, 'drop-ins'), { recursive: true });
  writeFileSync(join(bench.directory, 'config.json'), JSON.stringify({ ...kind, ...file }));
  writeFileSync(join(bench.directory, 'drop-ins/40.conf'), JSON.stringify({ ...kind, ...dropIn }));
  const words = [
    '--config=config.json',
    '--config-dir=drop-ins',
    ...flags,
    ...bench.standalone,
    '--fail-swap-on=false',
    '-v=5',
  ];

  const output = await bench.run('exec "$@"', [peer('kubelet'), ...words], /"Started kubelet"/);

  const dump = /"KubeletConfiguration" configuration=<\n(.*?)\n >/s.exec(output)?.[1];
  const error = /"command failed".*|strict decoding error.*|^panic.*/m.exec(output)?.[0];
  return {
    error: output.includes('"Started kubelet"') ? error : (error ?? output.slice(-500)),
    config: JSON.parse(dump ?? '{}'),
  };
}

/** kubelet prints its fields in Go's spelling, its durations in its own form, and its quantities as text. */
function comparable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(comparable);
  if (typeof value === 'object' && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.toLowerCase(), comparable(item)]));
  }
  return /^([\d.]+(ms|s|m|h))+$/.test(`${value}`) ? secondsOf(value) : `${value}`;
}

function requestFor(family: Family, settings: Asked[]) {
  const kubeletOf = (list: Asked[]) => ({
    config: Object.fromEntries(list.filter(({ flag }) => !flag).map(({ field, value }) => [field, value])),
    flags: list.flatMap(({ flag }) => flag ?? []),
  });
  const passed = settings.filter(({ inNodeConfig }) => inNodeConfig && family === 'al2023');
  return {
    ...(family === 'kubeadm' ? KUBEADM : { type: 'self-managed', image: { family } }),
    labels: { team: 'ml' },
    taints: ['gpu=yes:NoSchedule'],
    kubelet: kubeletOf(settings.filter((one) => !passed.includes(one))),
    userData: passed.length > 0 ? { nodeConfig: { kubelet: kubeletOf(passed) } } : {},
  };
}

/** Nothing where the plan refuses the request. */
function userDataFor(family: Family, settings: Asked[]): string | undefined {
  const request = requestFor(family, settings);
  return (problemsOf(request).length === 0 && render(family, request, HERE).text) || undefined;
}

test.each(Object.keys(IMAGES) as Family[])(
  "on %s, a request's kubelet settings are refused at plan, or kubelet starts with the values that were asked for",
  async (family) => {
    const seen = { refused: 0, started: 0 };

    await fc.assert(
      fc.asyncProperty(kubeletSettings, async (settings) => {
        const userData = userDataFor(family, settings);
        seen[userData ? 'started' : 'refused']++;
        if (!userData) return;

        const { error, config } = await start(IMAGES[family](userData));

        expect(error).toBeUndefined();
        // A flag does not tell one address from a list of one.
        const asked = settings.map(({ field, value }) => [field, field === 'clusterDNS' ? [value].flat() : value]);
        expect(comparable(config)).toMatchObject(comparable(Object.fromEntries(asked)) as object);
      }),
      { seed: SEED + Object.keys(IMAGES).indexOf(family), numRuns: RUNS, endOnFailure: true },
    );

    expect(Math.min(seen.refused, seen.started)).toBeGreaterThan(RUNS / 5);
  },
  RUNS * 2000,
);

test.each<Record<string, unknown>>([
  { kubeReserved: { memory: '1GB' } },
  { kubeReseved: { cpu: '1' } },
  { imageGCHighThresholdPercent: 70 },
  { shutdownGracePeriod: '10s' },
  { evictionSoft: { 'memory.available': '1Gi' } },
  { memoryManagerPolicy: 'Static' },
  { cpuManagerPolicyOptions: { 'full-pcpus-only': 'true' } },
  { allowedUnsafeSysctls: ['vm.swappiness'] },
  { featureGates: { NodeSwap: false } },
  { featureGates: { CPUManager: true } },
])('the plan refuses %j, and so does kubelet', async (config) => {
  const settings = Object.entries(config).map(([field, value]) => ({ field, value, inNodeConfig: false }));

  const { error } = await start({ file: { ...NODEADM_DEFAULTS, ...config }, flags: [] });

  expect(userDataFor('al2023', settings)).toBeUndefined();
  expect(error).toMatch(/command failed|strict decoding error|^panic/);
});
