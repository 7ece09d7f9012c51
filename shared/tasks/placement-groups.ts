import { convergeReservationGroup } from '../aws/reservations/reservation-group.ts';
import { converge } from '../resources/lifecycle.ts';
import { placementGroup } from '../resources/placement-group.ts';
import { notVisibleYet } from '../resources/scope.ts';
import { DONE, type Outcome, type Run } from '../runs/run.ts';
import { withPlan } from '../runs/scope.ts';

/** Where nodes land: in placement groups, or in a pool's reservations. */
export async function preparePlacement(run: Run): Promise<Outcome> {
  const { plan, scope } = await withPlan(run);
  for (const group of plan.placementGroups) await converge(scope, placementGroup, group);
  const { reservationGroup } = plan.capacity;
  if (reservationGroup && !(await convergeReservationGroup(scope.aws, reservationGroup))) {
    throw notVisibleYet(`members of the resource group ${reservationGroup.name}`);
  }
  return DONE;
}
