import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { type AddressInfo, connect as dial, type Server, type Socket } from 'node:net';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { signedTransport } from '../../cli/client/signed-transport.ts';
import { NETWORK_OPTIONS } from '../../functions/environment-host.ts';
import { loopbackCertificate } from '../../sandbox/aws/loopback-certificate.ts';
import { serve } from '../../sandbox/aws/serve.ts';
import { connect } from '../../shared/aws/clients.ts';
import type { Host } from '../../shared/aws/host.ts';
import { httpsTransport } from '../../shared/kube/https-transport.ts';
import { credentials } from '../org/support/signature.ts';

async function listening(server: Server) {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { sockets, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

async function cluster() {
  const certificate = loopbackCertificate();
  const server = https.createServer({ ...certificate, keepAliveTimeout: 600_000 }, (_, response) => response.end('{}'));
  const { sockets, address } = await listening(server);
  const endpoint = `https://${address}`;
  const certificateAuthority = Buffer.from(certificate.cert).toString('base64');
  const ask = () => httpsTransport({ endpoint, certificateAuthority, method: 'GET', path: '/version', headers: {} });
  return { sockets, address, endpoint, ask };
}

test('the clients of 300 accounts share their sockets', async () => {
  const { url, close } = await serve({ port: 0 });
  onTestFinished(close);
  const opened = vi.spyOn(http.Agent.prototype, 'createConnection');
  onTestFinished(() => opened.mockRestore());
  const settings = { partition: 'aws', region: 'us-east-1', memberRole: 'nodeyard-member' };
  const host = { settings, members: { ...NETWORK_OPTIONS, endpoint: url } } as Host;

  for (let index = 0; index < 300; index++) {
    const account = String(200_000_000_000 + index);
    const sts = connect(host, { account, region: 'us-east-1' }, 'read').client(STSClient);
    expect((await sts.send(new GetCallerIdentityCommand())).Account).toBe(account);
  }

  expect(opened.mock.calls.length).toBeGreaterThan(0);
  expect(opened.mock.calls.length).toBeLessThan(5);
});

test('a visit to 200 clusters keeps the sockets of the last 128', async () => {
  const clusters = await Promise.all(Array.from({ length: 200 }, cluster));

  for (const { ask } of clusters) await ask();

  const kept = () => clusters.map(({ sockets }) => sockets.size);
  await expect.poll(kept).toEqual([...Array(72).fill(0), ...Array(128).fill(1)]);
});

describe('with HTTPS_PROXY', () => {
  /** It tunnels to the one address that it is given. */
  async function proxyTo(allowed: string) {
    const tunnels: string[] = [];
    const server = http.createServer().on('connect', ({ url = '' }, socket) => {
      tunnels.push(url);
      if (url !== allowed) return void socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
      const upstream = dial(Number(url.split(':')[1]), '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
      for (const end of [socket, upstream]) end.on('error', () => end.destroy());
      socket.pipe(upstream).pipe(socket);
    });
    for (const name of ['no_proxy', 'NO_PROXY', 'https_proxy', 'npm_config_https_proxy']) vi.stubEnv(name, '');
    vi.stubEnv('HTTPS_PROXY', `http://${(await listening(server)).address}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    return tunnels;
  }

  test('a cluster is reached through the proxy, under its own authority, unless NO_PROXY names it', async () => {
    const { address, ask } = await cluster();
    const tunnels = await proxyTo(address);

    vi.stubEnv('NO_PROXY', '127.0.0.1');
    expect([(await ask()).status, tunnels.length]).toEqual([200, 0]);
    vi.stubEnv('NO_PROXY', '');
    expect([(await ask()).status, tunnels]).toEqual([200, [address]]);
  });

  test('AWS and a deployed stack are reached through it too, and their certificates are still checked', async () => {
    const { address, endpoint } = await cluster();
    const tunnels = await proxyTo(address);
    const place = { region: 'us-east-1', credentials };
    const sts = new STSClient({ ...NETWORK_OPTIONS, ...place, endpoint, maxAttempts: 1 } as object);
    const halt = { method: 'POST', path: '/fleets/one/halt', headers: {} };

    await expect(sts.send(new GetCallerIdentityCommand())).rejects.toThrow(/self.signed/);
    await expect(signedTransport(endpoint, place)(halt)).rejects.toThrow(/self.signed/);

    expect(tunnels).toEqual([address, address]);
  });
});
