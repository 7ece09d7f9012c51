import { readFile } from 'node:fs/promises';
import type { Plugin } from 'esbuild';

/** The SDK's schemas have computed keys, which esbuild must assume to have effects. Written out, unused ones are dropped. */
export const prunableSchemas: Plugin = {
  name: 'prunable-schemas',
  setup({ onLoad }) {
    onLoad({ filter: /@aws-sdk[\\/].*[\\/]schemas[\\/]schemas_\d+\.js$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const texts = new Map([...source.matchAll(/^const (_\w+) = (".*");$/gm)].map(([, name, text]) => [name, text]));
      return {
        contents: source.replace(/\[(_\w+)\]:/g, (key, name) => (texts.has(name) ? `${texts.get(name)}:` : key)),
      };
    });
  },
};
