import type { Draft, ImagedDraft } from '../draft.ts';
import { maxPodsFor, podsWithAddresses, type Slot } from '../efa/layout.ts';
import { localDisksOf, nameOf, vcpusOf } from '../machines/hardware.ts';
import { blockDeviceData, rootVolume } from '../template/volumes.ts';
import { localStorageOf } from './base-node.ts';
import type { BootInput } from './boot-input.ts';

/** What the boot has to know of the hardware. Only the VPC CNI under IPv4 ties pods to interfaces. */
export function machinesOf({ spec, base, cluster, slots, types }: Draft): Pick<BootInput, 'maxPods' | 'machines'> {
  const ofBase = (base.NetworkInterfaces ?? []).map(({ NetworkCardIndex: card = 0, InterfaceType }) => ({
    card,
    type: InterfaceType as Slot['type'],
  }));
  const { cores, threadsPerCore } = spec.cpuOptions ?? {};
  return {
    maxPods:
      cluster.ipFamily === 'ipv4' && !spec.kubeadm
        ? maxPodsFor(spec.efa || spec.adopted ? slots : ofBase, types)
        : undefined,
    machines: types.map((type) => {
      const { DefaultCores = vcpusOf(type), DefaultThreadsPerCore = 1 } = type.VCpuInfo ?? {};
      return {
        name: nameOf(type),
        vcpus: (cores ?? DefaultCores) * (threadsPerCore ?? DefaultThreadsPerCore),
        memoryMiB: type.MemoryInfo?.SizeInMiB ?? Number.POSITIVE_INFINITY,
        defaultPods: podsWithAddresses(type),
      };
    }),
  };
}

/** Nothing where the request puts kubelet's directory on the instance store. */
export function kubeletDiskOf(draft: ImagedDraft): BootInput['disk'] {
  const { image, types } = draft;
  const sizeGiB = rootVolume(draft).mapping.Ebs?.VolumeSize;
  if (!sizeGiB || localStorageOf(draft)?.startsWith('raid')) return undefined;
  const devices = new Set([
    ...blockDeviceData(draft).map(({ DeviceName }) => DeviceName),
    ...Object.keys(image.pin.snapshotSizes),
  ]);
  const systemDevices = image.family === 'bottlerocket' ? 2 : 1;
  return { sizeGiB, isOnly: devices.size <= systemDevices && types.some((type) => localDisksOf(type) === 0) };
}
