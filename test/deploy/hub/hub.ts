import { execFile } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { loopbackCertificate } from '../../../sandbox/aws/loopback-certificate.ts';
import { authorize } from '../../../sandbox/aws/policy/authorizer.ts';
import { serve } from '../../../sandbox/aws/serve.ts';
import { serveRequest } from '../../../sandbox/engine/api-gateway.ts';
import { shippedPolicies } from '../../../sandbox/engine/shipped-policies.ts';
import { loadStack } from '../../../sandbox/engine/stack.ts';
import { bundleCli } from '../../../scripts/bundle-cli.ts';
import { ROOT } from '../../../scripts/bundling.ts';
import { credentials, isSigned } from '../../org/support/signature.ts';
import { OFFLINE, startServer } from '../../peers/served-process.ts';
import { createFunctions, type FunctionCall, failure } from './functions.ts';
import { installed } from './programs.ts';

export const PLACE = { partition: 'aws', account: '111122223333', region: 'eu-west-1' };
export const PREFIX = 'nodeyard-prod';
const CALLER = `arn:aws:sts::${PLACE.account}:assumed-role/platform-admin/test`;

/** Each gives the name of the error to answer with, or nothing to let the call through. */
interface Faults {
  invocation?(call: FunctionCall): string | undefined;
  table?(functionName: string, operation: string): string | undefined;
  isApiThrottled?(): boolean;
}

type Answer = { status: number; headers?: Record<string, string>; body: string };

/**
 * The hub is moto, with the deployed code run as Lambda runs it and a stand-in for API Gateway. The member accounts and
 * their clusters are the sandbox, which enforces the shipped roles.
 */
export async function startHub() {
  const folder = mkdtempSync(join(tmpdir(), 'nodeyard-hub-'));
  const write = (name: string, content: string) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const faults: Faults = {};
  const invocations: FunctionCall[] = [];
  const datagrams: string[] = [];
  const servers: http.Server[] = [];

  async function listen(server: http.Server, answer: (request: http.IncomingMessage, body: string) => Promise<Answer>) {
    server.on('request', async (request, response) => {
      const broken = (error: Error): Answer => ({ status: 502, body: error.message });
      const { status, headers, body } = await answer(request, await text(request)).catch(broken);
      response.writeHead(status, headers).end(body);
    });
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  const stack = loadStack('prod', PLACE);
  const members = await serve({ port: 0, speed: 100 });
  const policies = shippedPolicies(stack);
  members.aws.authorize = (call) => authorize(policies, call, members.aws.contextOf(call));

  const xray = createSocket('udp4').on('message', (message) => datagrams.push(message.toString()));
  await once(xray.bind(0, '127.0.0.1'), 'listening');

  const table = await listen(http.createServer(), async ({ headers }, body) => {
    const { authorization = '', 'x-amz-target': target = '' } = headers as Record<string, string>;
    const { roleName = '' } = members.aws.callerOf(/Credential=(\w+)/.exec(authorization)?.[1] ?? '');
    const json = { 'content-type': 'application/x-amz-json-1.0' };
    const error = faults.table?.(roleName, target.split('.')[1] ?? '');
    if (error) return { status: 400, headers: json, body: JSON.stringify({ __type: error, message: 'Injected' }) };
    const sent = { ...json, authorization, 'x-amz-target': target };
    const answer = await fetch(moto.url, { method: 'POST', headers: sent, body });
    return { status: answer.status, headers: json, body: await answer.text() };
  });

  const functions = createFunctions(folder, (name) => {
    const keys = members.aws.credentialsFor({ ...PLACE, roleName: name.slice(PREFIX.length + 1) });
    return {
      ...OFFLINE,
      AWS_REGION: PLACE.region,
      AWS_ACCESS_KEY_ID: keys.accessKeyId,
      AWS_SECRET_ACCESS_KEY: keys.secretAccessKey,
      AWS_ENDPOINT_URL: members.url,
      AWS_ENDPOINT_URL_DYNAMODB: `http://${table}`,
      AWS_ENDPOINT_URL_SFN: moto.url,
      AWS_ENDPOINT_URL_EVENTBRIDGE: moto.url,
      AWS_XRAY_DAEMON_ADDRESS: `127.0.0.1:${xray.address().port}`,
    };
  });
  const runner = await listen(http.createServer(), async (_, body) => {
    const call: FunctionCall = JSON.parse(body);
    invocations.push(call);
    const error = faults.invocation?.(call);
    return { status: 200, body: JSON.stringify(error ? failure(error) : await functions.run(call)) };
  });

  const script = fileURLToPath(new URL('moto_hub.py', import.meta.url));
  const moto = await startServer(installed('bin/python'), ['-B', script, `http://${runner}`, folder], {
    AWS_REGION: PLACE.region,
    MOTO_ACCOUNT_ID: PLACE.account,
  });
  const client = <Client>(Class: new (config: object) => Client) =>
    new Class({ endpoint: moto.url, region: PLACE.region, credentials });
  const lambda = client(LambdaClient);

  async function invoke(name: string, event: unknown) {
    const command = new InvokeCommand({ FunctionName: `${PREFIX}-${name}`, Payload: JSON.stringify(event) });
    const { Payload, FunctionError } = await lambda.send(command);
    if (FunctionError) throw new Error(`${name} failed: ${Payload?.transformToString()}`);
    return JSON.parse(Payload?.transformToString() ?? '');
  }

  const certificate = loopbackCertificate();
  const gateway = await listen(https.createServer(certificate), async (request, body) => {
    const { method = '', url = '' } = request;
    if (!isSigned(request, body)) return { status: 403, body: '{"message":"Forbidden"}' };
    if (faults.isApiThrottled?.()) return { status: 500, body: '{"message": "Internal server error"}' };
    const call = { method, path: url.replace('/prod', ''), headers: request.headers as Record<string, string>, body };
    return serveRequest(stack, { invoke, running: new Map() }, CALLER, call);
  });

  const target = `https://${gateway}/prod`;

  await bundleCli(join(folder, 'cli'));
  write('cli/package.json', '{ "type": "module" }');
  const shell = {
    ...OFFLINE,
    HOME: folder,
    AWS_REGION: PLACE.region,
    AWS_ENDPOINT_URL: moto.url,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    NODE_EXTRA_CA_CERTS: write('gateway.pem', certificate.cert),
    NODEYARD_PROGRAM: join(folder, 'cli/main.js'),
    SLS_TELEMETRY_DISABLED: '1',
    SLS_NOTIFICATIONS_MODE: 'off',
    npm_config_update_notifier: 'false',
  };

  /** With `node` first on the PATH. */
  async function exec(node: string, program: string, words: string[]) {
    const env = { ...shell, PATH: `${dirname(node)}:${process.env.PATH}` };
    const ended = await promisify(execFile)(program, words, { cwd: ROOT, env }).catch((error) => error);
    return { exit: ended.code ?? ended.signal ?? 0, stdout: ended.stdout, output: ended.stdout + ended.stderr };
  }

  return {
    members: members.aws,
    faults,
    invocations,
    datagrams,
    write,
    client,
    invoke,
    log: () => readFileSync(join(folder, 'hub.log'), 'utf8'),
    smoke: (...words: string[]) => exec(process.execPath, 'bash', ['scripts/smoke.sh', '--target', target, ...words]),
    npm: (node: string, ...words: string[]) => exec(node, 'npm', words),
    async nodeyard(...words: string[]) {
      const line = [join(folder, 'cli/main.js'), ...words, '--json', '--target', target];
      const { exit, stdout, output } = await exec(process.execPath, process.execPath, line);
      return { exit, output, json: JSON.parse(stdout) };
    },
    async stop() {
      await moto.stop();
      functions.stop();
      xray.close();
      for (const server of servers) server.close().closeAllConnections();
      await members.close();
      rmSync(folder, { recursive: true });
    },
  };
}

export type Hub = Awaited<ReturnType<typeof startHub>>;
