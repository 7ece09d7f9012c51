import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { common } from '../../../vitest.config.ts';

const MINUTE = 60_000;

export default defineConfig({
  test: {
    ...common,
    root: fileURLToPath(new URL('../../..', import.meta.url)),
    include: ['test/boot/vm/*.boot.ts'],
    reporters: ['verbose'],
    testTimeout: 40 * MINUTE,
    hookTimeout: 40 * MINUTE,
  },
});
