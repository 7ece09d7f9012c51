import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './bundling.ts';

export const RELAY_TEMPLATE = join(ROOT, 'deploy/cluster-access.yml');

const CODE = /^( +)ZipFile: \|\n(?:\1 .*\n|\n(?=\1 ))*/m;

/** The template with the relay's present code in it: inline, so that it needs no bucket, and readable. */
export async function relayTemplate(): Promise<string> {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: ['functions/relay.ts'],
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
  });
  // CloudFormation names inline code index.js, which is CommonJS. esbuild's own conversion adds a page of helpers.
  const code = (outputFiles[0]?.text ?? '')
    .replace(/^import (\{.*\}) from (".*");$/gm, 'const $1 = require($2);')
    .replace(/^export \{\s+handler\s+\};\n/m, 'exports.handler = handler;');
  return readFileSync(RELAY_TEMPLATE, 'utf8').replace(
    CODE,
    (_, indent) => `${indent}ZipFile: |\n${code.replace(/^(?=.)/gm, `${indent}  `)}\n`,
  );
}
