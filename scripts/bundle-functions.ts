import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { build } from 'esbuild';
import { zipSync } from 'fflate';
import pMap from 'p-map';
import { parse } from 'yaml';
import { CONFIG_FILE } from '../functions/environment-host.ts';
import { Refusal } from '../shared/spec/errors.ts';
import { parseOperatorConfig } from '../shared/spec/operator-config/parse.ts';
import { BUNDLING, ROOT } from './bundling.ts';

const OUT = '.build';

/** A fixed date makes equal code give equal archives, which the framework then does not upload again. */
const ARCHIVE_DATE = new Date(2000, 0, 1);

function validatedConfig(path: string): string {
  try {
    return JSON.stringify(parseOperatorConfig(parse(readFileSync(resolve(ROOT, path), 'utf8'), { merge: true })));
  } catch (error) {
    const problems = error instanceof Refusal ? error.problems : [{ path: '', message: (error as Error).message }];
    const lines = problems.map(({ path: field, message }) => `  ${field ? `${field}: ` : ''}${message}`);
    throw new Error([`The operator configuration ${path} is not valid.`, ...lines].join('\n'));
  }
}

/** Makes .build/NAME.zip of each handler and the operator's configuration, and gives the archives by name. */
export async function bundleFunctions(
  handlers: Record<string, string>,
  configPath: string,
): Promise<Record<string, string>> {
  const config = Buffer.from(validatedConfig(configPath));
  rmSync(join(ROOT, OUT), { recursive: true, force: true });
  mkdirSync(join(ROOT, OUT));

  async function bundle([name, handler]: [string, string]): Promise<[string, string]> {
    const { outputFiles } = await build({
      ...BUNDLING,
      entryPoints: { index: handler.replace(/\.handler$/, '.ts') },
      target: 'node24',
      // Parsing is most of a cold start, so what is loaded on use goes into files of its own.
      splitting: true,
      outdir: OUT,
      outExtension: { '.js': '.mjs' },
      write: false,
    });
    const code = outputFiles.map(({ path, contents }) => [basename(path), contents] as const);
    const files = { ...Object.fromEntries(code), [CONFIG_FILE]: config };
    const archive = `${OUT}/${name}.zip`;
    // Lambda reads the files as another user, so they are marked as Unix files that anybody may read.
    writeFileSync(join(ROOT, archive), zipSync(files, { mtime: ARCHIVE_DATE, os: 3, attrs: 0o100644 << 16 }));
    return [name, archive];
  }

  return Object.fromEntries(await pMap(Object.entries(handlers), bundle, { concurrency: 4 }));
}
