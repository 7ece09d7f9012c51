// Types that the recorded catalogue lacks, with the figures of AWS's guide "Amazon EC2 instance types".
import type { NetworkCardInfo } from '@aws-sdk/client-ec2';
import type { Table } from '../state/wire.ts';
import type { InstanceType } from './catalogue.ts';

const gpus = (Name: string, Count: number, gibEach: number): InstanceType['GpuInfo'] => ({
  Gpus: [{ Name, Manufacturer: 'NVIDIA', Count, MemoryInfo: { SizeInMiB: gibEach * 1024 } }],
  TotalGpuMemoryInMiB: Count * gibEach * 1024,
});

interface P3Size {
  gpuCount: number;
  interfaces: number;
  addresses: number;
  network: string;
}

/** Each V100 comes with 4 cores and 61 GiB. */
const p3 = (
  name: InstanceType['InstanceType'],
  { gpuCount, interfaces, addresses, network }: P3Size,
): InstanceType => ({
  InstanceType: name,
  CurrentGeneration: false,
  Hypervisor: 'xen',
  SupportedUsageClasses: ['on-demand', 'spot'],
  ProcessorInfo: { SupportedArchitectures: ['x86_64'], Manufacturer: 'Intel' },
  VCpuInfo: { DefaultVCpus: gpuCount * 8, DefaultCores: gpuCount * 4, DefaultThreadsPerCore: 2 },
  MemoryInfo: { SizeInMiB: gpuCount * 61 * 1024 },
  GpuInfo: gpus('V100', gpuCount, 16),
  EbsInfo: { EbsOptimizedSupport: 'default' },
  NetworkInfo: {
    NetworkPerformance: network,
    MaximumNetworkInterfaces: interfaces,
    MaximumNetworkCards: 1,
    DefaultNetworkCardIndex: 0,
    NetworkCards: [{ NetworkCardIndex: 0, MaximumNetworkInterfaces: interfaces }],
    Ipv4AddressesPerInterface: addresses,
    Ipv6Supported: true,
    EnaSupport: 'supported',
    EfaSupported: false,
    EncryptionInTransitSupported: false,
  },
  PlacementGroupInfo: { SupportedStrategies: ['cluster', 'partition', 'spread'] },
});

/** The guide gives 39 interfaces in all. Users report one on each odd card and two on each even one, which leaves 15. */
const gb200Cards = Array.from(
  { length: 17 },
  (_, index): NetworkCardInfo => ({
    NetworkCardIndex: index,
    MaximumNetworkInterfaces: index === 0 ? 15 : 2 - (index % 2),
  }),
);

const gb200: InstanceType = {
  InstanceType: 'p6e-gb200.36xlarge',
  CurrentGeneration: true,
  Hypervisor: 'nitro',
  SupportedUsageClasses: ['capacity-block'],
  ProcessorInfo: { SupportedArchitectures: ['arm64'], Manufacturer: 'NVIDIA' },
  VCpuInfo: { DefaultVCpus: 144, DefaultCores: 144, DefaultThreadsPerCore: 1 },
  MemoryInfo: { SizeInMiB: 960 * 1024 },
  GpuInfo: gpus('B200', 4, 185),
  InstanceStorageSupported: true,
  InstanceStorageInfo: { TotalSizeInGB: 22_500, Disks: [{ SizeInGB: 7500, Count: 3, Type: 'ssd' }] },
  EbsInfo: { EbsOptimizedSupport: 'default' },
  NetworkInfo: {
    NetworkPerformance: '3200 Gigabit',
    MaximumNetworkInterfaces: 39,
    MaximumNetworkCards: gb200Cards.length,
    DefaultNetworkCardIndex: 0,
    NetworkCards: gb200Cards,
    Ipv4AddressesPerInterface: 50,
    Ipv6Supported: true,
    EnaSupport: 'required',
    EfaSupported: true,
    EfaInfo: { MaximumEfaInterfaces: 16 },
  },
};

export const PUBLISHED: Table<InstanceType> = Object.fromEntries(
  [
    p3('p3.2xlarge', { gpuCount: 1, interfaces: 4, addresses: 15, network: 'Up to 10 Gigabit' }),
    p3('p3.8xlarge', { gpuCount: 4, interfaces: 8, addresses: 30, network: '10 Gigabit' }),
    p3('p3.16xlarge', { gpuCount: 8, interfaces: 8, addresses: 30, network: '25 Gigabit' }),
    gb200,
  ].map((type) => [type.InstanceType, type]),
);
