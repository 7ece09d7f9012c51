import { rmSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { nvidia } from '../../../shared/kube/device-plugins/nvidia.ts';
import { findingsIn } from '../../../shared/nodes/diagnose/console-output.ts';
import { errorsOf, world } from '../../plan/support.ts';
import { openYard } from '../../support/yard.ts';
import { withTemplate } from '../support/planning.ts';
import { KUBEADM } from '../support/user-data.ts';
import { ENDPOINT, JOIN_TOKEN, startControlPlane } from './control-plane.ts';
import { assertNoWayOut, type Lab, openLab } from './lab.ts';
import { bootMachine } from './machine.ts';
import { type Instance, serveStandIns } from './stand-ins.ts';

const TYPE = 'g6.xlarge';
const WITH_TOKEN = { [KUBEADM.kubeadm.joinTokenParameter]: JOIN_TOKEN };

let lab: Lab;
let cluster: Awaited<ReturnType<typeof startControlPlane>>;
let instance: Instance;
let closeStandIns: () => void;

beforeAll(async () => {
  lab = openLab();
  console.log(`Consoles and logs are kept in ${lab.directory}`);
  closeStandIns = await serveStandIns(() => instance);
  cluster = await startControlPlane(lab);
});

afterAll(() => {
  closeStandIns?.();
  lab?.close();
  if (lab) rmSync(lab.pathOf('etcd'), { recursive: true, force: true });
});

const eventually = <T>(check: () => T, minutes = 5) => vi.waitFor(check, { timeout: minutes * 60_000, interval: 3000 });

const multipart = (...parts: string[]) =>
  [
    'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n',
    ...parts.map((part) => `--B\n${part}`),
    '--B--\n',
  ].join('\n');

/** Plans the request as a user would, and boots a machine from the user data of its launch template, unchanged. */
async function boot(name: string, fields: object, baseUserData: string, parameters: Instance['parameters']) {
  const base = withTemplate(baseUserData);
  const { certificateAuthority, version } = cluster;
  const kubeadm = { ...KUBEADM.kubeadm, endpoint: ENDPOINT, certificateAuthority, version };
  const yard = await openYard({ world: world(base.facts) });
  const preview = await yard.plan(
    { ...KUBEADM, ...base.request, instanceTypes: [TYPE], kubeadm, ...fields },
    { showUserData: true },
  );
  await yard.close();
  expect(errorsOf(preview)).toEqual([]);

  const data = preview.changes.find(({ kind }) => kind === 'launch-template')?.input?.LaunchTemplateData;
  const userData = Buffer.from((data as { UserData: string }).UserData, 'base64');
  instance = { id: 'i-0123456789abcdef0', type: TYPE, userData, parameters };
  return bootMachine(lab, name);
}

test('the lab refuses a network that is not empty', () => {
  expect(assertNoWayOut).toThrow('no route out');
});

describe('a stock Debian image', () => {
  const network = { type: 'ptp', ipam: { type: 'host-local', subnet: '10.244.0.0/24' } };
  const staticPod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'static' },
    spec: { containers: [{ name: 'main', image: 'registry.k8s.io/busybox:1' }] },
  };
  const containerd = `# the request's own
version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }
`;
  const files = Object.entries({
    '/etc/cni/net.d/10-ptp.conflist': JSON.stringify({ cniVersion: '1.0.0', name: 'lab', plugins: [network] }),
    '/etc/containerd/config.toml': containerd,
    '/etc/kubernetes/manifests/static.json': JSON.stringify(staticPod),
    '/var/lib/kubelet/seccomp/note': "it's $(still) here\n",
  }).map(([path, content]) => ({ path, content }));
  const request = {
    kubelet: {
      maxPods: 40,
      config: { kubeReserved: { cpu: 0.25, memory: '300Mi' }, protectKernelDefaults: true },
      flags: ['--system-reserved=cpu=50m'],
    },
    userData: {
      ...KUBEADM.userData,
      files,
      before: ['echo before >>/var/log/order'],
      after: ['echo after >>/var/log/order'],
    },
  };
  const compressed = gzipSync('#!/bin/sh\necho gzip >>/var/log/order\n').toString('base64');
  const base = multipart(
    'Content-Type: text/cloud-config\n\nruncmd: ["echo runcmd >>/var/log/order"]',
    `Content-Type: application/x-gzip\nContent-Transfer-Encoding: base64\n\n${compressed}`,
  );

  let machine: ReturnType<typeof bootMachine>;
  beforeAll(async () => {
    machine = await boot('joins', request, base, WITH_TOKEN);
    await eventually(() => expect(machine.console()).toMatch(/nodeyard: step (join done|\S+ failed)/), 30);
  });
  afterAll(async () => {
    await machine?.discard();
    cluster.kubectl(['delete', 'nodes', '--all']);
  });

  test('becomes a Ready node with its labels, taints and reservations', async () => {
    expect(findingsIn(machine.console())).toEqual({});

    await eventually(() =>
      expect(cluster.list('nodes')[0].status.conditions.at(-1)).toMatchObject({ type: 'Ready', status: 'True' }),
    );

    const [{ metadata, spec, status }] = cluster.list('nodes');
    expect(metadata.labels).toMatchObject({
      team: 'platform',
      'node.kubernetes.io/instance-type': TYPE,
      'topology.kubernetes.io/zone': 'us-east-1a',
    });
    expect(spec.providerID).toBe(`aws:///us-east-1a/${instance.id}`);
    expect(spec.taints).toContainEqual({ key: 'dedicated', value: 'platform', effect: 'PreferNoSchedule' });
    expect(status.allocatable).toMatchObject({ cpu: '700m', pods: '40' });
    const evictionThreshold = 100;
    expect(Number.parseInt(status.capacity.memory, 10) - Number.parseInt(status.allocatable.memory, 10)).toBe(
      (300 + evictionThreshold) * 1024,
    );
  });

  test("runs a pod, which finds the request's files, and the template's commands ahead of the request's", async () => {
    const paths = ['/var/log/order', '/var/lib/kubelet/seccomp/note', '/etc/containerd/config.toml'];
    const container = {
      name: 'main',
      image: 'registry.k8s.io/busybox:1',
      command: ['/bin/busybox', 'cat', ...paths.map((path) => `/host${path}`)],
      volumeMounts: [{ name: 'host', mountPath: '/host' }],
    };
    const spec = {
      restartPolicy: 'Never',
      containers: [container],
      volumes: [{ name: 'host', hostPath: { path: '/' } }],
    };

    cluster.kubectl(
      ['create', '-f', '-'],
      JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'reader' }, spec }),
    );
    await eventually(() =>
      expect(cluster.kubectl(['get', 'pod/reader', '-o', 'jsonpath={.status.phase}'])).toMatch(/Succeeded|Failed/),
    );

    expect(cluster.kubectl(['logs', 'reader'])).toBe(`gzip\nruncmd\nbefore\nafter\nit's $(still) here\n${containerd}`);
    await eventually(() => cluster.kubectl(['get', `pod/static-${cluster.list('nodes')[0].metadata.name}`]));
  });

  test("gets a device plugin's pod", async () => {
    const [daemonSet] = nvidia.manifests('us-east-1', [TYPE]);

    cluster.kubectl(['create', '-n', 'kube-system', '-f', '-'], JSON.stringify(daemonSet));

    await eventually(() =>
      expect(cluster.list('pods', '-n', 'kube-system')).toMatchObject([{ status: { phase: 'Running' } }]),
    );
  });
});

describe('with the join token missing', () => {
  // A unit of nodeadm's name and description fails early too, to show how systemd words that on the console.
  const failingUnit = `#cloud-boothook
#!/bin/sh
printf '%s\\n' '[Unit]' 'Description=EKS Nodeadm Config' 'DefaultDependencies=no' '[Service]' 'Type=oneshot' \\
  'ExecStart=/bin/false' >/run/systemd/system/nodeadm-config.service
systemctl start --no-block nodeadm-config`;
  const listPackages = (file: string) => `dpkg -l | grep '^.i' | tr -s ' ' >/var/log/${file}`;
  const config = {
    runcmd: [listPackages('packages-before')],
    power_state: { mode: 'poweroff', condition: listPackages('packages-after') },
  };
  const base = multipart(
    `Content-Type: text/cloud-boothook\n\n${failingUnit}`,
    `Content-Type: text/cloud-config\n\n${JSON.stringify(config)}`,
  );

  let machine: ReturnType<typeof bootMachine>;
  beforeAll(async () => {
    machine = await boot('no-token', {}, base, {});
    await machine.poweredOff;
  });
  afterAll(() => machine?.discard());

  test('the diagnosis names the cause from the console', () => {
    expect(findingsIn(machine.console()).fatal).toMatchObject({
      code: 'InstallStepFailed',
      message: "its install step join failed with status 1, because the join token's parameter does not exist.",
    });
    expect(findingsIn(machine.console()).weak?.message).toContain('its unit nodeadm-config failed');
  });

  test('its steps are undone, and no node is left', () => {
    const written = [
      '/etc/apt/sources.list.d/kubernetes.list',
      '/etc/sysctl.d/99-kubernetes.conf',
      '/etc/modules-load.d/kubernetes.conf',
      '/usr/bin/kubelet',
    ];

    expect(machine.console()).toContain('nodeyard: undoing base-packages');
    expect(machine.console()).not.toContain('could not undo');
    expect(machine.read('/var/log/packages-before')).toContain('cloud-init');
    expect(machine.read('/var/log/packages-after')).toBe(machine.read('/var/log/packages-before'));
    expect(written.map(machine.read)).toEqual(written.map(() => ''));
    expect(cluster.list('nodes')).toEqual([]);
  });
});

test('a kubelet that keeps exiting is named from the console, though systemd reports no failure', async ({
  onTestFinished,
}) => {
  const request = {
    kubelet: { config: { tlsCertFile: '/missing.crt', tlsPrivateKeyFile: '/missing.key' } },
    userData: {},
  };

  const machine = await boot('crash-loop', request, '', WITH_TOKEN);
  onTestFinished(machine.discard);

  await eventually(() => expect(findingsIn(machine.console()).weak?.code).toBe('KubeletDidNotStart'), 30);
  expect(machine.console()).not.toMatch(/Failed to start.*kubelet/);
});
