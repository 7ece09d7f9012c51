import type { Spec } from '../../spec/request/node-group.ts';
import type { CountOrPercent } from '../../spec/request/values.ts';
import { type Draft, desiredOf } from '../draft.ts';
import type { Zone } from '../network/zones.ts';
import type { Size } from '../types.ts';
import { splitCount } from './zone-split.ts';

/** The part of a group that one ASG or managed group carries. */
export interface Share {
  key: string;
  /** Set under `layout: per-zone`. */
  zone?: Zone;
  zones: Zone[];
  subnetIds: string[];
  size: Size;
  onDemandBase: number;
  /** For EKS, which rolls one managed group at a time. */
  maxUnavailable: CountOrPercent;
}

export const amountOf = (value: CountOrPercent): number => Number.parseInt(`${value}`, 10);

/** A percentage of a zone is never more than that of the group. EKS takes no less than one node. */
function unavailableIn({ update: { maxUnavailable = 1 } }: Spec, index: number, count: number): CountOrPercent {
  const share = typeof maxUnavailable === 'number' ? splitCount(maxUnavailable, index, count) : maxUnavailable;
  return amountOf(share) > 0 ? share : 1;
}

export function sharesOf({ spec, site }: Draft): Share[] {
  const isPerZone = spec.layout === 'per-zone';
  const parts = isPerZone ? site.zones.map((zone) => [zone]) : [site.zones];
  return parts.map((zones, index) => {
    const zone = isPerZone ? zones[0] : undefined;
    const split = (value: number): number => splitCount(value, index, parts.length);
    const subnets = site.subnets.filter(({ zoneId }) => zones.some(({ id }) => id === zoneId));
    return {
      key: zone?.id ?? 'all',
      zone,
      zones,
      subnetIds: subnets.map(({ id }) => id).sort(),
      size: { min: split(spec.size.min), desired: split(desiredOf(spec)), max: split(spec.size.max) },
      onDemandBase: split(spec.capacity.onDemand?.base ?? 0),
      maxUnavailable: unavailableIn(spec, index, parts.length),
    };
  });
}
