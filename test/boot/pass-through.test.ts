import { parse as parseToml } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { type BootInput, renderUserData } from '../../shared/plan/user-data/render.ts';
import { nodeGroupSchema, type Spec } from '../../shared/spec/request/node-group.ts';
import { type Fields, SELF } from '../plan/support.ts';
import { findings, request } from '../spec/request.ts';
import { onVersion, planBoot, withTemplate } from './support/planning.ts';
import { CLUSTER, KUBEADM, nodeConfigsOf, partsOf, render, template } from './support/user-data.ts';

const config = (fields: Fields) => ({ kubelet: { config: fields } });
const flags = (...list: string[]) => ({ kubelet: { flags: list } });
const nodeConfig = (spec: Fields) => ({ userData: { nodeConfig: spec } });
const bottlerocket = (settings: Fields) => ({
  image: { family: 'bottlerocket' },
  userData: { bottlerocket: settings },
});
const baseNodeConfig = (kubelet: Fields) =>
  JSON.stringify({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec: { kubelet } });

const NODE_FLAG = 'userData.nodeConfig.kubelet.flags[0]';

test.each<[Fields, string]>([
  [config({ kubeReseved: { cpu: '1' } }), 'UnknownField kubelet.config.kubeReseved'],
  [config({ authentication: { anonymos: {} } }), 'UnknownField kubelet.config.authentication.anonymos'],
  [config({ kubeReserved: { memory: '1GB' } }), 'InvalidSetting kubelet.config.kubeReserved.memory'],
  [config({ imageMinimumGCAge: 120 }), 'InvalidSetting kubelet.config.imageMinimumGCAge'],
  [config({ clusterDNS: '10.0.0.10' }), 'WrongType kubelet.config.clusterDNS'],
  [config({ cpuManagerPolicy: 'Static' }), 'InvalidChoice kubelet.config.cpuManagerPolicy'],
  [config({ providerID: 'aws:///a/i-1' }), 'InvalidSetting kubelet.config.providerID'],
  [config({ registerNode: false }), 'InvalidSetting kubelet.config.registerNode'],
  [
    config({ registerWithTaints: [{ key: 'a', effect: 'NoSchedule' }] }),
    'InvalidSetting kubelet.config.registerWithTaints',
  ],
  [flags('--eviction-hard=memory.available=1Gi'), 'InvalidKubeletFlag kubelet.flags[0]'],
  [flags('--cloud-provider=aws'), 'InvalidKubeletFlag kubelet.flags[0]'],
  [flags('--pod-max-pids'), 'InvalidKubeletFlag kubelet.flags[0]'],
  [flags('--hostname-override=worker'), 'InvalidSetting kubelet.flags[0]'],
  [
    { kubelet: { config: { kubeReserved: { cpu: '1' } }, flags: ['--kube-reserved=memory=1Gi'] } },
    'ConflictingFields kubelet.flags[0]',
  ],
  [nodeConfig({ kubelet: { flags: ['--register-with-taints=a=b:NoSchedule'] } }), `InvalidKubeletFlag ${NODE_FLAG}`],
  [nodeConfig({ kubelet: { flags: ['--node-labels=node-role.kubernetes.io/worker='] } }), `ReservedLabel ${NODE_FLAG}`],
  [nodeConfig({ kubelet: { flags: ['--root-dir=/a --max-pods=9'] } }), `InvalidKubeletFlag ${NODE_FLAG}`],
  [
    { labels: { a: 'b' }, ...nodeConfig({ kubelet: { flags: ['--node-labels=a=c'] } }) },
    `ConflictingFields ${NODE_FLAG}`,
  ],
  [nodeConfig({ kubelet: { config: { maxpods: 9 } } }), 'UnknownField userData.nodeConfig.kubelet.config.maxpods'],
  [
    nodeConfig({ kubelet: { maxPodsExpression: 'maxpods - 2' } }),
    'InvalidSetting userData.nodeConfig.kubelet.maxPodsExpression',
  ],
  [
    nodeConfig({ featureGates: { InstanceIDNodeName: true } }),
    'UnknownField userData.nodeConfig.featureGates.InstanceIDNodeName',
  ],
  [nodeConfig({ containerd: { config: '[plugins' } }), 'InvalidSetting userData.nodeConfig.containerd.config'],
  [bottlerocket({ kernal: { sysctl: {} } }), 'UnknownField userData.bottlerocket.kernal'],
  [bottlerocket({ sysctl: { 'vm.swappiness': '0' } }), 'UnknownField userData.bottlerocket.sysctl'],
  [bottlerocket({ settings: { motd: 'hi' } }), 'InvalidSetting userData.bottlerocket.settings'],
  [bottlerocket({ kubernetes: { 'max-pods': '50' } }), 'WrongType userData.bottlerocket.kubernetes["max-pods"]'],
  [bottlerocket({ pki: { ca: { data: '-----BEGIN' } } }), 'InvalidSetting userData.bottlerocket.pki.ca.data'],
  [
    bottlerocket({ kubernetes: { 'node-labels': { 'k8s.io/role': 'a' } } }),
    'ReservedLabel userData.bottlerocket.kubernetes["node-labels"]["k8s.io/role"]',
  ],
])('%j is refused with the request', (request, finding) => {
  expect(findings(request)).toEqual([finding]);
});

test.each<[Fields, RegExp]>([
  [config({ colour: 'blue' }), /no such field/],
  [config({ memoryReservationPolicy: 'None' }), /came in kubelet 1\.36/],
  [config({ featureGates: { NodeSwap: false } }), /locked to true/],
  [config({ featureGates: { CPUManager: true } }), /removed in 1\.33/],
  [config({ cpuCFSQuotaPeriod: '50ms' }), /needs the feature gate CustomCPUCFSQuotaPeriod/],
  [config({ imageGCHighThresholdPercent: 70 }), /\(80\) must be below/],
  [config({ evictionSoft: { 'memory.available': '1Gi' } }), /needs an entry in evictionSoftGracePeriod/],
  [config({ kubeReserved: { memory: '6Gi' }, systemReserved: { memory: '2Gi' } }), /m6i.large has 8192Mi/],
  [config({ reservedSystemCPUs: '0-3' }), /m6i.large has 0 to 1/],
  [config({ memoryManagerPolicy: 'Static' }), /674Mi here/],
  [config({ cgroupDriver: 'cgroupfs' }), /containerd uses the systemd driver/],
  [flags('--image-gc-low-threshold=90'), /\(90\) must be below/],
  [flags('--kube-reserve=cpu=1'), /Did you mean kube-reserved\?/],
  [{ ...KUBEADM, ...config({ cpuManagerPolicy: 'static' }) }, /needs reserved CPU/],
  [bottlerocket({ kubernetes: { 'image-gc-high-threshold-percent': '70' } }), /\(80\) must be below/],
])('%j is refused at plan, by the version, the image or the instance type', async (request, words) => {
  const { errors, messages } = await planBoot(request, onVersion('1.34'));

  expect(errors).toHaveLength(1);
  expect(messages).toMatch(words);
});

test('swap is refused on AL2, whose cgroups cannot limit it', () => {
  const swapping = config({ memorySwap: { swapBehavior: 'LimitedSwap' } });

  expect(render('al2', swapping).findings).toEqual(['InvalidSetting kubelet.config.memorySwap']);
  expect(render('al2023', swapping).findings).toEqual([]);
});

test('what a newer release may have added only warns', async () => {
  const ofKubelet = await planBoot(config({ featureGates: { SomethingQuiteNew: true } }), onVersion('1.35'));
  const ofBottlerocket = await planBoot(bottlerocket({ 'something-new': { enabled: true } }));

  expect([ofKubelet, ofBottlerocket]).toMatchObject([
    { errors: [], warnings: ['SettingNotKnown kubelet.config.featureGates'] },
    { errors: [], warnings: ['SettingNotKnown userData.bottlerocket["something-new"]'] },
  ]);
});

describe('is made right:', () => {
  const configOf = async (request: Fields, facts?: Fields) =>
    nodeConfigsOf((await planBoot(request, facts)).text).at(-1).spec.kubelet.config;

  test('a number where kubelet reads text', async () => {
    const request = {
      ...config({ kubeReserved: { cpu: 1 } }),
      ...nodeConfig({ kubelet: { config: { systemReserved: { pid: 1000 } } } }),
    };

    expect(await configOf(request)).toEqual({ kubeReserved: { cpu: '1' }, systemReserved: { pid: '1000' } });
  });

  test("a number in a template's NodeConfig", async () => {
    const { request, facts } = withTemplate(baseNodeConfig({ config: { kubeReserved: { cpu: 1 } } }));

    expect(await configOf(request, facts)).toEqual({ kubeReserved: { cpu: '1' } });
  });

  test.each([config({ reservedSystemCPUs: 0 }), flags('--reserved-cpus=0')])(
    "%j, beside which the image's reserved cgroups cannot stay",
    async (request) => {
      expect(await configOf(request)).toMatchObject({ kubeReservedCgroup: '', systemReservedCgroup: '' });
    },
  );

  test("shutdown by priority, beside which the image's grace period cannot stay", async () => {
    const request = config({ shutdownGracePeriodByPodPriority: [{ priority: 0, shutdownGracePeriodSeconds: 60 }] });

    expect(await configOf(request)).toMatchObject({ shutdownGracePeriod: '0s', shutdownGracePeriodCriticalPods: '0s' });
  });

  test("DNS addresses on a stock managed group, where EKS's NodeConfig has others", async () => {
    const { text } = await planBoot(config({ clusterDNS: ['169.254.20.10'] }));

    expect(nodeConfigsOf(text)[0].spec.kubelet.flags).toEqual(['--cluster-dns=169.254.20.10']);
  });

  test('a sysctl and a label that Bottlerocket takes only as text, in the request and in a template', () => {
    const request = bottlerocket({
      kernel: { sysctl: { 'vm.max_map_count': 262_144 } },
      kubernetes: { 'node-labels': { spot: true } },
    });

    const { text } = render('bottlerocket', request, template('[settings.kernel.sysctl]\n"vm.swappiness" = 0'));

    expect(parseToml(text).settings).toMatchObject({
      kernel: { sysctl: { 'vm.max_map_count': '262144', 'vm.swappiness': '0' } },
      kubernetes: { 'node-labels': { spot: 'true' } },
    });
  });

  test.each(['0o7', '0X1F', '0B1', '-_1', '1e3', '.5'])('the text %s, which Go would read as a number', (word) => {
    const { text } = render('al2023', nodeConfig({ instance: { environment: { default: { [word]: word } } } }));

    expect(partsOf(text)[0]?.body).toContain(`"${word}": "${word}"`);
  });
});

test.each<[Fields, Fields, string]>([
  [{ config: { kubeReseved: {} } }, {}, 'UnknownField launchTemplate.userData.kubelet.config.kubeReseved'],
  [{ flags: ['--v 2 --node-labels="k8s.io/a=b"'] }, {}, 'ReservedLabel launchTemplate.userData.kubelet.flags[1]'],
  [{ flags: ['--register-with-taints=a=b:NoSchedule'] }, { taints: ['c:NoSchedule'] }, 'LaunchTemplateConflict taints'],
  [{ flags: ['--max-pods=20'] }, { kubelet: { maxPods: 30 } }, 'LaunchTemplateConflict kubelet.maxPods'],
  [
    { config: { imageGCLowThresholdPercent: 70 } },
    config({ imageGCHighThresholdPercent: 60 }),
    'InvalidSetting launchTemplate.userData.kubelet.config.imageGCLowThresholdPercent',
  ],
])("a template's NodeConfig with %j gets the same checks", async (kubelet, fields, error) => {
  const { request, facts } = withTemplate(baseNodeConfig(kubelet));

  expect((await planBoot({ ...SELF, ...request, ...fields }, facts)).errors).toEqual([error]);
});

test("no message repeats a value of a flag or of a template's user data", async () => {
  const { request, facts } = withTemplate('[settings.host-containers.admin]\nuser-data = "hunter2!"');

  const ofTemplate = await planBoot({ image: { family: 'bottlerocket' }, ...request }, facts);
  const ofFlag = await planBoot(flags('--cluster-dns=hunter2'));

  expect([...ofTemplate.errors, ...ofFlag.errors]).toHaveLength(2);
  expect(ofTemplate.messages + ofFlag.messages).not.toContain('hunter2');
});

test.each([nodeConfig({ kubelet: { flags: ['--v 2', '--node-labels="a=b"'] } }), config({ kubeReseved: { cpu: 1 } })])(
  'a stored request with %j, which would now be refused, still parses and renders',
  (fields) => {
    const spec = nodeGroupSchema.parse(request(fields)) as Spec;

    const input = {
      spec,
      family: 'al2023',
      bootstrapsItself: true,
      cluster: CLUSTER,
      labels: {},
      taints: [],
    } satisfies BootInput;

    expect(renderUserData(input)).toMatchObject({ problems: [], userData: expect.any(String) });
  },
);
