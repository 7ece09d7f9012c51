import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type BuildResult, build, type Plugin } from 'esbuild';
import { readYamlAsset } from '../sandbox/engine/assets.ts';
import { BUNDLING, ROOT } from './bundling.ts';

const yamlIn = (folder: string): string[] =>
  readdirSync(join(ROOT, folder)).flatMap((name) => (name.endsWith('.yml') ? [`${folder}/${name}`] : []));

/** Parsing the stack's YAML would add a tenth of a second to every command. */
function inlinedAssets(): string {
  const paths = ['serverless.yml', 'nodeyard.config.yml', ...['stack', 'statemachines', 'deploy'].flatMap(yamlIn)];
  const documents = Object.fromEntries(paths.map((path) => [path, JSON.stringify(readYamlAsset(path))]));
  return `const documents = ${JSON.stringify(documents)};
    export const readYamlAsset = (path) => JSON.parse(documents[path]);`;
}

/** The engine gives the interpreter every task and dynalite its store, so neither reaches what it imports for those. */
const UNREACHED = /^(@aws-sdk\/client-lambda|@aws-sdk\/credential-providers|asl-validator|level|memory-level)$/;

const engine: Plugin = {
  name: 'engine',
  setup({ onLoad, onResolve }) {
    onLoad({ filter: /sandbox[\\/]engine[\\/]assets\.ts$/ }, () => ({ contents: inlinedAssets() }));
    onResolve({ filter: UNREACHED }, ({ path, importer }) =>
      importer.includes('node_modules') ? { path, namespace: 'unreached' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'unreached' }, () => ({ contents: 'module.exports = {}' }));
  },
};

/** Bundled in one step, all that is loaded on use would keep its unused code too. Chunks are pruned. */
const pruneIntoChunks = (outdir: string) =>
  build({
    ...BUNDLING,
    entryPoints: ['cli/main.ts'],
    outdir,
    splitting: true,
    minify: false,
    minifySyntax: true,
    define: { 'process.env.AWS_XRAY_DAEMON_ADDRESS': 'undefined' },
    plugins: [...BUNDLING.plugins, engine],
    metafile: true,
  });

/** One function of `require`, as V8 can cache it. A chunk still runs only when it is first used. */
const joinChunks = (entry: string, outfile: string) =>
  build({
    ...BUNDLING,
    entryPoints: [entry],
    outfile,
    format: 'cjs',
    target: 'node20',
    supported: { 'dynamic-import': false },
    banner: { js: '(function (require) { "use strict";' },
    footer: { js: '})' },
    // The warnings would be about libraries' code, which esbuild can no longer tell from ours.
    logLevel: 'error',
  });

/** esbuild leaves such characters in regular expressions, and one is enough for V8 to hold the source in twice the space. */
const asAscii = (source: string): string =>
  source.replace(/[\u0080-\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Writes program.js, and main.js, which launches it. */
export async function bundleCli(outdir: string): Promise<BuildResult<{ metafile: true }>> {
  const [chunks, program] = [resolve(ROOT, outdir, 'chunks'), resolve(ROOT, outdir, 'program.js')];
  const result = await pruneIntoChunks(chunks);
  await joinChunks(join(chunks, 'main.js'), program);
  rmSync(chunks, { recursive: true });
  const source = asAscii(readFileSync(program, 'utf8'));
  writeFileSync(program, source);
  const digest = createHash('sha256').update(source).digest('hex');
  const define = { PROGRAM_DIGEST: JSON.stringify(digest) };
  await build({ ...BUNDLING, entryPoints: { main: 'cli/launch.ts' }, target: 'node20', outdir, define });
  return result;
}
