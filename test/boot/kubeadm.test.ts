import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { findingsIn } from '../../shared/nodes/diagnose/console-output.ts';
import { findings } from '../spec/request.ts';
import { failingAt, scratchRoot } from './support/scratch-root.ts';
import { KUBEADM, render, scriptsOf } from './support/user-data.ts';

/** From `openssl x509 -pubkey | openssl pkey -pubin -outform der | sha256sum` on the example's certificate. */
const CA_PIN = 'sha256:93c84c0aa66120c146448ad1e2882529787360e1f6bcfe550ee2c81a0b87dec8';

function plan(kubeadm: object = {}, request: object = {}) {
  const rendered = render('kubeadm', { kubeadm: { ...KUBEADM.kubeadm, ...kubeadm }, userData: {}, ...request });
  return { ...rendered, script: scriptsOf(rendered.text).at(-1) ?? '' };
}

/** The stand-in for `kubeadm join` keeps the configuration that it was given. */
const joinedWith = (node: ReturnType<typeof scratchRoot>) => parse(node.read('etc/kubernetes/kubelet.conf'));

test('a stock Debian or Ubuntu image becomes a member of the cluster', () => {
  const node = scratchRoot('deb');

  const { status, stderr } = node.run(plan().script);

  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(joinedWith(node)).toEqual({
    apiVersion: 'kubeadm.k8s.io/v1beta4',
    kind: 'JoinConfiguration',
    discovery: {
      bootstrapToken: {
        apiServerEndpoint: 'kubernetes.example.com:6443',
        token: 'abcdef.0123456789abcdef',
        caCertHashes: [CA_PIN],
      },
    },
    nodeRegistration: {
      name: 'ip-10-0-1-7.ec2.internal',
      criSocket: 'unix:///run/containerd/containerd.sock',
      taints: [{ key: 'dedicated', value: 'platform', effect: 'PreferNoSchedule' }],
      kubeletExtraArgs: [
        { name: 'node-ip', value: '10.0.1.7' },
        { name: 'provider-id', value: 'aws:///us-east-1a/i-0abc' },
        {
          name: 'node-labels',
          value:
            'node.kubernetes.io/instance-type=m6i.large,team=platform,topology.kubernetes.io/region=us-east-1,topology.kubernetes.io/zone=us-east-1a',
        },
      ],
    },
    patches: { directory: '/etc/kubernetes/patches' },
  });
  expect(node.read('etc/apt/sources.list.d/kubernetes.list')).toContain(
    'https://pkgs.k8s.io/core:/stable:/v1.34/deb/ /',
  );
  expect(node.read('state/packages/kubelet')).toBe('1.34.1-1\n');
  expect(node.has('state/held/kubeadm') && node.has('state/enabled/kubelet')).toBe(true);
  expect(node.read('state/active/containerd')).toContain('SystemdCgroup = true');
  expect(node.read('state/swap')).toBe('');
  expect(node.read('etc/fstab')).toBe('LABEL=root / ext4 defaults 0 1\n#/swapfile none swap sw 0 0\n');
  expect(node.has('sys/module/br_netfilter')).toBe(true);
  expect(node.read('state/sysctl/vm.max_map_count')).toBe('262144\n');
});

test('a RHEL-family image does, with every option turned the other way', () => {
  const node = scratchRoot('rpm');
  const options = {
    version: '1.30.4',
    repository: 'https://mirror.example.com/k8s/',
    lockPackages: false,
    swap: 'tolerate',
    selinux: 'permissive',
    kernelModules: ['ip_vs'],
    nodeIp: 'ipv6',
    cloudProvider: 'external',
  };
  const kubelet = { maxPods: 60, config: { protectKernelDefaults: true }, flags: ['--v=2'] };

  expect(node.run(plan(options, { kubelet }).script)).toMatchObject({ status: 0, stderr: '' });

  expect(joinedWith(node)).toMatchObject({
    apiVersion: 'kubeadm.k8s.io/v1beta3',
    nodeRegistration: { kubeletExtraArgs: { 'node-ip': '2001:db8::7', 'cloud-provider': 'external', v: '2' } },
  });
  expect(JSON.parse(node.read('etc/kubernetes/patches/kubeletconfiguration+merge.json'))).toEqual({
    protectKernelDefaults: true,
    failSwapOn: false,
    maxPods: 60,
  });
  expect(node.read('etc/yum.repos.d/kubernetes.repo')).toContain('baseurl=https://mirror.example.com/k8s/rpm/\n');
  expect(node.read('etc/yum.repos.d/kubernetes.repo')).not.toContain('exclude');
  expect(node.has('state/packages/containerd.io') && node.has('sys/module/ip_vs')).toBe(true);
  expect(node.read('state/swap')).not.toBe('');
  expect(node.read('state/sysctl/kernel.panic')).toBe('10\n');
  expect(node.read('state/selinux')).toBe('Permissive\n');
  expect(node.read('etc/selinux/config')).toContain('SELINUX=permissive\n');
});

test("the token and the role's keys are in no argument, output or file but kubeadm's own", () => {
  const node = scratchRoot();

  const result = node.run(plan().script);

  const { 'etc/kubernetes/kubelet.conf': _, ...files } = node.snapshot();
  expect(result.calls).toContainEqual(expect.stringContaining('"Name":"/nodeyard/on-prem/join-token"'));
  expect(JSON.stringify([result, files])).not.toMatch(/0123456789abcdef|se\/cr\+et|role==/);
});

test('a parameter that holds something else is named, and its value is not', () => {
  const node = scratchRoot();

  const { status, stdout } = node.run(plan().script, { JOIN_TOKEN: 'hunter2' });

  expect(status).toBe(1);
  expect(stdout).toContain('/nodeyard/on-prem/join-token does not hold a bootstrap token');
  expect(stdout).not.toContain('hunter2');
});

test.each(['ParameterNotFound', 'AccessDeniedException'])(
  'SSM answers %s, and the diagnosis tells which',
  (SSM_ERROR) => {
    const node = scratchRoot();

    node.run(plan().script, { SSM_ERROR });

    const reason = SSM_ERROR === 'ParameterNotFound' ? 'does not exist' : 'may not read';
    expect(findingsIn(node.read('dev/console')).fatal?.message).toContain(reason);
  },
);

test('an image that was taken from a node drops that membership and nothing else, and joins as the new instance', () => {
  const [certificate, profile] = [
    'var/lib/kubelet/pki/kubelet-client-current.pem',
    'var/lib/kubelet/seccomp/audit.json',
  ];
  const node = scratchRoot('deb', { [certificate]: 'old', [profile]: '{}' });
  node.run(plan().script);

  const { calls } = node.run(plan().script, { INSTANCE_ID: 'i-0new' });

  expect(calls.filter((call) => call.startsWith('kubeadm')).map((call) => call.split(' ')[1])).toEqual(['join']);
  expect([node.has(certificate), node.has(profile)]).toEqual([false, true]);
  expect(node.read('etc/kubernetes/kubelet.conf')).toContain('aws:///us-east-1a/i-0new');
});

test("the request's own configuration of containerd stays, and a file that the join would replace is refused", () => {
  const writing = (path: string) => ({ userData: { files: [{ path, content: 'version = 3\n' }] } });
  const node = scratchRoot();

  node.run(plan({}, writing('/etc/containerd/config.toml')).script);

  expect(node.read('state/active/containerd')).toBe('version = 3\n');
  expect(findings({ ...KUBEADM, ...writing('/var/lib/kubelet/config.yaml') })).toEqual([
    'FieldHasNoEffect userData.files[0].path',
  ]);
});

test("a request's own steps run as early as they can, and after the join only when they need it", () => {
  const step = (name: string, ...needs: string[]) => ({ type: 'command', name, run: 'true', needs });
  const steps = [step('announce', 'join'), step('pull', 'containerd'), step('proxy')];

  const { installSteps } = plan({}, { userData: { steps } });

  expect(installSteps.join(' ')).toMatch(
    /^proxy base-packages .* containerd pull kubernetes-repository .* join announce$/,
  );
});

describe.each(['deb', 'rpm'] as const)('on %s', (distribution) => {
  const { script, installSteps } = plan({ selinux: 'permissive' });

  test('a second run changes nothing', () => {
    const node = scratchRoot(distribution);
    node.run(script);
    const before = node.snapshot();

    const { status, stdout } = node.run(script);

    expect(status).toBe(0);
    expect(stdout.trim().split('\n')).toEqual(installSteps.map((step) => `nodeyard: step ${step} already done`));
    expect(node.snapshot()).toEqual(before);
  });

  test.each(installSteps)('a failure in %s is named on the console and leaves the image as it was', (step) => {
    const node = scratchRoot(distribution);
    const before = node.snapshot();

    const { status } = node.run(failingAt(script, step));

    expect(status).toBe(1);
    expect(node.read('dev/console')).toContain(`nodeyard: step ${step} failed with status 9\n`);
    expect(node.read('dev/console')).not.toContain('could not undo');
    expect(node.snapshot()).toEqual(before);
  });
});

test.each([
  ['apt-get install kubelet', 'kubernetes-packages'],
  ['curl .*Release.key', 'kubernetes-repository'],
  ['curl .*https://ssm', 'join'],
  ['kubeadm join', 'join'],
])('when `%s` breaks off, %s is undone, back to the older packages and the old configuration', (call, step) => {
  const node = scratchRoot('deb', {
    'state/packages/kubelet': '1.29.0-1\n',
    'etc/containerd/config.toml': 'old',
    'state/active/containerd': 'old',
  });
  const before = node.snapshot();

  const { stdout } = node.run(plan().script, { FAIL_ON: call.replace('kubelet', 'kubelet=1.34') });

  expect(stdout).toContain(`step ${step} failed with status 42`);
  expect(node.snapshot()).toEqual(before);
});
