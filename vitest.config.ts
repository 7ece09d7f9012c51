import { defineConfig } from 'vitest/config';

/** These replace a module, or count on a pool of sockets that nobody has used. */
const NEED_FRESH_MODULES = ['test/stored/newer-release.test.ts', 'test/stack/sockets.test.ts'];

export const common = {
  setupFiles: ['test/support/laws.ts'],
  // The main process only waits, so no core is kept free for it.
  maxWorkers: '100%',
  chaiConfig: { truncateThreshold: 400 },
  testTimeout: 120_000,
  hookTimeout: 120_000,
  // No test may find real credentials or reach past loopback.
  env: {
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    POWERTOOLS_LOG_LEVEL: 'SILENT',
    POWERTOOLS_METRICS_DISABLED: 'true',
  },
};

export default defineConfig({
  test: {
    globalSetup: ['test/stack/unused-permissions.ts'],
    projects: [
      {
        test: {
          ...common,
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: ['test/peers/**', 'test/deploy/**', ...NEED_FRESH_MODULES],
          // Loading and warming up the pipeline takes longer than most files' tests.
          isolate: false,
        },
      },
      { test: { ...common, name: 'isolated', include: NEED_FRESH_MODULES } },
    ],
  },
});
