import { compareReservationGroup } from '../../aws/reservations/reservation-group.ts';
import { pendingId, withIds } from '../../plan/pending-id.ts';
import type { Plan } from '../../plan/types.ts';
import { instanceProfile } from '../../resources/instance-profile.ts';
import { keyPair } from '../../resources/key-pair.ts';
import { changeFor, type Lifecycle, observeOwned } from '../../resources/lifecycle.ts';
import { accessChange, accessCreation } from '../../resources/node-access.ts';
import { nodeRole } from '../../resources/node-role.ts';
import { placementGroup } from '../../resources/placement-group.ts';
import type { Scope } from '../../resources/scope.ts';
import { securityGroup } from '../../resources/security-group.ts';
import type { Change } from '../../spec/change.ts';

/** What would happen to all that the units rest on, and the plan with the ids of what exists filled in. */
export async function supportChanges(
  scope: Scope,
  planned: Plan,
  isNew: boolean,
): Promise<{ changes: Change[]; plan: Plan }> {
  const observe = async <Wanted, Live>(lifecycle: Lifecycle<Wanted, Live>, wanted: Wanted) =>
    isNew ? undefined : observeOwned(scope, lifecycle, lifecycle.nameOf(wanted));
  const compare = <Wanted, Live>(lifecycle: Lifecycle<Wanted, Live>, wanted: (Wanted | undefined)[]) =>
    wanted
      .filter((one) => one !== undefined)
      .map(async (one) => changeFor(scope, lifecycle, await observe(lifecycle, one), one));

  const { access } = planned;
  const { reservationGroup } = planned.capacity;
  const [groups, others] = await Promise.all([
    Promise.all(planned.securityGroups.map((group) => observe(securityGroup, group))),
    Promise.all([
      ...compare(placementGroup, planned.placementGroups),
      ...(reservationGroup ? [compareReservationGroup(scope.aws, reservationGroup)] : []),
      ...compare(keyPair, [planned.keyPair]),
      ...compare(nodeRole, [planned.role]),
      ...compare(instanceProfile, [planned.instanceProfile]),
      ...(access ? [isNew && planned.role ? accessCreation(scope, access) : accessChange(scope, access)] : []),
    ]),
  ]);
  const ids = groups.flatMap((live) =>
    live ? [[pendingId('security-group', live.GroupName ?? ''), live.GroupId]] : [],
  );
  const plan = ids.length > 0 ? withIds(planned, Object.fromEntries(ids)) : planned;
  const groupChanges = plan.securityGroups.map((group, index) => changeFor(scope, securityGroup, groups[index], group));
  return { changes: [...groupChanges, ...others], plan };
}
