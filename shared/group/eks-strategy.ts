import { slotsOf, usesZone } from '../nodes/goal.ts';
import { wantedSizes } from '../nodes/sizes.ts';
import type { ManagedUnit, Plan } from '../plan/types.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import { runningIn } from '../resources/live-unit.ts';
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
  const { freeSlots } = plan.capacity;
  const running = lives.flatMap(runningIn).filter(({ AvailabilityZone }) => usesZone(plan, AvailabilityZone));
  return freeSlots === undefined ? undefined : freeSlots + running.length;
}

function withinSpare(unit: ManagedUnit, size: number, spare: number): ManagedUnit {
  const { updateConfig } = unit.input;
  if (updateConfig?.updateStrategy !== 'DEFAULT' || eksSurge(unit, size) <= spare) return unit;
  const changed = (fields: typeof updateConfig) => ({
    ...unit,
    input: { ...unit.input, updateConfig: { ...updateConfig, ...fields } },
  });
  if (!unit.hasDefaultBatch) return changed({ updateStrategy: 'MINIMAL' });
  const narrowed = changed({ maxUnavailable: Math.max(1, spare) });
  return eksSurge(narrowed, size) <= spare ? narrowed : changed({ maxUnavailable: 1, updateStrategy: 'MINIMAL' });
}

/**
 * EKS fails an update whose surge cannot launch. So a unit with too few of the group's `slots` to spare, once each has its
 * size, gets a smaller batch or terminates first. The plan is the same object if all have enough.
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
