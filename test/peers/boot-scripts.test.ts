import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { scratchRoot } from '../boot/support/scratch-root.ts';
import { AWKWARD_TEXTS, KUBEADM, render, scriptsOf } from '../boot/support/user-data.ts';
import { peer } from './programs.ts';

function judge(program: string, words: string[], input: string) {
  const { status, stdout, stderr } = spawnSync(peer(program), words, {
    input,
    encoding: 'utf8',
    env: { LANG: 'C.UTF-8' },
  });
  return { status, output: stdout + stderr };
}

const shellcheck = (script: string) => judge('shellcheck', ['-'], script);

const files = AWKWARD_TEXTS.map((content, index) => ({ path: `/it's $(here)/${index}`, content }));

const STEPS = [
  { type: 'package', name: 'package', packages: ['agent'], version: '1.2' },
  { type: 'directory', name: 'directory', path: '/srv/agent', mode: '0700' },
  { type: 'file', name: 'file', path: '/etc/agent.conf', content: AWKWARD_TEXTS.slice(0, 9).join('\n') },
  { type: 'service', name: 'service', service: 'agent' },
  { type: 'command', name: 'command', run: AWKWARD_TEXTS.slice(0, 9).join('\n'), undo: 'rm "$x"' },
  { type: 'command', name: 'checked', run: 'true', check: 'test -e ~/done' },
];

const EVERYTHING = {
  labels: { team: 'ml' },
  taints: ['gpu=yes:NoSchedule', 'new:NoExecute'],
  kubelet: { maxPods: 50, config: { staticPodPath: "/it's" }, flags: ['--eviction-hard=memory.available<5%', '--v=2'] },
  userData: {
    before: ['echo before'],
    after: ['echo after'],
    files: [...files, { path: '/late', content: 'late', when: 'after' }],
    steps: [...STEPS, { type: 'service', name: 'restarted', service: 'other', needs: ['file'] }],
  },
};

const OPTIONS = {
  swap: 'tolerate',
  selinux: 'permissive',
  cloudProvider: 'external',
  nodeIp: 'ipv6',
  lockPackages: false,
};

describe('shellcheck', () => {
  test('finds a fault where there is one', () => {
    expect(shellcheck('#!/bin/bash\nrm $1\n')).toMatchObject({ status: 1, output: expect.stringContaining('SC2086') });
  });

  test.each([
    ['AL2023 with every field', 'al2023', EVERYTHING],
    ['AL2 with every field', 'al2', { ...EVERYTHING, volumes: { instanceStore: 'raid0' } }],
    ['Ubuntu with a bootstrap script', 'ubuntu', { userData: { bootstrap: '/etc/eks/bootstrap.sh "$CLUSTER_NAME"' } }],
    ['the kubeadm example', 'kubeadm', {}],
    ['kubeadm with every field', 'kubeadm', { ...EVERYTHING, kubeadm: { ...KUBEADM.kubeadm, ...OPTIONS } }],
    ...STEPS.map((step) => [`the step "${step.name}" alone`, 'al2023', { userData: { steps: [step] } }] as const),
  ] as const)('passes %s', (_, family, request) => {
    for (const script of scriptsOf(render(family, request).text)) {
      expect(shellcheck(script)).toEqual({ status: 0, output: '' });
    }
  });

  test('passes the scripts that are left on the node for afterwards', () => {
    const node = scratchRoot();
    node.run(scriptsOf(render('al2023', EVERYTHING).text).at(-1) ?? '');

    for (const name of ['run', '1']) {
      expect(shellcheck(node.read(`var/lib/nodeyard/after/${name}`))).toEqual({ status: 0, output: '' });
    }
  });
});

describe('kubeadm config validate', () => {
  function validate(kubeadm: object, edit = (configuration: string) => configuration) {
    const { userData: _, ...fields } = EVERYTHING;
    const request = { ...fields, userData: {}, kubeadm: { ...KUBEADM.kubeadm, ...kubeadm } };
    const node = scratchRoot();
    node.run(scriptsOf(render('kubeadm', request).text).at(-1) ?? '');
    node.write('join.yaml', edit(node.read('etc/kubernetes/kubelet.conf')));
    return judge('kubeadm', ['config', 'validate', '--config', node.pathOf('join.yaml')], '');
  }

  test.each([
    ['the defaults', {}],
    ['every option', OPTIONS],
    ['the older format of Kubernetes 1.30', { version: '1.30.4' }],
  ])('passes what the script hands to kubeadm, with %s', (_, kubeadm) => {
    expect(validate(kubeadm)).toMatchObject({ status: 0, output: expect.stringMatching(/^ok$/m) });
  });

  test('refuses a misspelt field', () => {
    expect(validate({}, (text) => text.replace('criSocket', 'criSocked')).status).not.toBe(0);
  });
});
