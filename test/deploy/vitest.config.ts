import { defineConfig } from 'vitest/config';
import peers from '../peers/vitest.config.ts';

export default defineConfig({ test: { ...peers.test, include: ['test/deploy/**/*.test.ts'], testTimeout: 240_000 } });
