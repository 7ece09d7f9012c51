import { kubeletSettingsIn, passThroughOf } from '../../../spec/kubelet/pass-through.ts';
import type { Kubeadm } from '../../../spec/request/kubeadm.ts';
import { type KubeadmStep, kubeadmChain } from '../../../spec/request/steps.ts';
import type { BootInput } from '../../user-data/boot-input.ts';
import { fileStep } from '../file-steps.ts';
import { serviceStep } from '../service-steps.ts';
import type { ShellStep, StepBody } from '../step.ts';
import { basePackages, kernelModules, selinuxPermissive, swapOff, sysctls } from './host.ts';
import { join } from './join.ts';
import { kubeletPatch, PATCH_DIRECTORY } from './join-configuration.ts';
import { containerdConfig, containerdPackage, kubernetesPackages, kubernetesRepository } from './software.ts';

/** From a stock image to a member of the cluster. */
export function kubeadmSteps(input: BootInput, kubeadm: Kubeadm): ShellStep[] {
  const isKernelProtected = passThroughOf(input.spec)
    .flatMap(kubeletSettingsIn)
    .some(({ field, value }) => field === 'protectKernelDefaults' && value === true);
  const bodies: Record<KubeadmStep, StepBody> = {
    'base-packages': basePackages,
    swap: swapOff,
    selinux: selinuxPermissive,
    'kernel-modules': kernelModules(kubeadm),
    sysctls: sysctls(kubeadm, isKernelProtected),
    'containerd-package': containerdPackage,
    'containerd-config': containerdConfig(input.spec.userData),
    containerd: serviceStep('containerd', 'running', ['containerd-config']),
    'kubernetes-repository': kubernetesRepository(kubeadm),
    'kubernetes-packages': kubernetesPackages(kubeadm),
    'kubelet-config': fileStep(`${PATCH_DIRECTORY}/kubeletconfiguration+merge.json`, kubeletPatch(input, kubeadm)),
    kubelet: serviceStep('kubelet', 'enabled'),
    join: join(input, kubeadm),
  };
  return kubeadmChain(kubeadm).map((step) => ({ ...step, ...bodies[step.name] }));
}
