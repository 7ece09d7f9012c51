import { type Problem, problem } from '../../problem.ts';
import { publicKeyPins } from '../certificates.ts';
import { unsupportedBootFields } from './boot-support.ts';
import { familyOf, hasCustomImage } from './machine.ts';
import { atMostOne, inapplicable, type Rule, repeats, required } from './rule.ts';

/** Where only the image can tell the family, rendering makes the same check. */
export const familyTakesTheBootFields: Rule = (spec) => {
  const family = familyOf(spec);
  if (family === undefined) return [];
  const mayBootstrapItself =
    spec.type === 'self-managed' || hasCustomImage(spec) || spec.launchTemplate !== undefined || family === 'ubuntu';
  return unsupportedBootFields(spec, family, mayBootstrapItself);
};

export const bootSettingsHaveOneSource: Rule = ({ kubelet, userData: { nodeConfig, bottlerocket }, volumes }) => [
  ...atMostOne({
    'kubelet.maxPods': kubelet.maxPods,
    'kubelet.config.maxPods': kubelet.config?.maxPods,
    'userData.nodeConfig.kubelet.config.maxPods': nodeConfig?.kubelet?.config?.maxPods,
    'userData.nodeConfig.kubelet.maxPodsExpression': nodeConfig?.kubelet?.maxPodsExpression,
    'userData.bottlerocket.kubernetes["max-pods"]': Object.hasOwn(Object(bottlerocket?.kubernetes), 'max-pods'),
  }),
  ...atMostOne({
    'volumes.instanceStore': volumes.instanceStore,
    'userData.nodeConfig.instance.localStorage.strategy': nodeConfig?.instance?.localStorage?.strategy,
  }),
];

export const filesAreWrittenOnce: Rule = ({ userData: { files = [] } }) =>
  repeats(files, ({ path, when = 'before' }) => `${when} ${path}`).map((index) =>
    problem('DuplicateEntry', `userData.files[${index}].path`, 'An earlier file has this path. Remove one.'),
  );

function certificateIsReadable(base64: string): Problem[] {
  const message = "This is not a certificate. Copy certificate-authority-data from the cluster's kubeconfig.";
  return publicKeyPins(base64).length > 0
    ? []
    : [problem('InvalidCertificate', 'kubeadm.certificateAuthority', message)];
}

export const kubeadmHasWhatItNeeds: Rule = ({ image, kubeadm, type, network }) => {
  if (image.family !== 'kubeadm') return inapplicable({ kubeadm }, 'needs image.family: kubeadm.');
  const managed = problem(
    'KubeadmNeedsSelfManaged',
    'type',
    'A managed group can only join EKS. Set type: self-managed.',
  );
  return [
    ...(type === 'managed' ? [managed] : []),
    ...required('kubeadm', kubeadm, 'with image.family: kubeadm. It names the control plane to join.'),
    ...(kubeadm ? certificateIsReadable(kubeadm.certificateAuthority) : []),
    ...required(
      'network',
      network.subnets ?? network.subnetTags,
      'to have subnets or subnetTags with kubeadm, since there is no EKS cluster to take them from.',
    ),
    ...inapplicable(
      { 'image.kubernetesVersion': image.kubernetesVersion },
      'does not apply to kubeadm. Use kubeadm.version.',
    ),
  ];
};
