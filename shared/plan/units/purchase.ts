import type { MixedInstancesPolicy } from '@aws-sdk/client-auto-scaling';
import type { CapacityTypes } from '@aws-sdk/client-eks';
import type { Spec } from '../../spec/request/node-group.ts';
import { compact } from '../compact.ts';
import { type Draft, typeWeight } from '../draft.ts';
import type { Share } from './shares.ts';

export const capacityTypeOf = ({ spec, site }: Draft): CapacityTypes =>
  site.reservation.capacityType ?? (spec.capacity.spot ? 'SPOT' : 'ON_DEMAND');

export function mixesInstances({ spec: { capacity }, types }: Draft): boolean {
  return types.length > 1 || Boolean(capacity.spot || capacity.onDemand || capacity.weights);
}

export const spotOptions = ({ capacity: { spot } }: Spec): Exclude<Spec['capacity']['spot'], boolean | undefined> =>
  typeof spot === 'object' ? spot : {};

/** AWS's own default is 100, which would make a Spot group all On-Demand. */
export const onDemandPercentage = ({ capacity }: Spec): number =>
  capacity.onDemand?.percentage ?? (capacity.spot ? 0 : 100);

/** All of an ASG's mixed-instances policy but the reference to its template. */
export function mixedInstances({ spec, site }: Draft, { onDemandBase }: Share): MixedInstancesPolicy {
  const { onDemand, weights } = spec.capacity;
  const { strategy = 'price-capacity-optimized', pools, maxPrice } = spotOptions(spec);
  const percentage = onDemandPercentage(spec);
  const override = (InstanceType: string) =>
    compact({ InstanceType, WeightedCapacity: weights && `${typeWeight(spec, InstanceType)}` });
  return {
    LaunchTemplate: { Overrides: site.typeNames.map(override) },
    InstancesDistribution: compact({
      OnDemandAllocationStrategy: onDemand?.strategy ?? 'prioritized',
      OnDemandBaseCapacity: onDemandBase,
      OnDemandPercentageAboveBaseCapacity: percentage,
      SpotAllocationStrategy: spec.capacity.spot || percentage < 100 ? strategy : undefined,
      SpotInstancePools: pools,
      SpotMaxPrice: maxPrice?.toString(),
    }),
  };
}

/** EKS refuses a type in both the template and the group, and wants a Capacity Block's in the template. */
export function hasTypeInTemplate(draft: Draft): boolean {
  if (draft.spec.type !== 'managed') return !mixesInstances(draft);
  return (
    capacityTypeOf(draft) === 'CAPACITY_BLOCK' ||
    Boolean(draft.context.pins.adoption?.hasTypeInTemplate && draft.types.length === 1)
  );
}
