import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import base from '../../../vitest.config.ts';

const MINUTE = 60_000;

export default defineConfig({
  test: {
    ...base.test,
    root: fileURLToPath(new URL('../../..', import.meta.url)),
    include: ['test/boot/vm/*.boot.ts'],
    globalSetup: [],
    reporters: ['verbose'],
    testTimeout: 40 * MINUTE,
    hookTimeout: 40 * MINUTE,
  },
});
