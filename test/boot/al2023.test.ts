import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { AWKWARD_TEXTS, CLUSTER, nodeConfigsOf, partsOf, render, scriptsOf, template } from './support/user-data.ts';

const managed = { type: 'managed' };
const registered = {
  labels: { team: 'ml', 'example.com/tier': 'gold' },
  taints: ['gpu=yes:NoSchedule', 'new:NoExecute'],
};

test.each([
  ['a self-managed group', {}],
  ['a managed group that names an AMI', { ...managed, image: { id: 'ami-0123456789abcdef0' } }],
])('%s gets the whole bootstrap', (_, request) => {
  const { text } = render('al2023', { ...request, ...registered }, { maxPods: 29 });

  expect(nodeConfigsOf(text)).toEqual([
    {
      apiVersion: 'node.eks.aws/v1alpha1',
      kind: 'NodeConfig',
      spec: {
        cluster: {
          name: 'ml',
          apiServerEndpoint: CLUSTER.endpoint,
          certificateAuthority: CLUSTER.certificateAuthority,
          cidr: '172.20.0.0/16',
        },
        kubelet: {
          config: { maxPods: 29, kubeReserved: { memory: '574Mi' } },
          flags: [
            '--node-labels=example.com/tier=gold,team=ml',
            '--register-with-taints=gpu=yes:NoSchedule,new=:NoExecute',
          ],
        },
      },
    },
  ]);
});

test('a plain managed group has no user data, so that a new label replaces no node', () => {
  expect(render('al2023', { ...managed, ...registered }).userData).toBeUndefined();
});

test("a managed group's one command before bootstrap is there, as MIME, and the bootstrap is left to EKS", () => {
  const { text } = render('al2023', { ...managed, userData: { before: ['echo hello'] } });

  expect(partsOf(text)).toMatchObject([{ type: 'text/x-shellscript', body: '#!/bin/bash\necho hello\n' }]);
});

test.each([{ maxPods: 200 }, { config: { maxPods: 200 } }])(
  "a managed group's %j is a flag too, which outranks the limit that EKS merges in",
  (kubelet) => {
    const [config] = nodeConfigsOf(render('al2023', { ...managed, kubelet }).text);

    expect(config.spec.kubelet).toMatchObject({ config: { maxPods: 200 }, flags: ['--max-pods=200'] });
  },
);

test("kubelet settings, the instance store and the request's own NodeConfig are merged", () => {
  const request = {
    labels: { a: 'b' },
    volumes: { instanceStore: 'raid10' },
    kubelet: { config: { kubeReserved: { cpu: '1' } }, flags: ['--v=2'] },
    userData: {
      nodeConfig: {
        kubelet: {
          config: { kubeReserved: { memory: '1Gi' } },
          flags: ['--port=10251'],
          maxPodsExpression: 'max_pods - 2',
        },
        instance: { localStorage: { mountPath: '/scratch' } },
      },
    },
  };

  const [{ spec }] = nodeConfigsOf(render('al2023', request, { maxPods: 29 }).text);

  expect(spec.instance).toEqual({ localStorage: { strategy: 'RAID10', mountPath: '/scratch' } });
  expect(spec.kubelet).toEqual({
    config: { kubeReserved: { cpu: '1', memory: '1Gi' } },
    flags: ['--node-labels=a=b', '--v=2', '--port=10251'],
    maxPodsExpression: 'max_pods - 2',
  });
});

test.each(AWKWARD_TEXTS)('%j stays text in the NodeConfig', (note) => {
  const instance = { environment: { default: { note } } };
  const { text } = render('al2023', { userData: { nodeConfig: { instance } } });

  expect(partsOf(text)).toMatchObject([{ headers: ['Content-Type: application/node.eks.aws'] }]);
  expect(nodeConfigsOf(text)[0].spec.instance).toEqual(instance);
});

test("another cluster's details are honoured with a warning", () => {
  const { problems, text } = render('al2023', { userData: { nodeConfig: { cluster: { name: 'other' } } } });

  expect(problems).toMatchObject([{ severity: 'warning', path: 'userData.nodeConfig.cluster.name' }]);
  expect(nodeConfigsOf(text)[0].spec.cluster).toMatchObject({ name: 'other', cidr: CLUSTER.serviceCidr });
});

test('a call of bootstrap.sh that is left over from AL2 is refused', () => {
  const call = '#!/bin/bash\n/etc/eks/bootstrap.sh ml';

  expect(render('al2023', { userData: { before: [call] } }, template(call)).findings).toEqual([
    'BootstrapCalledTwice launchTemplate',
    'BootstrapCalledTwice userData.before[0]',
  ]);
});

const MULTIPART = [
  'MIME-Version: 1.0',
  'Content-Type: multipart/mixed;',
  '  boundary="==MYBOUNDARY=="',
  '',
  '--==MYBOUNDARY==',
  'Content-Type: text/cloud-config; charset="us-ascii"',
  'Merge-Type: list(append)',
  '',
  'packages: [htop]',
  '',
  '--==MYBOUNDARY==',
  'content-type: text/x-shellscript',
  'Content-Transfer-Encoding: base64',
  '',
  Buffer.from('#!/bin/sh\n\necho base\n').toString('base64'),
  '--==MYBOUNDARY==--',
].join('\r\n');

test.each([
  ['MIME', MULTIPART],
  ['gzipped MIME', gzipSync(MULTIPART)],
])("the %s of the user's own template is kept, ahead of the request's", (_, base) => {
  const { text } = render('al2023', { ...managed, userData: { before: ['echo ours'] } }, template(base));

  expect(partsOf(text)).toMatchObject([
    { type: 'text/cloud-config', headers: [expect.anything(), 'Merge-Type: list(append)'], body: 'packages: [htop]\n' },
    { body: '#!/bin/sh\n\necho base\n' },
    { body: '#!/bin/bash\necho ours\n' },
  ]);
});

test("a template's bare script or NodeConfig becomes a part, and anything else is refused", () => {
  const nodeConfig = 'apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n';

  expect(scriptsOf(render('al2023', managed, template('#!/bin/sh\ntrue')).text)).toEqual(['#!/bin/sh\ntrue']);
  expect(nodeConfigsOf(render('al2023', {}, template(nodeConfig)).text)).toHaveLength(2);
  for (const base of ['[settings.kubernetes]', Buffer.from([0xff, 0xfe])]) {
    expect(render('al2023', {}, template(base)).findings).toEqual(['TemplateUserDataUnreadable launchTemplate']);
  }
});
