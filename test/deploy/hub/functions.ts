import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from './programs.ts';

/** One invocation, as moto_hub.py describes it. */
export interface FunctionCall {
  name: string;
  version: string;
  arn: string;
  /** Holds the code that was uploaded for this version. */
  root: string;
  handler: string;
  timeout: number;
  environment: Record<string, string>;
  event: unknown;
}

export interface FunctionAnswer {
  payload: string;
  failed: boolean;
}

const LAMBDAS_DESCRIPTORS = 1024;

export const failure = (errorType: string): FunctionAnswer => ({
  payload: JSON.stringify({ errorType, errorMessage: '' }),
  failed: true,
});

function headersFor({ arn, timeout }: FunctionCall) {
  const root = `1-${Math.floor(Date.now() / 1000).toString(16)}-${randomBytes(12).toString('hex')}`;
  return {
    'lambda-runtime-aws-request-id': randomUUID(),
    'lambda-runtime-deadline-ms': String(Date.now() + timeout * 1000),
    'lambda-runtime-invoked-function-arn': arn,
    'lambda-runtime-trace-id': `Root=${root};Parent=${randomBytes(8).toString('hex')};Sampled=1`,
  };
}

/** Runs functions as Lambda does: under AWS's runtime client on Node 24, one invocation at a time in each process. */
export function createFunctions(folder: string, environmentOf: (name: string) => Record<string, string>) {
  const client = join(folder, 'runtime-client.mjs');
  copyFileSync(installed('runtime/node_modules/aws-lambda-ric/index.mjs'), client);
  copyFileSync(new URL('runtime-api.cjs', import.meta.url), join(folder, 'rapid-client.node.js'));
  const log = openSync(join(folder, 'hub.log'), 'a');
  const processes = new Set<ChildProcess>();
  const idle = new Map<string, ChildProcess[]>();

  function start({ name, version, root, handler, environment }: FunctionCall): ChildProcess {
    const env = {
      ...environment,
      ...environmentOf(name),
      _HANDLER: handler,
      LAMBDA_TASK_ROOT: root,
      AWS_EXECUTION_ENV: 'AWS_Lambda_nodejs24.x',
      AWS_LAMBDA_RUNTIME_API: '127.0.0.1:9',
      AWS_LAMBDA_FUNCTION_NAME: name,
      AWS_LAMBDA_FUNCTION_VERSION: version,
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: '1024',
      AWS_LAMBDA_LOG_GROUP_NAME: `/aws/lambda/${name}`,
      AWS_LAMBDA_LOG_STREAM_NAME: version,
    };
    const line = ['-c', `ulimit -n ${LAMBDAS_DESCRIPTORS} && exec "$@"`, 'sh', installed('bin/node'), client];
    const child = spawn('/bin/sh', line, { env, cwd: root, stdio: ['ignore', log, log, 'ipc'] });
    processes.add(child);
    return child.once('exit', () => processes.delete(child));
  }

  async function run(call: FunctionCall): Promise<FunctionAnswer> {
    const key = `${call.name} ${call.version} ${call.root}`;
    const warm = idle.get(key)?.filter((one) => processes.has(one)) ?? [];
    const child = warm.pop() ?? start(call);
    idle.set(key, warm);
    const signal = AbortSignal.timeout(call.timeout * 1000);
    const answered = new AbortController();
    child.send({ bodyJson: JSON.stringify(call.event), headers: headersFor(call) });
    try {
      const [answer] = await Promise.race([
        once(child, 'message', { signal }),
        once(child, 'exit', answered).then(() => [failure('Runtime.ExitError')]),
      ]);
      idle.get(key)?.push(child);
      return answer;
    } catch {
      child.kill('SIGKILL');
      return failure('Sandbox.Timedout');
    } finally {
      answered.abort();
    }
  }

  function stop(): void {
    for (const child of processes) child.kill('SIGKILL');
  }

  return { run, stop };
}
