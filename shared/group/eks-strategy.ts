import { slotsOf, usesZone } from '../nodes/goal.ts';
import { wantedSizes } from '../nodes/sizes.ts';
import type { ManagedUnit, Plan } from '../plan/types.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { runningIn } from '../resources/live-unit.ts';
import { isSame } from '../spec/is-same.ts';
import { resolveCount } from '../spec/policy.ts';
import { sum } from '../spec/sum.ts';
import type { RunRecord } from '../store/group-record.ts';
import { sizingOf } from './sizing.ts';
import { holdingsOf } from './units.ts';

/** What EKS's default strategy adds to a unit of this size before it takes a node. */
export function eksSurge({ zones, input }: ManagedUnit, size: number): number {
  const { maxUnavailable, maxUnavailablePercentage = 0 } = input.updateConfig ?? {};
  return Math.max(2 * zones.length, maxUnavailable ?? resolveCount(`${maxUnavailablePercentage}%`, size, Math.ceil));
}

/** The reservation slots that the group can hold in the plan's zones, where it may launch nowhere else. */
export function slotsUnder(plan: Plan, lives: LiveUnit[]): number | undefined {
  const { freeSlots, room = 0 } = plan.capacity;
  const running = lives.flatMap(runningIn).filter(({ AvailabilityZone }) => usesZone(plan, AvailabilityZone));
  return freeSlots === undefined ? undefined : Math.max(freeSlots + running.length, room);
}

function withinSpare(unit: ManagedUnit, size: number, spare: number): ManagedUnit {
  const { input, hasDefaultBatch, hasDefaultStrategy } = unit;
  if (!hasDefaultStrategy && input.updateConfig?.updateStrategy !== 'DEFAULT') return unit;
  const withBatch = (most: number, updateStrategy: 'DEFAULT' | 'MINIMAL'): ManagedUnit => {
    const batch = hasDefaultBatch && { maxUnavailable: Math.min(input.updateConfig?.maxUnavailable ?? 1, most) };
    return { ...unit, input: { ...input, updateConfig: { ...input.updateConfig, ...batch, updateStrategy } } };
  };
  const surging = withBatch(spare, 'DEFAULT');
  const fitted = eksSurge(surging, size) <= spare ? surging : withBatch(1, 'MINIMAL');
  return isSame(fitted.input.updateConfig, input.updateConfig) ? unit : fitted;
}

/**
 * EKS fails an update whose surge cannot launch. So a unit with too few of the group's `slots` to spare, once each has its
 * size, gets a smaller batch or terminates first. The plan is the same object if no unit changes.
 */
export function withRoomToRoll<P extends Plan>(record: RunRecord, plan: P, lives: LiveUnit[], slots?: number): P {
  if (slots === undefined) return plan;
  const sizes = wantedSizes(plan.units, holdingsOf(record, lives), sizingOf(record, plan, true));
  const units = plan.units.map((unit, index) => {
    const size = sizes[index] ?? 0;
    const spare = Math.min(slots - sum(sizes), slotsOf(plan, unit) - size);
    return unit.type === 'managed' ? withinSpare(unit, size, spare) : unit;
  });
  return units.some((unit, index) => unit !== plan.units[index]) ? { ...plan, units } : plan;
}
