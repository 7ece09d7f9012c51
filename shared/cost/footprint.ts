import type { LaunchTemplateBlockDeviceMapping } from '@aws-sdk/client-ec2';
import { typeWeight } from '../plan/draft.ts';
import { fallbackTypes } from '../plan/machines/type-choices.ts';
import { platformFor } from '../plan/network/site.ts';
import { DEFAULT_ROOT_GIB, diskOf } from '../plan/template/volumes.ts';
import type { Pins, Plan } from '../plan/types.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { sum } from '../spec/sum.ts';
import type { Prices, Volume } from './prices.ts';

/** All of a group that has a price. */
export interface Footprint {
  /** Every type that it may come to launch, fallbacks too, with the units of size that one instance counts for. */
  weights: Record<string, number>;
  platform: string;
  tenancy: string;
  /** Of one node. */
  volumes: Volume[];
  /** Its nodes run in a Capacity Block. */
  isPrepaid: boolean;
  /** The maximum size of each ASG or managed group. */
  maxima: number[];
}

const weightsOf = (spec: Spec, types: string[]): Footprint['weights'] =>
  Object.fromEntries(
    [...spec.instanceTypes, ...types, ...fallbackTypes(spec)].map((type) => [type, typeWeight(spec, type)]),
  );

/** A node also gets the disks of its image that the template does not mention. */
export function volumesOf(
  { BlockDeviceMappings = [] }: { BlockDeviceMappings?: LaunchTemplateBlockDeviceMapping[] },
  { image }: Pins,
): Volume[] {
  const sizes = image?.snapshotSizes ?? {};
  const mentioned = BlockDeviceMappings.map(({ DeviceName = '' }) => diskOf(DeviceName));
  const ofImage = Object.keys(sizes)
    .filter((device) => !mentioned.includes(diskOf(device)))
    .map((DeviceName): LaunchTemplateBlockDeviceMapping => ({ DeviceName, Ebs: {} }));
  return [...BlockDeviceMappings, ...ofImage].flatMap(({ DeviceName = '', Ebs }) => {
    const size = Ebs?.VolumeSize ?? sizes[DeviceName];
    return Ebs ? { type: Ebs.VolumeType ?? 'gp2', size, iops: Ebs.Iops, throughput: Ebs.Throughput } : [];
  });
}

/** `spec` is the request that the plan was made from. */
export function footprintOfPlan({ units, pins }: Plan, spec: Spec): Footprint {
  const data = units[0]?.launchTemplate.LaunchTemplateData ?? {};
  const { Placement, InstanceMarketOptions } = data;
  // The nodes that an adopted group came with stay until its first roll.
  const adopted = units.some(({ asFound }) => asFound) ? (pins.adoption?.units ?? []) : [];
  return {
    weights: weightsOf(spec, [
      ...units.flatMap(({ instanceTypes }) => instanceTypes),
      ...adopted.flatMap(({ earlierTypes = [] }) => earlierTypes),
    ]),
    platform: platformFor(pins.image?.family, spec.image.edition),
    tenancy: Placement?.Tenancy ?? 'default',
    volumes: volumesOf(data, pins),
    isPrepaid: InstanceMarketOptions?.MarketType === 'capacity-block',
    maxima: units.map(({ size }) => size.max),
  };
}

/** A rollback keeps the group's size, also above the maximum that it brings back. */
export const holding = (footprint: Footprint, size: number): Footprint =>
  size > sum(footprint.maxima) ? { ...footprint, maxima: [size] } : footprint;

/** What a request says by itself, for a group that cannot be planned yet. Unless it names its types, it has none. */
export function footprintOfSpec(spec: Spec): Footprint {
  const { root, data = [] } = spec.volumes;
  return {
    weights: spec.instanceTypes.length > 0 ? weightsOf(spec, []) : {},
    platform: platformFor(spec.image.family, spec.image.edition),
    tenancy: spec.placement.tenancy ?? 'default',
    volumes: [{ ...root, size: root?.size ?? DEFAULT_ROOT_GIB }, ...data].map(({ type, size, iops, throughput }) => ({
      type: type ?? 'gp3',
      size,
      iops,
      throughput,
    })),
    isPrepaid: spec.capacity.block === true,
    maxima: [spec.size.max],
  };
}

const volumesHourly = ({ volumes }: Footprint, prices: Prices): number => sum(volumes.map(prices.volume));

/** Auto Scaling launches until it has reached the size, so with weights the last instance may pass it. */
function dearestFilling(size: number, types: { weight: number; hourly: number }[]): number {
  if (types.every(({ weight }) => weight === 1)) return size * Math.max(...types.map(({ hourly }) => hourly));
  const dearest = [0];
  for (let lacking = 1; lacking <= size; lacking++) {
    dearest.push(Math.max(...types.map(({ weight, hourly }) => hourly + (dearest[lacking - weight] ?? 0))));
  }
  return dearest[size] ?? 0;
}

/**
 * The most that the maximum allows. Spot counts as On-Demand, which is its ceiling. So does a node in a reservation:
 * its slot costs the same, and it runs on when the reservation ends.
 */
export function maxHourly(footprint: Footprint, prices: Prices): number {
  const { weights, platform, tenancy, isPrepaid, maxima } = footprint;
  if (sum(maxima) === 0) return 0;
  const types = Object.entries(weights).map(([instanceType, weight]) => ({
    weight,
    hourly: volumesHourly(footprint, prices) + (isPrepaid ? 0 : prices.onDemand({ instanceType, platform, tenancy })),
  }));
  if (types.length > 0) return sum(maxima.map((size) => dearestFilling(size, types)));
  prices.unpriced.add('No price for a group that cannot be planned yet and does not name its instanceTypes.');
  return Number.NaN;
}
