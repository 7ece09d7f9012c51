import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { createApiClient } from '../../cli/client/api-client.ts';
import { signedTransport } from '../../cli/client/signed-transport.ts';
import { refusalOf, WORKERS } from './support/fixtures.ts';
import { credentials, isSigned } from './support/signature.ts';

const FUNCTIONS_OWN_500 = -500;

/** Answers with `statuses` in turn, and then with 200. */
async function gateway(...statuses: number[]) {
  const seen: IncomingMessage[] = [];
  const server = createServer(async (request, response) => {
    seen.push(request);
    const status = isSigned(request, await text(request)) ? (statuses.shift() ?? 200) : 403;
    const headers = status === FUNCTIONS_OWN_500 ? { 'x-correlation-id': 'abc' } : {};
    response.writeHead(Math.abs(status), headers).end(JSON.stringify({ message: `status ${status}` }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/prod/`;
  return { seen, url, api: createApiClient(signedTransport(url, { region: 'eu-west-1', credentials })) };
}

test('paths, queries and bodies are signed as API Gateway checks them, below the stage', async () => {
  const { api, seen } = await gateway();

  await api.listGroups({ name: 'gpu *+ü', after: WORKERS });
  await api.getEvent('a:b c');
  await api.setFreeze({ frozen: true, reason: 'Störung' });

  expect(seen.map(({ url }) => url?.split('?')[0])).toEqual(['/prod/groups', '/prod/events/a%3Ab%20c', '/prod/freeze']);
});

test('a change that timed out is sent again with the same key, and one without a key is not', async () => {
  const { api, seen } = await gateway(504, 200, 504);

  await api.scaleGroup(WORKERS, 3);
  await expect(api.haltFleet('apply-1')).rejects.toMatchObject({ name: 'Transient' });

  const [first, second, ...rest] = seen.map(({ headers }) => headers['idempotency-key']);
  expect([second, rest.length]).toEqual([first, 1]);
});

test("the gateway's own 500, which it gives when Lambda is throttled, is waited out, and the function's is not", async () => {
  const throttled = await gateway(500, 500);
  const broken = await gateway(FUNCTIONS_OWN_500);

  await throttled.api.haltFleet('apply-1');
  await expect(broken.api.installation()).rejects.toMatchObject({ name: 'Transient' });

  expect([throttled.seen.length, broken.seen.length]).toEqual([3, 1]);
});

test("the gateway's own 403 is a denial", async () => {
  const { url } = await gateway();
  const api = createApiClient(signedTransport(url, { region: 'us-east-1', credentials }));

  expect((await refusalOf(api.installation())).problems).toMatchObject([{ code: 'GatewayDenied' }]);
});

test("the gateway's account of a bad signature is cut before it quotes the session token", async () => {
  const message =
    "The request signature we calculated does not match.\n\nThe Canonical String for this request should have been\n'GET\nx-amz-security-token:SESSION";
  const api = createApiClient(async () => ({ status: 403, headers: {}, body: JSON.stringify({ message }) }));

  const [found] = (await refusalOf(api.installation())).problems;

  expect(found?.message).toContain('does not match');
  expect(found?.message).not.toContain('SESSION');
});

test('a target that is some other web site is named as the fault', async () => {
  const api = createApiClient(async () => ({ status: 200, headers: {}, body: '<html>' }));

  await expect(api.installation()).rejects.toMatchObject({ code: 'UnexpectedAnswer' });
});
