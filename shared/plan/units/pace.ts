import { tenthOf } from '../../spec/policy.ts';
import { type Draft, desiredOf, instancesToLaunch } from '../draft.ts';
import { addressCount } from '../efa/layout.ts';
import { found } from '../facts.ts';
import { nameOf, vcpusOf } from '../machines/hardware.ts';
import { quotaOf } from '../machines/quotas.ts';
import { onDemandPercentage } from './purchase.ts';
import type { Share } from './shares.ts';

/** The most that EKS takes for `maxUnavailable`. */
const LARGEST_BATCH = 100;

/** A group that spills from a reservation would pay On-Demand for all of a wide surge, and leave its slots idle. */
export function hasDefaultPace({ spec: { update }, site: { reservation } }: Draft): boolean {
  const spills = reservation.usesReservation && reservation.capacity.freeSlots === undefined;
  return update.maxSurge === undefined && update.maxUnavailable === undefined && !spills;
}

export const hasDefaultBatch = (draft: Draft): boolean => hasDefaultPace(draft) && tenthOf(draft.spec.size.max) > 1;

/** How many more instances the vCPU quota allows, of the type that it allows fewest of. One that is unknown allows none. */
function roomInQuota({ spec, types, facts }: Draft): number {
  const rooms = types.map((type) => {
    const code = quotaOf(nameOf(type), onDemandPercentage(spec) < 100)?.code ?? '';
    const { limit = 0, used = 0 } = found(facts.quotas[code]) ?? {};
    return Math.floor((limit - used) / vcpusOf(type));
  });
  return Math.min(...rooms);
}

/** EKS launches a whole batch first, and fails the update if it cannot. So the batch is no larger than what would launch. */
export function defaultBatch(draft: Draft, { subnetIds, size }: Share): number {
  const { spec, site, context, slots } = draft;
  const subnets = site.subnets.filter(({ id }) => subnetIds.includes(id));
  const inSubnets = Math.floor((Math.min(...subnets.map(({ free }) => free)) * subnets.length) / addressCount(slots));
  const launching = instancesToLaunch(draft);
  // Reservations count against the quota already.
  const inQuota = site.reservation.capacity.freeSlots === undefined ? roomInQuota(draft) : Infinity;
  const room = Math.min(inQuota, inSubnets) - launching;
  const tenth = tenthOf(Math.max(context.running.length, desiredOf(spec)));
  return Math.max(1, Math.min(tenth, size.max, LARGEST_BATCH, room));
}
