import { unplanned } from '../group/units.ts';
import type { NodePolicy, Plan, Unit } from '../plan/types.ts';
import { isInStandby } from '../resources/live-unit.ts';
import type { Run } from '../runs/run.ts';
import { resolveCount } from '../spec/policy.ts';
import { namesNode } from '../spec/status.ts';
import { isRollingBack } from '../store/group-record.ts';
import type { Goal } from './model.ts';
import type { Observation } from './observe.ts';

/** What the request allows a roll, else a tenth of the group. */
export function batchFor({ maxSurge, maxUnavailable }: NodePolicy, size: number): number {
  const limits = [maxSurge, maxUnavailable].filter((limit) => limit !== undefined);
  return Math.max(1, ...(limits.length > 0 ? limits : ['10%']).map((limit) => resolveCount(limit, size, Math.ceil)));
}

function hasMixedWeights(unit: Unit, observed: Observation): boolean {
  const overrides =
    unit.type === 'self-managed' ? unit.input.MixedInstancesPolicy?.LaunchTemplate?.Overrides : undefined;
  const running = observed.units.find(({ planned }) => planned === unit)?.nodes.map(({ weight }) => weight) ?? [];
  return (
    new Set([...(overrides ?? [{}]).map(({ WeightedCapacity = 1 }) => Number(WeightedCapacity)), ...running]).size > 1
  );
}

/** Both may take days, for which nobody should pay for the group twice. */
export const isStepwise = ({ patching }: Run['record'], { waitsForEmpty }: NodePolicy, units: Unit[]): boolean =>
  units.some(({ type }) => type === 'managed') && (waitsForEmpty || Boolean(patching?.isUnderWay));

/** The slots that a unit's own zone has for it, where the group may launch nowhere else. */
export const slotsOf = ({ capacity }: Pick<Plan, 'capacity'>, { zones }: Unit): number =>
  capacity.zoneSlots?.[zones[0] ?? ''] ?? Infinity;

export const usesZone = ({ units }: Pick<Plan, 'units'>, zone = ''): boolean =>
  units.some(({ zones }) => zones.includes(zone));

/** `units` are those that are to stay. */
export function goalFor(
  { record, plan }: Run & { plan?: Plan },
  mode: Goal['mode'],
  policy: NodePolicy,
  units: Unit[],
  observed: Observation,
): Goal {
  const { operation, inventory, desired } = record;
  const isKept = operation?.kind === 'clean-up' && !operation.removesAll;
  const isForced = desired.request.force && mode !== 'halt';
  const isOfNode = namesNode(desired.request.action);
  // EKS ignores a surge of the request's, so the nodes that the pipeline replaces in a managed group go one by one.
  const isManaged = units.some(({ type }) => type === 'managed') && policy.maxSurge !== 0;
  const zoneOf = (unit: Unit) =>
    plan && slotsOf(plan, unit) < Infinity ? { name: unit.zones[0] ?? '', slots: slotsOf(plan, unit) } : undefined;
  const inOtherZones = observed.units.flatMap(({ live }) =>
    live.instances.filter((one) => !isInStandby(one) && !usesZone({ units }, one.AvailabilityZone)),
  );
  const isLimited = units.length > 0 && inventory.slots !== undefined;
  return {
    mode,
    planned: Object.fromEntries(
      units.map((unit) => [
        unit.name,
        { ...unit.size, hasMixedWeights: hasMixedWeights(unit, observed), zone: zoneOf(unit) },
      ]),
    ),
    leaving: isKept ? [] : unplanned(inventory.units, { units }).map(({ name }) => name),
    policy: isManaged ? { ...policy, maxSurge: 1 } : policy,
    batch: batchFor(policy, operation?.watch.mostNodes ?? 0),
    slots: isLimited ? (inventory.slots ?? 0) + inOtherZones.length : undefined,
    // The rebalancer moves a pooled group for the sake of others, which wait for its slots.
    inOtherZones: isLimited && !inventory.pool ? inOtherZones.map(({ InstanceId = '' }) => InstanceId) : undefined,
    shrink: inventory.shrink,
    room: operation?.watch.room?.nodes,
    isStepwise: isStepwise(record, policy, units),
    keepsSurplus: isKept && operation.keepsSurplus,
    // To go back is the way out of a paused roll, and a reservation's end does not wait.
    isPaused: Boolean(desired.paused) && mode === 'converge' && !isRollingBack(record) && units.length > 0,
    force: isForced && !isOfNode,
    forcesNamed: isForced && isOfNode,
  };
}
