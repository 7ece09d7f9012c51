import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchRoot } from '../boot/support/scratch-root.ts';
import { AWKWARD_TEXTS, render, scriptsOf, template } from '../boot/support/user-data.ts';
import { peer } from './programs.ts';

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

function cloudInit(documents: (string | undefined)[]): { scripts: string[]; config: object }[] {
  const env = { PYTHONPATH: here('../../.peers/cloud-init/usr/lib/python3/dist-packages'), LANG: 'C.UTF-8' };
  const input = JSON.stringify(documents);
  return JSON.parse(
    execFileSync(peer('python'), [here('cloud-init.py')], { input, env, encoding: 'utf8', maxBuffer: 2 ** 26 }),
  );
}

const base64 = (content: string | Buffer) => Buffer.from(content).toString('base64');

const multipart = (boundary: string, parts: string[]) =>
  `Content-Type: multipart/mixed; boundary="${boundary}"\n\n${parts.map((part) => `--${boundary}\n${part}\n`).join('')}--${boundary}--`;

/** The ways in which templates carry a part. `name` is its Content-Disposition line, or nothing. */
const WRAPPINGS: ((type: string, body: string, name: string) => string)[] = [
  (type, body, name) => `Content-Type: ${type}\n${name}\n${body}`,
  (_, body, name) => `Content-Type: text/plain\n${name}\n${body}`,
  (type, body, name) => `Content-Type: ${type}\n${name}Content-Transfer-Encoding: base64\n\n${base64(body)}`,
  (_, body, name) =>
    `Content-Type: application/x-gzip\n${name}Content-Transfer-Encoding: base64\n\n${base64(gzipSync(body))}`,
  (type, body, name) =>
    `Content-Type: ${type}\n${name}Content-Transfer-Encoding: quoted-printable\n\n${body.replaceAll('=', '=3D')}`,
  (type, body, name) => multipart('inner', [`Content-Type: ${type}\n${name}\n${body}`]),
];

const basePart = fc.record({
  isConfig: fc.boolean(),
  wrap: fc.constantFrom(...WRAPPINGS),
  name: fc.constantFrom('', '', 'a', 'userdata', 'zz'),
});

const baseTemplate = fc
  .tuple(fc.array(basePart, { minLength: 1, maxLength: 4 }), fc.boolean())
  .map(([parts, isGzip]) => {
    const written = parts.map(({ isConfig, wrap, name }, index) => {
      const disposition = name && `Content-Disposition: attachment; filename="${name}-${index}.txt"\n`;
      return isConfig
        ? wrap('text/cloud-config', `#cloud-config\nruncmd: ["part=${index}"]\npackages: [htop]\n`, disposition)
        : wrap('text/x-shellscript', `#!/bin/sh\npart=${index}\n`, disposition);
    });
    const text = `MIME-Version: 1.0\n${multipart('outer', written)}\n`;
    return isGzip ? gzipSync(text) : Buffer.from(text);
  });

const awkward = fc.constantFrom(...AWKWARD_TEXTS);

const request = fc.record({
  kubelet: fc.constantFrom({}, { maxPods: 40, config: { kubeReserved: { cpu: 1 } } }),
  userData: fc.record({
    before: fc.array(fc.oneof(awkward, fc.constantFrom('#!/bin/sh\ntrue', 'echo hello\n'.repeat(2000))), {
      maxLength: 12,
    }),
    after: fc.array(awkward, { maxLength: 1 }),
    files: awkward.map((content) => [{ path: '/etc/note', content }]),
  }),
});

const SEED = Number(process.env.CLOUD_INIT_SEED ?? 1);

test.each(['al2023', 'al2', 'ubuntu', 'kubeadm'] as const)(
  "on %s, cloud-init does all of a template as it would alone, and then runs the request's scripts, unchanged and in order",
  (family) => {
    const cases = fc.sample(fc.tuple(baseTemplate, request), { seed: SEED, numRuns: 50 });

    const alone = cloudInit(cases.map(([base]) => base64(base)));
    const merged = cloudInit(cases.map(([base, fields]) => render(family, fields, template(base)).userData));

    cases.forEach(([, fields], index) => {
      const { scripts = [], config } = alone[index] ?? {};
      expect(scripts.length).toBeGreaterThan(0);
      expect(merged[index]).toEqual({ config, scripts: [...scripts, ...scriptsOf(render(family, fields).text)] });
    });
  },
);

test("on a stock managed AL2 group, a template's runcmd runs once, ahead of the request's commands and of EKS's call", () => {
  const fields = { type: 'managed', userData: { before: ['echo ours >>log'] } };
  const { text } = render('al2', fields, template('#cloud-config\nruncmd: ["echo runcmd >>log"]\n'));
  const ofEks = '--NODEYARD_BOUNDARY\nContent-Type: text/x-shellscript\n\n#!/bin/bash\necho eks >>log\n';
  const [{ scripts = [] } = {}] = cloudInit([base64(text.replace('--NODEYARD_BOUNDARY--', `${ofEks}$&`))]);
  const runcmd = 'var/lib/cloud/instance/scripts/runcmd';
  const node = scratchRoot('rpm', { [runcmd]: scripts.at(-1) ?? '' });

  for (const script of [`#!/bin/bash\nchmod +x ${runcmd}`, ...scripts.slice(0, -1)]) node.run(script);

  expect(node.read('log')).toBe('runcmd\nours\neks\n');
  expect(node.has(runcmd)).toBe(false);
});
