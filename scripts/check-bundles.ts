// Checks what `npm run package` made: the definitions are the sources, and every bundle loads and answers an event.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { unzipSync } from 'fflate';
import { proxyEvent } from '../sandbox/engine/api-gateway.ts';
import type { Handler } from '../sandbox/engine/lambda.ts';
import { loadStack } from '../sandbox/engine/stack.ts';
import { sum } from '../shared/spec/sum.ts';
import { useEveryFunction } from '../test/support/every-function.ts';
import { openYard } from '../test/support/open-yard.ts';
import { ROOT } from './bundling.ts';

const stack = loadStack('prod', { partition: 'aws', account: '111122223333', region: 'us-east-1' });
const names = Object.keys(stack.functions);
const work = mkdtempSync(join(tmpdir(), 'nodeyard-bundles-'));
const urlOf = (name: string): string => pathToFileURL(join(work, name, 'index.mjs')).href;

function unpack(name: string): void {
  mkdirSync(join(work, name));
  const files = unzipSync(readFileSync(join(ROOT, '.build', `${name}.zip`)));
  for (const [file, content] of Object.entries(files)) writeFileSync(join(work, name, file), content);
}

function checkDefinitions(): void {
  const { Resources } = JSON.parse(
    readFileSync(join(ROOT, '.serverless/cloudformation-template-update-stack.json'), 'utf8'),
  );
  // Packaging fills in the functions' ARNs, and writes out the default query language.
  const withoutResources = (json: string) =>
    JSON.parse(json, (key, value) =>
      key === 'Resource' || key === 'FunctionName' || value === 'JSONPath' ? undefined : value,
    );
  for (const { id, definition } of Object.values(stack.stateMachines)) {
    const [packaged] = Resources[id].Properties.DefinitionString['Fn::Sub'];
    assert.deepEqual(withoutResources(packaged), withoutResources(JSON.stringify(definition)));
  }
}

/** Runs a script in a process of its own, set up as Lambda would, and gives the last line that it prints. */
function inLambda(name: string, script: string): string {
  const env = {
    ...stack.environment,
    LAMBDA_TASK_ROOT: join(work, name),
    AWS_EXECUTION_ENV: 'AWS_Lambda_nodejs24.x',
    AWS_XRAY_DAEMON_ADDRESS: '127.0.0.1:9',
    AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    _X_AMZN_TRACE_ID: 'Root=1-5759e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=0',
  };
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], { env, encoding: 'utf8' });
  return output.trim().split('\n').at(-1) ?? '';
}

function importMilliseconds(name: string): number {
  const script = `const from = performance.now(); await import('${urlOf(name)}'); console.log(performance.now() - from)`;
  return Math.round(Math.min(...[1, 2, 3].map(() => Number(inLambda(name, script)))));
}

/** With no host given, the settings come from the environment and the grants from the packaged configuration. */
function checkEnvironmentHost(): void {
  const request = { method: 'GET', path: '/installation', headers: {} };
  const event = JSON.stringify(proxyEvent(stack, 'arn:aws:iam::111122223333:role/platform-admin', request));
  const script = `const { handler } = await import('${urlOf('api')}'); console.log((await handler(${event}, {})).body)`;
  assert.equal(JSON.parse(inLambda('api', script)).account, stack.account);
}

/** Runs the pipeline on simulated AWS with the bundles in the place of the sources. */
async function functionsThatAnswer(): Promise<Set<string>> {
  const answered = new Set<string>();
  async function loadHandler({ name }: { name: string }): Promise<Handler> {
    const { handler } = await import(urlOf(name));
    return async (event, context) => {
      const answer = await handler(event, context);
      answered.add(name);
      return answer;
    };
  }
  const yard = await openYard({ loadHandler });
  await useEveryFunction(yard).finally(yard.close);
  return answered;
}

try {
  Object.assign(process.env, { POWERTOOLS_LOG_LEVEL: 'SILENT', POWERTOOLS_METRICS_DISABLED: 'true' });
  checkDefinitions();
  names.forEach(unpack);
  checkEnvironmentHost();
  const answered = await functionsThatAnswer();
  assert.deepEqual(
    names.filter((name) => !answered.has(name)),
    [],
    'These bundles answered no event.',
  );
  const kilobytes = (name: string) =>
    Math.round(sum(readdirSync(join(work, name)).map((file) => statSync(join(work, name, file)).size)) / 1000);
  console.table(Object.fromEntries(names.map((name) => [name, { kB: kilobytes(name), ms: importMilliseconds(name) }])));
} finally {
  rmSync(work, { recursive: true });
}
