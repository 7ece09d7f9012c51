import { observeHeld, unplanned } from '../group/held-units.ts';
import { slotsLeft } from '../nodes/courses.ts';
import { termOf } from '../nodes/term.ts';
import type { Size, Unit } from '../plan/types.ts';
import { runningIn } from '../resources/live-unit.ts';
import type { Run } from '../runs/run.ts';
import type { PlannedRun } from '../runs/scope.ts';

/** The size to create a unit at. Where nothing could launch yet, it starts empty and grows in WaitForNodes. */
export async function startingSize({ record, scope, plan }: PlannedRun, unit: Unit): Promise<Size> {
  const { freeSlots } = plan.capacity;
  const wanted = record.targets[unit.key]?.desired ?? unit.size.desired;
  const total = plan.units.reduce((sum, { key }) => sum + (record.targets[key]?.desired ?? 0), 0);
  const predecessors = freeSlots === undefined ? [] : await observeHeld(scope, unplanned(record.held, plan));
  const isCramped = slotsLeft(record, predecessors.flatMap(runningIn).length) < total;
  const isClosed = (await termOf(scope.aws, plan)).phase !== 'active';
  // EKS gives up a group whose first nodes cannot launch, and then takes no updates to it.
  const hasNoSlots = unit.type === 'managed' && (freeSlots ?? Infinity) < wanted;
  return isCramped || isClosed || hasNoSlots
    ? { min: 0, desired: 0, max: unit.size.max }
    : { ...unit.size, desired: wanted };
}

export const versionFor = ({ record }: Run, { name }: Unit): number => record.progress.templates?.[name]?.version ?? 1;
