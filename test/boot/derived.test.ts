import { describe, expect, test } from 'vitest';
import { controlCluster } from '../kube/support/cluster-control.ts';
import { cluster, type Fields, P5, planOf, ready, SELF, yardWith } from '../plan/support.ts';
import { onVersion, planBoot, withTemplate } from './support/planning.ts';
import { nodeConfigsOf } from './support/user-data.ts';

const kubeletOf = async (request: Fields, facts?: Fields) =>
  nodeConfigsOf((await planBoot(request, facts)).text)[0].spec.kubelet;

describe('the pod limit', () => {
  test.each([
    ['p5.48xlarge', 51],
    ['p5en.48xlarge', 149],
    ['trn2.48xlarge', 51],
    ['hpc7a.96xlarge', 51],
  ])('of a stock managed %s leaves out the slot that its EFA takes', async (type, limit) => {
    expect((await kubeletOf({ instanceTypes: [type], efa: true })).flags).toEqual([`--max-pods=${limit}`]);
  });

  test('does so on Bottlerocket, and warns on AL2, where EKS has the last word', async () => {
    const onBottlerocket = await planBoot({ ...P5, image: { family: 'bottlerocket' } });
    const onAl2 = await planBoot({ ...P5, image: { family: 'al2' } }, onVersion('1.32'));

    expect(onBottlerocket.text).toContain('max-pods = 51');
    expect(onAl2.warnings).toContain('PodLimitTooHigh efa');
  });

  test("follows the interfaces of the user's own template", async () => {
    const NetworkInterfaces = [{ DeviceIndex: 0 }, { DeviceIndex: 1, InterfaceType: 'efa-only' }];
    const { request, facts } = withTemplate('', { NetworkInterfaces });

    expect((await kubeletOf({ instanceTypes: ['p5.48xlarge'], ...request }, facts)).config.maxPods).toBe(51);
  });

  test('is left to EKS where the layout takes no slot, and to the request where it has one', async () => {
    expect((await planBoot({ ...P5, efa: { layout: 'plain' } })).text).toBe('');
    expect((await kubeletOf({ ...P5, kubelet: { maxPods: 110 } })).flags).toEqual(['--max-pods=110']);
  });
});

describe('reserved memory', () => {
  const m5 = { ...SELF, instanceTypes: ['m5.large'] };

  test('follows the pod limit', async () => {
    const request = { ...m5, kubelet: { maxPods: 110 } };

    expect((await kubeletOf(request)).config).toEqual({ maxPods: 110, kubeReserved: { memory: '1465Mi' } });
    for (const family of ['al2', 'ubuntu']) {
      expect((await planBoot({ ...request, image: { family } }, onVersion('1.32'))).text).toContain(
        '"memory":"1465Mi"',
      );
    }
  });

  test("stays the request's, where it gives one", async () => {
    const kubelet = { maxPods: 110, config: { kubeReserved: { memory: '1Gi' } } };

    expect((await kubeletOf({ ...m5, kubelet })).config.kubeReserved).toEqual({ memory: '1Gi' });
  });

  test('goes into a flag that would replace it', async () => {
    const flags = ['--kube-reserved=cpu=200m'];
    const inNodeConfig = { kubelet: { maxPods: 110 }, userData: { nodeConfig: { kubelet: { flags } } } };
    const own = { kubelet: { maxPods: 110, flags } };

    for (const request of [own, inNodeConfig, { ...own, image: { family: 'al2' } }]) {
      const { text, warnings } = await planBoot({ ...m5, ...request }, onVersion('1.32'));
      expect(text).toContain('--kube-reserved=cpu=200m,memory=1465Mi');
      expect(warnings).not.toContainEqual(expect.stringContaining('MemoryNotReserved'));
    }
  });

  test("is warned of where a flag drops the image's own", async () => {
    const { warnings } = await planBoot({ ...m5, kubelet: { flags: ['--kube-reserved=cpu=200m'] } });

    expect(warnings).toEqual(['MemoryNotReserved kubelet.flags[0]']);
  });

  test.each(['0%', '100%'])('leaves out a threshold of %s, which is off', async (off) => {
    const thresholds = { 'memory.available': off, 'nodefs.available': off };
    const kubelet = { config: { evictionHard: thresholds, evictionSoft: thresholds } };

    expect((await planBoot({ ...m5, kubelet })).errors).toEqual([]);
  });

  test('does not take most of a small node', async () => {
    const { text, warnings } = await planBoot({ instanceTypes: ['t3.small'], kubelet: { maxPods: 110 } });

    expect(warnings).toEqual(['PodLimitTooHigh kubelet.maxPods']);
    expect(text).not.toContain('kubeReserved');
  });
});

describe('reserved storage', () => {
  const kubelet = { config: { kubeReserved: { 'ephemeral-storage': '50Gi' } } };
  const FINDING = ['InvalidSetting kubelet.config.kubeReserved'];
  const root = { size: 20 };

  test.each<[string, Fields, string[], string[]]>([
    ['a small root volume', { volumes: { root } }, FINDING, []],
    ['a large one', { volumes: { root: { size: 60 } } }, [], []],
    ['a second volume', { volumes: { root, data: [{ name: 'pods', size: 100 }] } }, [], FINDING],
    ['the instance store', { instanceTypes: ['m6id.large'], volumes: { root, instanceStore: 'raid0' } }, [], []],
  ])('is judged against %s', async (_what, fields, errors, warnings) => {
    expect(await planBoot({ kubelet, ...fields })).toMatchObject({ errors, warnings });
  });
});

describe("the autoscaler's hints", () => {
  async function hintsOf(request: Fields, facts?: Fields) {
    const { asg } = await planOf({ ...SELF, ...request }, facts);
    return Object.fromEntries((asg?.Tags ?? []).map(({ Key = '', Value }) => [Key.split('node-template/')[1], Value]));
  }

  test("hold the labels, taints and local storage of a template's NodeConfig", async () => {
    const spec = {
      kubelet: { flags: ['--node-labels=x=y', '--register-with-taints=t=v:NoSchedule'] },
      instance: { localStorage: { strategy: 'RAID0' } },
    };
    const { request, facts } = withTemplate(
      JSON.stringify({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec }),
    );

    expect(await hintsOf({ ...request, instanceTypes: ['m6id.large'] }, facts)).toMatchObject({
      'label/x': 'y',
      'taint/t': 'v:NoSchedule',
      'resources/ephemeral-storage': '118G',
    });
  });

  test("hold those of a template's Bottlerocket settings", async () => {
    const { request, facts } = withTemplate(
      '[settings.kubernetes]\nnode-labels.p = "q"\nnode-taints.d = ["v:NoSchedule"]',
    );

    expect(await hintsOf({ ...request, image: { family: 'bottlerocket' } }, facts)).toMatchObject({
      'label/p': 'q',
      'taint/d': 'v:NoSchedule',
    });
  });

  test('leave out start-up taints, and keep the others', async () => {
    const taints = [
      'node.cilium.io/agent-not-ready=true:NoExecute',
      'ebs.csi.aws.com/agent-not-ready:NoExecute',
      'startup-taint.cluster-autoscaler.kubernetes.io/warm:NoSchedule',
      'team=ml:NoSchedule',
      'team=ml:PreferNoSchedule',
    ];

    const hints = Object.entries(await hintsOf({ taints })).filter(([key]) => key.startsWith('taint/'));

    expect(hints).toEqual([['taint/team', 'ml:NoSchedule']]);
  });

  test('hold the labels, taints and disks that are passed through', async () => {
    const nodeConfig = { kubelet: { flags: ['--node-labels=a=b'] }, instance: { localStorage: { strategy: 'RAID0' } } };
    const bottlerocket = { kubernetes: { 'node-taints': { c: ['d:NoSchedule'] } } };

    expect(await hintsOf({ instanceTypes: ['m5d.large'], userData: { nodeConfig } })).toMatchObject({
      'label/a': 'b',
      'resources/ephemeral-storage': '75G',
    });
    expect(await hintsOf({ image: { family: 'bottlerocket' }, userData: { bottlerocket } })).toMatchObject({
      'taint/c': 'd:NoSchedule',
    });
  });
});

describe('nodes that are named by instance id', () => {
  const al2023 = { userData: { nodeConfig: { featureGates: { InstanceIdNodeName: true } } } };
  const bottlerocket = {
    image: { family: 'bottlerocket' },
    userData: { bottlerocket: { kubernetes: { 'hostname-override-source': 'instance-id' } } },
  };
  const inMode = (authenticationMode: string) => ({ Clusters: [cluster({ accessConfig: { authenticationMode } })] });

  test.each([
    ['managed', 'API', al2023],
    ['self-managed', 'API', bottlerocket],
    ['self-managed', 'CONFIG_MAP', al2023],
  ])('join in a %s group, with %s', async (type, mode, request) => {
    const yard = await yardWith(inMode(mode));

    await ready(yard, { type, ...request });

    const nodes = controlCluster(yard.aws).nodes();
    expect(nodes.map(({ name, instanceId }) => name === instanceId)).toEqual([true, true]);
  });

  test('are refused in a managed group whose cluster has only aws-auth', async () => {
    const { errors } = await planBoot(al2023, inMode('CONFIG_MAP'));

    expect(errors).toEqual(['NodeNameNotAdmitted userData.nodeConfig.featureGates.InstanceIdNodeName']);
  });
});
