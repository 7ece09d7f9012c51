import { paceFor, surgedSize, weightOf } from '../plan/roll/roll-step.ts';
import { followAutoscaler, followPredecessors, type SizeTarget, tightened } from '../plan/roll/size-targets.ts';
import type { Plan, Unit } from '../plan/types.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { removalBatch } from './drain.ts';
import type { Course } from './roll.ts';
import { membersOf, type SurveyedUnit } from './survey.ts';

export interface PlannedUnit extends SurveyedUnit {
  unit: Unit;
}

/** The units of a group at one poll: those that the plan wants, and those that they take over from. */
export interface Lineup {
  planned: PlannedUnit[];
  predecessors: SurveyedUnit[];
}

export interface Steering {
  courses: { of: SurveyedUnit; course: Course }[];
  /** To be stored before any size changes, so that a crash cannot turn a surge into the group's size. */
  targets: Record<string, SizeTarget>;
  /** The sum of the sizes that the planned units are to end with. */
  desired: number;
  /** Some unit has yet to begin its roll, or to get all its slots. */
  isQueued: boolean;
}

const STANDSTILL = { surge: 0, unavailable: 0 };

const hasOld = ({ members }: SurveyedUnit): boolean => members.some(({ outdated }) => outdated);

function targetOf({ targets }: GroupRecord, surveyed: PlannedUnit, { planned, predecessors }: Lineup): SizeTarget {
  const { key, size } = surveyed.live;
  const followed = followAutoscaler(targets[key] ?? { desired: size.desired, ceiling: size.desired }, size.desired);
  const target = hasOld(surveyed) ? tightened(followed, size.desired) : followed;
  const successorOf = (old: SurveyedUnit) => planned.find(({ live }) => live.key === old.live.key) ?? planned[0];
  const theirs = predecessors.filter((old) => successorOf(old) === surveyed);
  const theirDesired = theirs.reduce((sum, { live }) => sum + live.size.desired, 0);
  return theirs.length > 0 ? followPredecessors(target, theirDesired, surveyed.unit.size) : target;
}

/** The reservation slots that a unit can fill now, while its predecessors hold the others. */
export const slotsLeft = ({ slots = Infinity }: GroupRecord, heldByPredecessors: number): number =>
  heldByPredecessors > 0 ? Math.max(0, slots - heldByPredecessors) : Infinity;

/** With no slot to launch into, old nodes make room, no further ahead of the new ones than max unavailable. */
function makeRoom(record: GroupRecord, { planned, predecessors }: Lineup, desired: number): Steering['courses'] {
  const [first] = planned;
  const [giver] = predecessors.filter(({ members }) => members.length > 0);
  if (!first || !giver) return [];
  const { unavailable } = paceFor(first.unit, desired, giver.members, 0);
  const serving = weightOf(
    membersOf([...planned, ...predecessors.filter((other) => other !== giver)]).filter(({ usable }) => usable),
  );
  const target = Math.min(weightOf(giver.members), Math.max(0, desired - unavailable - serving));
  const batch = removalBatch(record.spec, desired);
  return [{ of: giver, course: { target, bounds: { min: 0, max: giver.live.size.max }, pace: STANDSTILL, batch } }];
}

/** Decides each unit's course. Units roll in turn, so the group as a whole keeps to its surge and unavailable. */
export function steer(record: GroupRecord, lineup: Lineup): Steering {
  const { planned, predecessors } = lineup;
  const targets = new Map(planned.map((unit) => [unit, targetOf(record, unit, lineup)]));
  const desired = [...targets.values()].reduce((sum, target) => sum + target.desired, 0);
  const room = (record.slots ?? Infinity) - desired;
  const rolling = planned.find(hasOld);
  let slots = slotsLeft(record, weightOf(membersOf(predecessors)));
  const isCramped = slots < desired;

  const steering: Steering = { courses: [], targets: {}, desired, isQueued: isCramped };
  for (const [surveyed, goal] of targets) {
    const { unit, live, members } = surveyed;
    const target = Math.min(goal.desired, slots);
    slots -= target;
    const isWaitingItsTurn = hasOld(surveyed) && surveyed !== rolling;
    const pace = paceFor(unit, target, members, room);
    // Nodes that the rebalancer takes back must go even though none can launch in their place.
    const floor = room <= 0 && record.recycle.length > 0 ? Math.min(target, weightOf(members)) : target;
    const batch = removalBatch(record.spec, goal.ceiling);
    const course = { target, bounds: unit.size, pace: isWaitingItsTurn ? STANDSTILL : pace, batch, floor };
    if (!isWaitingItsTurn) steering.courses.push({ of: surveyed, course });
    steering.isQueued ||= isWaitingItsTurn;

    const isArrived = !hasOld(surveyed) && live.size.desired === goal.desired && predecessors.length === 0;
    const ceiling = Math.max(goal.ceiling, surgedSize(target, course.pace, members));
    if (!isArrived) steering.targets[unit.key] = { ...goal, ceiling };
  }
  if (isCramped) steering.courses.unshift(...makeRoom(record, lineup, desired));
  return steering;
}

/** Empties every unit at once, and keeps the sizes to return to should the reservation come back. */
export function vacate(record: GroupRecord, units: SurveyedUnit[]): Steering {
  const courseFor = ({ live, members }: SurveyedUnit): Course => ({
    target: 0,
    bounds: { min: 0, max: live.size.max },
    pace: { surge: 0, unavailable: Infinity },
    batch: members.length,
    isUrgent: true,
  });
  const kept = units.map(({ live }) => {
    const { desired } = record.targets[live.key] ?? live.size;
    return [live.key, { desired, ceiling: Math.max(desired, live.size.desired) }];
  });
  const courses = units.map((of) => ({ of, course: courseFor(of) }));
  return { courses, targets: { ...record.targets, ...Object.fromEntries(kept) }, desired: 0, isQueued: false };
}

export function lineUp(plan: Plan, units: SurveyedUnit[]): Lineup {
  const planned = plan.units.flatMap((unit) => {
    const surveyed = units.find(({ live }) => live.name === unit.name && live.type === unit.type);
    return surveyed ? [{ ...surveyed, unit }] : [];
  });
  return { planned, predecessors: units.filter(({ live }) => !planned.some((one) => one.live === live)) };
}
