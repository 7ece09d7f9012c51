import type { Cluster } from '../kube/cluster.ts';
import { dueToLeave, type Pace, surgedSize, surplusOf, weightOf } from '../plan/roll/roll-step.ts';
import type { Size } from '../plan/types.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import type { Scope } from '../resources/scope.ts';
import { isUpdatable, resizeUnit } from '../resources/unit-size.ts';
import type { Run } from '../runs/run.ts';
import type { PlannedRun } from '../runs/scope.ts';
import { type Drained, drain, emptyAmong, keepPodsOff, podCounts, returnToService, waitsForEmpty } from './drain.ts';
import type { Member, SurveyedUnit } from './survey.ts';
import { terminate } from './terminate.ts';

/** Where a unit is to be taken, and how fast. */
export interface Course {
  target: number;
  bounds: Pick<Size, 'min' | 'max'>;
  pace: Pace;
  /** How many surplus nodes drain at once. */
  batch: number;
  /** What max unavailable is counted from, if not the target. */
  floor?: number;
  /** Pods cannot be waited for, whatever the update strategy. */
  isUrgent?: boolean;
}

export interface Advance {
  /** The unit has its size, and no node is left that should go. */
  isDone: boolean;
  busy: Drained['busy'];
}

const NOTHING: Drained = { emptied: [], busy: [] };

/** An ASG may run above its desired size by itself, for a Spot rebalance or a protected instance. That is its affair. */
export const isShrinking = ({ record }: Run, { live }: SurveyedUnit, { target, isUrgent }: Course): boolean =>
  live.size.desired > target || record.request.action === 'scale' || Boolean(isUrgent);

async function chooseSurplus(cluster: Cluster, members: Member[], target: number): Promise<Member[]> {
  const surplus = surplusOf(members, target);
  // Pods are counted once, when there is a choice among serving nodes. After that the cordons remember it.
  if (surplus.length === members.length || surplus.every(({ retiring, usable }) => retiring || !usable)) return surplus;
  const pods = await podCounts(cluster, members);
  return surplusOf(members, target, (member) => pods.get(member) ?? 0);
}

/** Old nodes go as the pace allows. Surplus ones go once no old one is left, or it would be the surge that went. */
async function clearNodes(run: Run, cluster: Cluster, unit: SurveyedUnit, course: Course) {
  const { members } = unit;
  const { target, pace, floor = target } = course;
  const old = members.filter(({ outdated }) => outdated);
  const isPatient = waitsForEmpty(run) && !course.isUrgent;
  const surplus =
    old.length === 0 && isShrinking(run, unit, course) ? await chooseSurplus(cluster, members, target) : [];
  // Old nodes stop taking pods only when a new one has shown that there is somewhere else to go.
  const hasProof = pace.surge === 0 || members.some(({ usable, outdated }) => usable && !outdated);
  const due = isPatient ? old.filter(({ usable }) => hasProof || !usable) : dueToLeave(old, members, floor, pace);
  const leaving = new Set([...due, ...surplus]);
  await returnToService(
    cluster,
    members.filter((member) => !leaving.has(member)),
  );

  if (!isPatient) {
    const drained = await drain(
      run,
      cluster,
      members.filter((member) => leaving.has(member)),
      due.length || course.batch,
    );
    return { ...drained, surplus };
  }
  await keepPodsOff(cluster, [...leaving], 'taint');
  const empty = await emptyAmong(cluster, [...leaving]);
  return { ...NOTHING, emptied: old.length > 0 ? dueToLeave(empty, members, floor, pace) : empty, surplus };
}

/** Never lowers the desired size past a node that is there: the ASG would choose which one to end, undrained. */
function sizeFor(live: LiveUnit, members: Member[], course: Course, hasSurplus: boolean): Size {
  const wanted = surgedSize(course.target, course.pace, members);
  const mustHold = hasSurplus || members.some(({ outdated }) => outdated);
  const desired = mustHold ? Math.max(wanted, Math.min(live.size.desired, weightOf(members))) : wanted;
  return { min: Math.min(course.bounds.min, course.target), desired, max: Math.max(course.bounds.max, desired) };
}

async function resize(scope: Scope, live: LiveUnit, size: Size): Promise<boolean> {
  const { min, desired, max } = live.size;
  const differs = min !== size.min || desired !== size.desired || max !== size.max;
  if (differs) await resizeUnit(scope, live, size);
  return differs;
}

/** Takes a unit one step along its course: sets its size, drains what may go, and terminates what is empty. */
export async function advance(run: PlannedRun, cluster: Cluster, unit: SurveyedUnit, course: Course): Promise<Advance> {
  const { scope } = run;
  const { live, members } = unit;
  const { emptied, busy, surplus } = await clearNodes(run, cluster, unit, course);
  const size = sizeFor(live, members, course, surplus.length > 0);
  const resized = await resize(scope, live, size);
  const isClear = surplus.length === 0 && !members.some(({ outdated }) => outdated);
  // EKS applies a new size some seconds later, and would undo a decrement made meanwhile.
  const isInFlux = live.nodegroup?.status !== 'CREATE_FAILED' && live.nodegroup && (resized || !isUpdatable(live));
  if (emptied.length === 0 || isInFlux) return { isDone: isClear && !(resized && live.nodegroup), busy };

  let { desired } = size;
  let staying = members;
  const endings = emptied.map((member) => {
    staying = staying.filter((other) => other !== member);
    const decrement = desired - member.weight >= surgedSize(course.target, course.pace, staying);
    if (decrement) desired -= member.weight;
    return { instanceId: member.instanceId, decrement };
  });
  const haveEnded = await terminate(run, scope, endings);

  // With weights a decrement may not fit, and the ASG must not refill the difference.
  const after = { ...live, size: { ...size, desired } };
  const hasSurplus = surplus.some((member) => staying.includes(member));
  if (!live.nodegroup && haveEnded) await resize(scope, after, sizeFor(after, staying, course, hasSurplus));
  return { isDone: false, busy };
}
