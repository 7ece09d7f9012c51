import { isBuiltin } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { BuildOptions, Plugin } from 'esbuild';
import { prunableSchemas } from './prunable-schemas.ts';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** Importing one of Node's modules loads all that it offers: `node:http` loads a WebSocket client. This does not. */
const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind }) =>
      isBuiltin(path) && kind !== 'dynamic-import' ? { path, namespace: 'builtin', sideEffects: false } : undefined,
    );
    onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}')`,
    }));
  },
};

export const BUNDLING = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  format: 'esm',
  minify: true,
  // The SDK's ES modules can be pruned, and its CommonJS cannot.
  mainFields: ['module', 'main'],
  // A native module.
  external: ['fs-native-extensions'],
  plugins: [prunableSchemas, lazyBuiltins],
  logLevel: 'warning',
} satisfies BuildOptions;
