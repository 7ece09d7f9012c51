import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { loopbackCertificate } from '../../sandbox/aws/loopback-certificate.ts';
import { createSimulatedAws } from '../../sandbox/aws/simulated-aws.ts';
import { RELAY_TEMPLATE, relayTemplate } from '../../scripts/relay-template.ts';
import { openCluster } from '../../shared/kube/cluster.ts';
import { listNodes } from '../../shared/kube/nodes.ts';
import { connectAs } from './support/member.ts';
import { noRoute, serveRelay, shippedRelay } from './support/relay.ts';

const certificate = loopbackCertificate();
const certificateAuthority = Buffer.from(certificate.cert).toString('base64');

async function apiServer(answer: (query: URLSearchParams) => object = () => ({})) {
  const seen: IncomingMessage[] = [];
  const server = createServer(certificate, (request, response) => {
    seen.push(request);
    response.end(JSON.stringify(answer(new URLSearchParams(request.url?.split('?')[1]))));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, endpoint: `https://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

function clusterBehind(relayed: string, endpoint = relayed) {
  const simulated = createSimulatedAws();
  serveRelay(simulated, 'ml', shippedRelay(relayed));
  const aws = connectAs(simulated, { kubeTransport: noRoute });
  return openCluster(aws, { name: 'ml', endpoint, certificateAuthority, auth: 'eks' });
}

test('the template holds the present code, and fits in a call to CloudFormation', async () => {
  const template = readFileSync(RELAY_TEMPLATE, 'utf8');

  expect(template, 'Run `npm run schemas`.').toBe(await relayTemplate());
  expect(template.length).toBeLessThan(51_200);
});

test('the relay refuses any other host, and no path or header leads to one', async () => {
  const [own, other] = [await apiServer(), await apiServer()];
  const relay = shippedRelay(own.endpoint);
  const host = new URL(other.endpoint).host;
  const call = { endpoint: own.endpoint, certificateAuthority, method: 'GET', path: '/version', headers: {} };

  for (const change of [{ endpoint: other.endpoint }, { path: `@${host}/` }, { path: `${other.endpoint}/` }]) {
    expect(await relay({ ...call, ...change })).toMatchObject({ error: 'Refused' });
  }
  await relay({ ...call, path: `//${host}/`, headers: { host, 'impersonate-user': 'admin' } });

  expect(other.seen).toEqual([]);
  expect(own.seen.map(({ headers }) => headers)).toEqual([
    { host: new URL(own.endpoint).host, connection: 'keep-alive' },
  ]);
});

test('a relay that was made for an earlier cluster of the name says how to mend it', async () => {
  const [earlier, present] = [await apiServer(), await apiServer()];

  await expect(listNodes(clusterBehind(earlier.endpoint, present.endpoint))).rejects.toMatchObject({
    code: 'ClusterUnreachable',
    nextAction: expect.stringContaining(`RelayEndpoint=${present.endpoint}`),
  });
});

test("a list whose pages are over Lambda's limit, even compressed, is read in smaller ones", async () => {
  const nodes = Array.from({ length: 600 }, (_, index) => ({
    metadata: { name: `node-${index}`, labels: { noise: randomBytes(15_000).toString('base64') } },
    spec: {},
  }));
  const { endpoint, seen } = await apiServer((query) => {
    const start = Number(query.get('continue'));
    const end = start + Number(query.get('limit'));
    return { items: nodes.slice(start, end), metadata: { continue: end < nodes.length ? `${end}` : undefined } };
  });

  const listed = await listNodes(clusterBehind(endpoint));

  expect(listed.map(({ name }) => name)).toEqual(nodes.map(({ metadata }) => metadata.name));
  expect(seen.map(({ url }) => url)).toContain('/api/v1/nodes?limit=125');
});
