import type { Filter, InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { Manifest } from '../../spec/addons.ts';

export interface DevicePlugin {
  resource: string;
  /** Matches the name or image of this plugin, however somebody else installed it. */
  installedAs: RegExp;
  /** Narrows DescribeInstanceTypes; `hasDevices` then decides. */
  candidates: Filter;
  hasDevices(type: InstanceTypeInfo): boolean;
  manifests(region: string, instanceTypes: string[]): Manifest[];
}

interface PluginPod {
  name: string;
  instanceTypes: string[];
  container: { image: string; securityContext: object; env?: object[] };
  /** Directories of the host, mounted at the same path, beside the kubelet's socket directory. */
  hostPaths?: Record<string, { path: string; type?: string }>;
  pod?: object;
  /** A label with which a node can decline the plugin, by the value `false`. */
  optOut?: string;
}

export const UNPRIVILEGED = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };

export function pluginDaemonSet({ name, instanceTypes, container, hostPaths, pod, optOut }: PluginPod): Manifest {
  const volumes = Object.entries({ 'device-plugins': { path: '/var/lib/kubelet/device-plugins' }, ...hostPaths });
  const matchExpressions = [
    { key: 'node.kubernetes.io/instance-type', operator: 'In', values: instanceTypes },
    ...(optOut ? [{ key: optOut, operator: 'NotIn', values: ['false'] }] : []),
  ];
  const volumeMounts = volumes.map(([volume, { path }]) => ({ name: volume, mountPath: path }));
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name },
    spec: {
      selector: { matchLabels: { name } },
      template: {
        metadata: { labels: { name } },
        spec: {
          priorityClassName: 'system-node-critical',
          // A group may carry any taint, and its devices must be advertised all the same.
          tolerations: [{ operator: 'Exists' }],
          nodeSelector: { 'kubernetes.io/os': 'linux' },
          affinity: {
            nodeAffinity: {
              requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] },
            },
          },
          containers: [{ name, ...container, volumeMounts }],
          volumes: volumes.map(([volume, hostPath]) => ({ name: volume, hostPath })),
          ...pod,
        },
      },
    },
  };
}
