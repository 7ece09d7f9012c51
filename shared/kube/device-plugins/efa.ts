import { type DevicePlugin, pluginDaemonSet } from './daemon-set.ts';
import { eksRegistry } from './eks-registry.ts';

/** Follows the chart stable/aws-efa-k8s-device-plugin in aws/eks-charts. */
export const efa: DevicePlugin = {
  resource: 'vpc.amazonaws.com/efa',
  installedAs: /efa.*device-plugin/,
  candidates: { Name: 'network-info.efa-supported', Values: ['true'] },
  hasDevices: () => true,
  manifests: (region, instanceTypes) => [
    pluginDaemonSet({
      name: 'aws-efa-k8s-device-plugin',
      instanceTypes,
      container: {
        image: `${eksRegistry(region)}/eks/aws-efa-k8s-device-plugin:v0.5.18`,
        // It reads the accelerators' topology, to hand each pod the EFAs that lie nearest to them.
        securityContext: { privileged: true, runAsUser: 0 },
      },
      hostPaths: {
        infiniband: { path: '/dev/infiniband/' },
        'neuron-tools': { path: '/opt/aws/neuron/', type: 'DirectoryOrCreate' },
      },
      pod: { hostNetwork: true, automountServiceAccountToken: false },
    }),
  ],
};
