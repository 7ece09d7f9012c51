import { problem, warning } from '../../spec/problem.ts';
import type { Draft } from '../draft.ts';
import { acceleratorOf, architectureOf, isSoldOnDemand, localDisksOf, nameOf, vcpusOf } from '../machines/hardware.ts';
import { onDemandPercentage } from '../units/purchase.ts';
import { eachType, type Rule } from './rule.ts';

const someTypeFits: Rule = ({ spec, types }) => {
  if (types.length > 0) return [];
  if (!spec.instanceRequirements) {
    return [
      problem('NoInstanceType', 'instanceTypes', 'Neither the request nor its launch template names an instance type.'),
    ];
  }
  const message = `No Nitro type in ${spec.cluster.region} has exactly these vCPUs, memory and GPUs, and all else that the request needs. Loosen one, or list instanceTypes.`;
  return [problem('NoInstanceType', 'instanceRequirements', message)];
};

/** A group has one image, and an image has one architecture. */
const oneArchitecture: Rule = (draft) => {
  const [first = {}] = draft.types;
  const wanted = architectureOf(first);
  return eachType(draft, 'MixedArchitectures', (type) => {
    const own = architectureOf(type);
    if (!own) return 'is a Mac, on which no node image runs.';
    return (
      wanted && own !== wanted && `is ${own}, but ${nameOf(first)} is ${wanted}. Make a group for each architecture.`
    );
  });
};

const oneKindOfAccelerator: Rule = ({ types }) => {
  const [gpu, neuron] = (['nvidia', 'neuron'] as const).map((kind) =>
    types.find((type) => acceleratorOf(type) === kind),
  );
  if (!gpu || !neuron) return [];
  const message = `${nameOf(gpu)} needs NVIDIA drivers and ${nameOf(neuron)} Neuron ones, and no image has both. Make two groups.`;
  return [problem('MixedAccelerators', 'instanceTypes', message)];
};

/** Cluster Autoscaler takes every node of a group to be like the first type. */
const typesAreAlike: Rule = ({ spec, types }) => {
  const [first, ...others] = types;
  const odd = others.find((type) => first && vcpusOf(type) !== vcpusOf(first));
  if (!first || !odd || spec.autoscaler.enabled === false || spec.size.min === spec.size.max) return [];
  const message = `${nameOf(first)} and ${nameOf(odd)} differ in size, and Cluster Autoscaler plans with the first alone.`;
  return [
    warning('UnevenInstanceTypes', spec.instanceTypes.length > 0 ? 'instanceTypes' : 'instanceRequirements', message),
  ];
};

const spotIsSold: Rule = (draft) =>
  onDemandPercentage(draft.spec) < 100
    ? eachType(
        draft,
        'SpotNotSupported',
        (type) => type.SupportedUsageClasses?.includes('spot') === false && 'is not sold as Spot.',
      )
    : [];

/** Only a warning, because an open reservation of the account's would take the instances. */
const onDemandIsSold: Rule = (draft) => {
  const { spec, site } = draft;
  if (onDemandPercentage(spec) === 0 || site.reservation.usesReservation || spec.capacity.pool) return [];
  const complain = (type: Draft['types'][number]) =>
    !isSoldOnDemand(type) &&
    `is not sold On-Demand, only as ${type.SupportedUsageClasses?.join(' or ')}. Name a Capacity Block in capacity.reservation, or choose another type.`;
  return eachType(draft, 'OnDemandNotSupported', complain, warning);
};

const ebsOptimizationIsPossible: Rule = (draft) =>
  draft.spec.ebsOptimized
    ? eachType(draft, 'EbsOptimizationNotSupported', ({ EbsInfo }) => {
        return EbsInfo?.EbsOptimizedSupport === 'unsupported' && 'cannot be EBS-optimized. Remove ebsOptimized.';
      })
    : [];

const ebsOptimizationCanBeOff: Rule = ({ spec, types }) => {
  const always = types.find(({ EbsInfo }) => EbsInfo?.EbsOptimizedSupport === 'default');
  if (spec.ebsOptimized !== false || !always) return [];
  return [
    warning('AlwaysEbsOptimized', 'ebsOptimized', `${nameOf(always)} is always EBS-optimized, whatever this says.`),
  ];
};

const creditsNeedBurstableTypes: Rule = (draft) =>
  draft.spec.cpuCredits
    ? eachType(
        draft,
        'NotBurstable',
        (type) => !type.BurstablePerformanceSupported && 'has no CPU credits. Remove cpuCredits.',
      )
    : [];

const RAID10_DISKS = 4;

const instanceStoreExists: Rule = (draft) => {
  const { instanceStore } = draft.spec.volumes;
  if (!instanceStore) return [];
  return eachType(draft, 'NoInstanceStore', (type) => {
    const disks = localDisksOf(type);
    if (disks === 0) return 'has no instance store. Choose a type with local disks, or remove volumes.instanceStore.';
    return (
      instanceStore === 'raid10' &&
      disks < RAID10_DISKS &&
      `has ${disks} local disks, and raid10 needs ${RAID10_DISKS}.`
    );
  });
};

const ipv6NeedsNitro: Rule = (draft) =>
  draft.cluster.ipFamily === 'ipv6'
    ? eachType(
        draft,
        'Ipv6NotSupported',
        (type) => type.Hypervisor === 'xen' && 'is not a Nitro type, which an IPv6 cluster needs.',
      )
    : [];

export const machineRules: Rule[] = [
  someTypeFits,
  oneArchitecture,
  oneKindOfAccelerator,
  typesAreAlike,
  spotIsSold,
  onDemandIsSold,
  ebsOptimizationIsPossible,
  ebsOptimizationCanBeOff,
  creditsNeedBurstableTypes,
  instanceStoreExists,
  ipv6NeedsNitro,
];
