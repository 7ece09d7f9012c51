import { WANTS_NVIDIA_PLUGIN } from '../../spec/request/labels.ts';
import { type DevicePlugin, pluginDaemonSet, UNPRIVILEGED } from './daemon-set.ts';

/** Follows deployments/static/nvidia-device-plugin.yml in NVIDIA/k8s-device-plugin. */
export const nvidia: DevicePlugin = {
  resource: 'nvidia.com/gpu',
  installedAs: /nvidia.*device-plugin/,
  candidates: { Name: 'instance-type', Values: ['g*', 'p*'] },
  hasDevices: ({ GpuInfo }) => GpuInfo?.Gpus?.some(({ Manufacturer }) => Manufacturer === 'NVIDIA') ?? false,
  manifests: (_region, instanceTypes) => [
    pluginDaemonSet({
      name: 'nvidia-device-plugin-daemonset',
      instanceTypes,
      container: { image: 'nvcr.io/nvidia/k8s-device-plugin:v0.19.2', securityContext: UNPRIVILEGED },
      optOut: WANTS_NVIDIA_PLUGIN,
      pod: { automountServiceAccountToken: false },
    }),
  ],
};
