// Builds the command line and the library into dist/.
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundleCli } from './bundle-cli.ts';
import { BUNDLING, ROOT } from './bundling.ts';
import { licenceNotices } from './licence-notices.ts';

const DIST = join(ROOT, 'dist');

rmSync(DIST, { recursive: true, force: true });
const results = await Promise.all([
  bundleCli(DIST),
  build({
    ...BUNDLING,
    entryPoints: ['cli/library.ts'],
    target: 'node20',
    outdir: DIST,
    minify: false,
    // Callers combine the exported schemas with their own, which takes one copy of zod.
    external: ['zod', ...BUNDLING.external],
    metafile: true,
  }),
]);
const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeFileSync(join(DIST, 'THIRD-PARTY-NOTICES.txt'), licenceNotices(inputs));
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
  cwd: ROOT,
  stdio: 'inherit',
});
