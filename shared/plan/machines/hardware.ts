import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';

export type Architecture = 'x86_64' | 'arm64';
export type Accelerator = 'nvidia' | 'neuron' | 'standard';

export const nameOf = (type: InstanceTypeInfo): string => type.InstanceType ?? '';

export const vcpusOf = (type: InstanceTypeInfo): number => type.VCpuInfo?.DefaultVCpus ?? 0;

/** Undefined for Mac types, which no node image runs on. */
export const architectureOf = (type: InstanceTypeInfo): Architecture | undefined =>
  (['x86_64', 'arm64'] as const).find((name) => type.ProcessorInfo?.SupportedArchitectures?.includes(name));

/** The first Graviton. Amazon Linux 2023 is built for ARMv8.2, which came with the second, and panics on it. */
export const isFirstGraviton = (type: InstanceTypeInfo): boolean => nameOf(type).startsWith('a1.');

export const isSoldOnDemand = ({ SupportedUsageClasses }: InstanceTypeInfo): boolean =>
  SupportedUsageClasses?.includes('on-demand') ?? true;

const sum = (counts: (number | undefined)[]): number => counts.reduce<number>((total, one) => total + (one ?? 0), 0);

/** A share of a GPU has a `Count` of 0, and the device plugin advertises it as one. */
export function nvidiaGpusOf({ GpuInfo }: InstanceTypeInfo): number {
  const nvidia = GpuInfo?.Gpus?.filter(({ Manufacturer }) => Manufacturer === 'NVIDIA') ?? [];
  return sum(nvidia.map(({ Count, LogicalGpuCount }) => Count || LogicalGpuCount));
}

/** The first Inferentia is listed only as an inference accelerator. */
export function neuronDevicesOf({ NeuronInfo, InferenceAcceleratorInfo }: InstanceTypeInfo): number {
  const inferentia = InferenceAcceleratorInfo?.Accelerators?.filter(({ Manufacturer }) => Manufacturer === 'AWS');
  return sum((NeuronInfo?.NeuronDevices ?? inferentia ?? []).map(({ Count }) => Count));
}

export const hasOtherAccelerator = (type: InstanceTypeInfo): boolean =>
  nvidiaGpusOf(type) + neuronDevicesOf(type) === 0 &&
  Boolean(
    type.GpuInfo ?? type.NeuronInfo ?? type.InferenceAcceleratorInfo ?? type.FpgaInfo ?? type.MediaAcceleratorInfo,
  );

export function acceleratorOf(type: InstanceTypeInfo): Accelerator {
  if (nvidiaGpusOf(type) > 0) return 'nvidia';
  return neuronDevicesOf(type) > 0 ? 'neuron' : 'standard';
}

export const localDisksOf = (type: InstanceTypeInfo): number =>
  sum(type.InstanceStorageInfo?.Disks?.map(({ Count }) => Count) ?? []);

export const takesPlacement = (type: InstanceTypeInfo, strategy: string): boolean =>
  type.PlacementGroupInfo?.SupportedStrategies?.some((supported) => supported === strategy) ?? false;

/** The extended resources that a node advertises once its device plugins run. */
export function devicesOf(type: InstanceTypeInfo, efas: number): Record<string, number> {
  const counts = {
    'nvidia.com/gpu': nvidiaGpusOf(type),
    'aws.amazon.com/neuron': neuronDevicesOf(type),
    'vpc.amazonaws.com/efa': efas,
  };
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));
}
