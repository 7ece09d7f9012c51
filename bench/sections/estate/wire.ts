// Puts a simulation's AWS, hub services and clusters on loopback sockets.
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import { loopbackCertificate } from '../../../sandbox/aws/loopback-certificate.ts';
import type { RequestHandler } from '../../../sandbox/engine/hub-endpoint.ts';
import type { openYard } from '../../../test/support/open-yard.ts';

export type Yard = Awaited<ReturnType<typeof openYard>>;

const CALL_MILLISECONDS = 100;

interface Request {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: string;
}
type Answer = { status: number; headers?: Record<string, string>; body: string | Uint8Array };

export async function openWire(current: () => Yard) {
  const certificate = loopbackCertificate();
  const counts = { calls: 0, sockets: 0, mostSockets: 0 };
  /** Their clusters take a connection and never answer. */
  const silentAccounts = new Set<string>();

  async function listen(server: http.Server, answer: (request: Request) => Promise<Answer | undefined>) {
    server.on('connection', (socket) => {
      counts.mostSockets = Math.max(counts.mostSockets, ++counts.sockets);
      socket.once('close', () => counts.sockets--);
    });
    server.on('request', async (request, response) => {
      counts.calls++;
      const [body] = await Promise.all([text(request), pause(CALL_MILLISECONDS)]);
      const url = new URL(request.url ?? '/', 'http://127.0.0.1');
      const headers = request.headers as Request['headers'];
      const reply = await answer({ method: request.method ?? 'GET', url, headers, body });
      if (reply) response.writeHead(reply.status, reply.headers).end(reply.body);
    });
    // Left to the client, so that the count of sockets is the client's doing.
    server.keepAliveTimeout = 600_000;
    await once(server.unref().listen(0, '127.0.0.1'), 'listening');
    return `127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  const aws = await listen(http.createServer(), async ({ url, ...request }) => {
    const yard = current();
    if (!/\/(dynamodb|states|events)\/aws4_request/.test(request.headers.authorization ?? '')) {
      return yard.aws.answer({ ...request, path: url.pathname, query: url.searchParams });
    }
    const { response } = await (yard.host.hub.requestHandler as RequestHandler).handle(request as never);
    return { status: response.statusCode, headers: response.headers, body: response.body };
  });

  const served = { origin: '', certificateAuthority: Buffer.from(certificate.cert).toString('base64') };
  const clusters = await listen(https.createServer(certificate), async ({ url, ...request }) => {
    const [, prefix = '', path = ''] = /^(\/clusters\/\w+)(.*)$/.exec(url.pathname + url.search) ?? [];
    const endpoint = served.origin + prefix;
    const { aws } = current();
    if (silentAccounts.has(aws.contextOf().cloud.endpoints[endpoint]?.account ?? '')) return undefined;
    return aws.kubeTransport({ ...request, endpoint, certificateAuthority: served.certificateAuthority, path });
  });
  served.origin = `https://${clusters}`;
  return { awsUrl: `http://${aws}`, served, counts, silentAccounts };
}
