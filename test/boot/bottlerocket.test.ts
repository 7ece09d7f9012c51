import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { AWKWARD_TEXTS, CLUSTER, render, template } from './support/user-data.ts';

const settingsOf = (...input: [object, object?]) => parse(render('bottlerocket', ...input).text).settings;
const managed = { type: 'managed' };

test('a self-managed group joins, with label and taint keys that hold dots and slashes', () => {
  const request = {
    labels: { 'example.com/team': 'ml' },
    taints: ['nvidia.com/gpu=present:NoSchedule', 'nvidia.com/gpu:NoExecute'],
  };

  expect(settingsOf(request, { maxPods: 29 })).toEqual({
    kubernetes: {
      'cluster-name': 'ml',
      'api-server': CLUSTER.endpoint,
      'cluster-certificate': CLUSTER.certificateAuthority,
      'cluster-dns-ip': '172.20.0.10',
      'max-pods': 29,
      'node-labels': { 'example.com/team': 'ml' },
      'node-taints': { 'nvidia.com/gpu': [':NoExecute', 'present:NoSchedule'] },
    },
  });
});

test('a stock managed group holds only what the request adds', () => {
  const kubelet = { maxPods: 50, config: { kubeReserved: { cpu: 1 }, imageGCHighThresholdPercent: 90 } };

  expect(render('bottlerocket', { ...managed, labels: { a: 'b' } }).userData).toBeUndefined();
  expect(settingsOf({ ...managed, kubelet })).toEqual({
    kubernetes: { 'max-pods': 50, 'kube-reserved': { cpu: '1' }, 'image-gc-high-threshold-percent': 90 },
  });
});

test('SSH turns the admin container on, and the instance store is set up before kubelet', () => {
  expect(settingsOf({ ...managed, ssh: { keyName: 'mine' }, volumes: { instanceStore: 'raid0' } })).toMatchObject({
    'host-containers': { admin: { enabled: true } },
    'bootstrap-commands': { 'instance-store': { essential: true } },
  });
});

test.each(AWKWARD_TEXTS)('%j stays text as a value and as a key', (text) => {
  const bottlerocket = { motd: text, kernel: { sysctl: { [text]: '1' } } };

  expect(settingsOf({ userData: { bottlerocket } })).toMatchObject({
    ...bottlerocket,
    kubernetes: { 'api-server': CLUSTER.endpoint },
  });
});

test("what EKS's merge cannot read is refused on a stock managed group only", () => {
  const userData = {
    bottlerocket: { motd: 'say "hi"', network: { hosts: [1, 'a'] }, pki: { 'my.ca': { trusted: true } } },
  };

  expect(render('bottlerocket', { userData }).findings).toEqual([]);
  expect(render('bottlerocket', { ...managed, userData }).findings).toEqual([
    'InvalidSetting userData.bottlerocket.motd',
    'InvalidSetting userData.bottlerocket.network.hosts',
    'InvalidSetting userData.bottlerocket.pki["my.ca"]',
  ]);
});

test('a null, and a kubelet field that Bottlerocket has no setting for, are refused by path', () => {
  const request = {
    kubelet: { config: { featureGates: { MemoryQoS: true } } },
    userData: { bottlerocket: { network: { hosts: [null] } } },
  };

  expect(render('bottlerocket', request).findings).toEqual([
    'FieldNotApplicable kubelet.config.featureGates',
    'InvalidSetting userData.bottlerocket.network.hosts[0]',
  ]);
});

test("the request is laid over the TOML of the user's own template", () => {
  const base = template('[settings]\nmotd = "base"\n[settings.kubernetes]\nmax-pods = 1\nevent-qps = 5');

  expect(settingsOf({ ...managed, kubelet: { maxPods: 50 } }, base)).toEqual({
    motd: 'base',
    kubernetes: { 'max-pods': 50, 'event-qps': 5 },
  });
  expect(render('bottlerocket', {}, template('#!/bin/bash\necho hi')).findings).toEqual([
    'TemplateUserDataUnreadable launchTemplate',
  ]);
});
