import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { EC2Client } from '@aws-sdk/client-ec2';
import { expect, onTestFinished, test } from 'vitest';
import type { Aws } from '../../shared/aws/clients.ts';
import { discoverAccountDefaults } from '../../shared/aws/discover/account-defaults.ts';
import type { Spec } from '../../shared/spec/request/node-group.ts';

const PAGE = `<!doctype html>
<html lang=en>
<title>500 Internal Server Error</title>
<h1>Internal Server Error</h1>
<p>The server encountered an internal error and was unable to complete your request.</p>
`;
const named = (code: string) =>
  `<Response><Errors><Error><Code>${code}</Code><Message>No.</Message></Error></Errors></Response>`;

async function defaultsFrom(status: number, body: string) {
  const server = createServer((_request, response) => response.writeHead(status).end(body)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
  const client = new EC2Client({ endpoint, credentials, region: 'us-east-1', maxAttempts: 1 });
  onTestFinished(() => {
    client.destroy();
    server.close();
  });
  const aws = { account: endpoint, region: 'us-east-1', host: {}, client: () => client } as unknown as Aws;
  return discoverAccountDefaults(aws, { volumes: {}, metadata: {} } as Spec, {});
}

test.each([
  [500, PAGE],
  [400, named('InvalidAction')],
  [501, ''],
])('a read that the endpoint lacks (%i) is unchecked', async (status, body) => {
  expect((await defaultsFrom(status, body)).ebsKey).toBe('unchecked');
});

test("a failure of EC2's own still ends discovery, to be tried again", async () => {
  await expect(defaultsFrom(500, named('InternalError'))).rejects.toMatchObject({ name: 'InternalError' });
});
