import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { AWKWARD_TEXTS, nodeConfigsOf, partsOf, render } from '../boot/support/user-data.ts';
import { type ApiServer, startApiServer } from './api-server.ts';

const NODE_CONFIGS = '/apis/node.eks.aws/v1alpha1/nodeconfigs';

const text = { type: 'string' };
const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const object = (properties: object) => ({ type: 'object', properties });

/** The fields that nodeyard writes. Set NODECONFIG_CRD to the path of nodeadm's own CRD to check against that. */
const OWN_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'nodeconfigs.node.eks.aws' },
  spec: {
    group: 'node.eks.aws',
    names: { kind: 'NodeConfig', plural: 'nodeconfigs' },
    scope: 'Cluster',
    versions: [
      {
        name: 'v1alpha1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: object({
            spec: object({
              cluster: object({
                name: text,
                apiServerEndpoint: text,
                certificateAuthority: { type: 'string', format: 'byte' },
                cidr: text,
              }),
              containerd: object({ config: text }),
              instance: object({ localStorage: object({ strategy: { ...text, enum: ['RAID0', 'RAID10', 'Mount'] } }) }),
              kubelet: object({ config: anything, flags: { type: 'array', items: text } }),
            }),
          }),
        },
      },
    ],
  },
};

function publishedCrd(path: string) {
  const crd = parse(readFileSync(path, 'utf8'));
  // The published schema wants every kubelet setting to be an object, which nodeadm does not: maxPods is a number.
  crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.kubelet.properties.config = anything;
  return crd;
}

let server: ApiServer;

beforeAll(async () => {
  server = await startApiServer();
  const crd = process.env.NODECONFIG_CRD ? publishedCrd(process.env.NODECONFIG_CRD) : OWN_CRD;
  await server.admin('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crd);
  await vi.waitUntil(async () => (await server.admin('GET', NODE_CONFIGS)).status === 200, { timeout: 30_000 });
});

afterAll(() => server?.stop());

/** Sent as YAML, so that it is read by the same Go parser as on a node. */
const dryRun = (yaml: string) =>
  server.admin(
    'POST',
    `${NODE_CONFIGS}?dryRun=All&fieldValidation=Strict`,
    `${yaml}metadata: { name: node }\n`,
    'application/yaml',
  );

const everything = {
  labels: { a: 'b' },
  taints: ['a:NoSchedule'],
  kubelet: { maxPods: 50, config: { kubeReserved: { cpu: '1' } } },
};

test.each([
  ['a self-managed group', everything],
  ['a stock managed group', { ...everything, type: 'managed' }],
  ...['raid0', 'raid10', 'mount'].map((instanceStore) => [instanceStore, { volumes: { instanceStore } }] as const),
  ...[...AWKWARD_TEXTS, '0o7', '0X1F', '0b1', '-_1', '1e3', '1:30', '.inf', '~', '<<', '2027-01-02', ' \ta\n b'].map(
    (text) => [JSON.stringify(text), { kubelet: { config: { staticPodURLHeader: { [text]: [text] } } } }] as const,
  ),
])('the NodeConfig for %s passes the CRD, and Go reads what was written', async (_, request) => {
  const { text } = render('al2023', request);

  const answer = await dryRun(partsOf(text)[0]?.body ?? '');

  expect(answer).toMatchObject({ status: 201, body: { spec: nodeConfigsOf(text)[0].spec } });
});

test('the CRD refuses a misspelt field', async () => {
  const misspelt = partsOf(render('al2023').text)[0]?.body.replace('cidr:', 'serviceCidr:') ?? '';

  expect((await dryRun(misspelt)).status).toBe(400);
});
