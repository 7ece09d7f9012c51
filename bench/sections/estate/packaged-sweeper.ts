// The sweeper's archive as it is deployed, in a process with Lambda's limit on descriptors and its time-out.

import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { unzipSync } from 'fflate';
import { exampleConfig } from '../../../sandbox/engine/stack.ts';
import { inRepository } from '../../harness/nodeyard.ts';
import type { Yard } from './wire.ts';

const run = promisify(execFile);
const DESCRIPTORS = 1024;

export async function packageSweeper(): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'nodeyard-sweeper-'));
  // So that one round covers every group at once.
  const config = join(folder, 'unlimited.json');
  writeFileSync(
    config,
    JSON.stringify({ ...(exampleConfig() as object), limits: { driftChecksPerHour: 'unlimited' } }),
  );
  const script = `import('./scripts/bundle-functions.ts').then(({ bundleFunctions }) =>
    bundleFunctions({ sweeper: 'functions/triggers/sweeper.handler' }, ${JSON.stringify(config)}))`;
  await run('npx', ['tsx', '-e', script], { cwd: inRepository('.') });
  process.once('exit', () => rmSync(folder, { recursive: true }));
  const files = unzipSync(readFileSync(inRepository('.build/sweeper.zip')));
  for (const [file, content] of Object.entries(files)) writeFileSync(join(folder, file), content);
  return folder;
}

/** Gives the metrics that the sweep reported. */
export async function sweepOnce(yard: Yard, folder: string, awsUrl: string): Promise<Record<string, number>> {
  const { environment, functions, account, partition } = yard.engine.stack;
  const timeout = (functions.sweeper?.timeout ?? 0) * 1000;
  const { accessKeyId, secretAccessKey } = yard.aws.credentialsFor({ account, partition, roleName: 'sweeper' });
  const env = {
    ...environment,
    LAMBDA_TASK_ROOT: folder,
    AWS_ENDPOINT_URL: awsUrl,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
  };
  const script = `const endsAt = Date.now() + ${timeout};
    const { handler } = await import('./index.mjs');
    await handler({}, { getRemainingTimeInMillis: () => endsAt - Date.now() });`;
  const line = [`ulimit -n ${DESCRIPTORS} && exec "$@"`, 'sh', process.execPath, '--input-type=module', '-e', script];
  const { stdout, stderr } = await run('/bin/sh', ['-c', ...line], { env, cwd: folder, timeout, maxBuffer: 2 ** 26 });
  const firstError = stderr.split('\n').find((entry) => entry.includes('"ERROR"'));
  if (firstError) console.error(firstError.slice(0, 1000));
  return JSON.parse(stdout.split('\n').find((entry) => entry.includes('"_aws"')) ?? '{}');
}
