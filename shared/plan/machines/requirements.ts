import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import { matchesAny } from '../../spec/operator-config/pattern.ts';
import type { Spec } from '../../spec/request/node-group.ts';
import {
  architectureOf,
  hasOtherAccelerator,
  isFirstGraviton,
  isSoldOnDemand,
  localDisksOf,
  nameOf,
  neuronDevicesOf,
  nvidiaGpusOf,
  takesPlacement,
  vcpusOf,
} from './hardware.ts';

/** Counts are exact, because Cluster Autoscaler takes every node of a group to be like the first. */
function meetsRequirements(spec: Spec, type: InstanceTypeInfo): boolean {
  const {
    vcpus,
    memory,
    gpus = 0,
    neuronDevices = 0,
    architecture = 'x86_64',
    allow = ['*'],
    deny = [],
  } = spec.instanceRequirements ?? {};
  return (
    matchesAny(allow, nameOf(type)) &&
    !matchesAny(deny, nameOf(type)) &&
    architectureOf(type) === architecture &&
    (vcpus === undefined || vcpusOf(type) === vcpus) &&
    (memory === undefined || type.MemoryInfo?.SizeInMiB === Math.round(memory * 1024)) &&
    nvidiaGpusOf(type) === gpus &&
    neuronDevicesOf(type) === neuronDevices &&
    !hasOtherAccelerator(type)
  );
}

/** The request's other fields that only some types can serve. Pins hold these names. */
const NEEDS: Record<string, [asked: (spec: Spec) => unknown, met: (type: InstanceTypeInfo) => unknown]> = {
  efa: [({ efa }) => efa, ({ NetworkInfo }) => NetworkInfo?.EfaSupported],
  enaExpress: [({ network }) => network.enaExpress, ({ NetworkInfo }) => NetworkInfo?.EnaSrdSupported],
  spot: [({ capacity }) => capacity.spot, ({ SupportedUsageClasses }) => SupportedUsageClasses?.includes('spot')],
  localDisks: [({ volumes }) => volumes.instanceStore, localDisksOf],
  credits: [({ cpuCredits }) => cpuCredits, ({ BurstablePerformanceSupported }) => BurstablePerformanceSupported],
  enclave: [({ enclave }) => enclave, ({ NitroEnclavesSupport }) => NitroEnclavesSupport === 'supported'],
  // A named group may be of any strategy, and cluster is the one that the fewest types take.
  cluster: [
    ({ placement }) => placement.group ?? placement.strategy === 'cluster',
    (type) => takesPlacement(type, 'cluster'),
  ],
  partition: [({ placement }) => placement.strategy === 'partition', (type) => takesPlacement(type, 'partition')],
};

export const needsOf = (spec: Spec): string[] => Object.keys(NEEDS).filter((name) => NEEDS[name]?.[0](spec));

const servesRequest = (spec: Spec, type: InstanceTypeInfo): boolean =>
  Object.values(NEEDS).every(([asked, met]) => !asked(spec) || met(type));

/** Not among the needs above, because pins hold their names. */
function canRun({ image, capacity }: Spec, type: InstanceTypeInfo): boolean {
  const isReserved = capacity.reservation ?? capacity.resourceGroup ?? capacity.pool;
  const canBoot = !isFirstGraviton(type) || (image.family ?? 'al2023') !== 'al2023';
  return canBoot && Boolean(isSoldOnDemand(type) || capacity.spot || isReserved);
}

/** Small, current and plain first: On-Demand launches go down the list, and extras such as `d` and `n` cost more. */
const plainFirst = (a: InstanceTypeInfo, b: InstanceTypeInfo): number =>
  vcpusOf(a) - vcpusOf(b) ||
  (a.MemoryInfo?.SizeInMiB ?? 0) - (b.MemoryInfo?.SizeInMiB ?? 0) ||
  Number(!a.CurrentGeneration) - Number(!b.CurrentGeneration) ||
  localDisksOf(a) - localDisksOf(b) ||
  nameOf(a).length - nameOf(b).length ||
  (nameOf(a) < nameOf(b) ? -1 : 1);

/** The Nitro types that fit, best first. Burstable types count only when no other does. */
export function typesForRequirements(spec: Spec, catalogue: InstanceTypeInfo[]): InstanceTypeInfo[] {
  const fitting = catalogue
    .filter((type) => type.Hypervisor === 'nitro')
    .filter((type) => meetsRequirements(spec, type) && servesRequest(spec, type) && canRun(spec, type))
    .sort(plainFirst);
  const steady = fitting.filter((type) => !type.BurstablePerformanceSupported);
  return steady.length > 0 ? steady : fitting;
}
