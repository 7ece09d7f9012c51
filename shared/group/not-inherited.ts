import { unique } from '../plan/compact.ts';
import type { Plan } from '../plan/types.ts';
import { legacyOf, predecessorOf } from '../resources/inheritance.ts';
import type { LiveUnit } from '../resources/live-unit.ts';
import type { Scope } from '../resources/scope.ts';
import type { Problem } from '../spec/problem.ts';
import { warning } from '../spec/problem.ts';
import { unplanned } from './units.ts';

/** Warns of what ends with the units that a plan replaces. */
export function notInherited(scope: Scope, plan: Plan, lives: LiveUnit[]): Problem[] {
  const leaving = unplanned(lives, plan);
  const dropped = unplanned(plan.units, { units: lives }).flatMap((unit) => {
    const old = predecessorOf(unit, leaving);
    return old ? legacyOf(scope, old, unit).dropped : [];
  });
  const noRoom = `An ASG takes 50 tags, so the new one does not get ${unique(dropped).join(', ')}.`;
  return [
    // Each has calls of its own, and some need a role that the pipeline may not pass.
    ...(plan.pins.adoption ? leaving : []).map(({ name }) =>
      warning(
        'AttachmentsNotCopied',
        '',
        `Any lifecycle hooks, scaling policies, scheduled actions and notifications on the ASG of ${name} end with it. Put them on its successor.`,
      ),
    ),
    ...(dropped.length > 0 ? [warning('TagsNotCopied', '', noRoom)] : []),
  ];
}
