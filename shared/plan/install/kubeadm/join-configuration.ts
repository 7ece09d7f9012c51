import { publicKeyPins } from '../../../spec/request/certificates.ts';
import type { Kubeadm } from '../../../spec/request/kubeadm.ts';
import type { BootInput } from '../../user-data/boot-input.ts';
import { labelList, registration } from '../../user-data/kubelet/arguments.ts';
import { mergeSettings } from '../../user-data/merge.ts';
import { yamlText } from '../../user-data/yaml-text.ts';

export const PATCH_DIRECTORY = '/etc/kubernetes/patches';

/** A merge patch over the KubeletConfiguration that the cluster hands to every node. */
export function kubeletPatch(input: BootInput, { swap }: Kubeadm): string {
  const patch = mergeSettings({ failSwapOn: swap === 'tolerate' ? false : undefined }, input.spec.kubelet.config, {
    maxPods: input.spec.kubelet.maxPods,
  });
  return `${JSON.stringify(patch)}\n`;
}

/** On EKS a cloud controller sets these. Device plugins select by the first, and topology spreading by the others. */
const cloudLabels = ({ spec }: BootInput): Record<string, string> => ({
  'node.kubernetes.io/instance-type': '$instance_type',
  'topology.kubernetes.io/region': spec.cluster.region,
  'topology.kubernetes.io/zone': '$zone',
});

function kubeletArguments(input: BootInput, { cloudProvider }: Kubeadm): { name: string; value: string }[] {
  const derived = Object.entries({
    'node-ip': '$node_ip',
    'provider-id': 'aws:///$zone/$instance',
    'cloud-provider': cloudProvider === 'external' ? 'external' : '',
    'node-labels': labelList({ ...input, labels: { ...cloudLabels(input), ...input.labels } }),
  });
  const own = (input.spec.kubelet.flags ?? []).map((flag) => {
    const [name = '', ...value] = flag.slice(2).split('=');
    return { name, value: value.length > 0 ? value.join('=') : 'true' };
  });
  return [...derived.flatMap(([name, value]) => (value ? [{ name, value }] : [])), ...own];
}

/**
 * The text of a here-document in which the node's shell fills in `$token`, `$node_name`, `$node_ip`, `$zone`,
 * `$instance` and `$instance_type`. The request's schema keeps dollars, backticks and backslashes out of every other value.
 */
export function joinConfiguration(input: BootInput, kubeadm: Kubeadm): string {
  const isV1beta4 = Number(kubeadm.version.split('.')[1]) >= 31;
  const extraArgs = kubeletArguments(input, kubeadm);
  return yamlText({
    apiVersion: `kubeadm.k8s.io/${isV1beta4 ? 'v1beta4' : 'v1beta3'}`,
    kind: 'JoinConfiguration',
    discovery: {
      bootstrapToken: {
        apiServerEndpoint: kubeadm.endpoint.replace('https://', ''),
        token: '$token',
        caCertHashes: publicKeyPins(kubeadm.certificateAuthority),
      },
    },
    nodeRegistration: {
      name: '$node_name',
      criSocket: 'unix:///run/containerd/containerd.sock',
      taints: registration(input).taints,
      kubeletExtraArgs: isV1beta4 ? extraArgs : Object.fromEntries(extraArgs.map(({ name, value }) => [name, value])),
      ignorePreflightErrors: kubeadm.swap === 'tolerate' ? ['Swap'] : undefined,
    },
    patches: { directory: PATCH_DIRECTORY },
  });
}
