import { type DevicePlugin, pluginDaemonSet, UNPRIVILEGED } from './daemon-set.ts';

const name = 'neuron-device-plugin';
const RBAC = 'rbac.authorization.k8s.io';

/** Follows src/k8/k8s-neuron-device-plugin.yml and its RBAC in aws-neuron/aws-neuron-sdk. */
export const neuron: DevicePlugin = {
  resource: 'aws.amazon.com/neuron',
  installedAs: /neuron-device-plugin/,
  candidates: { Name: 'instance-type', Values: ['inf*', 'trn*'] },
  hasDevices: () => true,
  manifests: (_region, instanceTypes) => [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRole',
      metadata: { name },
      rules: [
        { apiGroups: [''], resources: ['nodes'], verbs: ['get', 'list', 'watch'] },
        { apiGroups: [''], resources: ['nodes/status'], verbs: ['patch', 'update'] },
        { apiGroups: [''], resources: ['pods'], verbs: ['get', 'list', 'watch', 'patch', 'update'] },
        { apiGroups: [''], resources: ['events'], verbs: ['create', 'patch'] },
      ],
    },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', name, namespace: 'kube-system' }],
    },
    pluginDaemonSet({
      name: `${name}-daemonset`,
      instanceTypes,
      container: {
        image: 'public.ecr.aws/neuron/neuron-device-plugin:2.29.16.0',
        securityContext: UNPRIVILEGED,
        env: [
          { name: 'KUBECONFIG', value: '/etc/kubernetes/kubelet.conf' },
          { name: 'NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
        ],
      },
      hostPaths: { run: { path: '/run' } },
      pod: { serviceAccountName: name },
    }),
  ],
};
