import {
  compareReservationGroup,
  convergeReservationGroup,
  removeReservationGroup,
} from '../../aws/reservations/reservation-group.ts';
import { placementGroup } from '../../resources/placement-group.ts';
import { notVisibleYet } from '../../resources/scope.ts';
import type { Kind } from './kind.ts';
import { kindOf } from './kind.ts';

export const placementGroups: Kind = kindOf(placementGroup, (plan) => plan.placementGroups);

export const reservationGroups: Kind = {
  kind: 'resource-group',
  refsIn: ({ capacity: { reservationGroup } }) =>
    reservationGroup ? [{ kind: 'resource-group', name: reservationGroup.name }] : [],
  compare: async ({ scope, plan: { capacity } }) =>
    capacity.reservationGroup ? [await compareReservationGroup(scope.aws, capacity.reservationGroup)] : [],
  async converge({ scope, plan }) {
    const { reservationGroup } = plan.capacity;
    if (!reservationGroup || (await convergeReservationGroup(scope.aws, reservationGroup))) return undefined;
    throw notVisibleYet(`members of the resource group ${reservationGroup.name}`);
  },
  remove: ({ aws, owner }, { name }) => removeReservationGroup(aws, name, owner).then(() => 'removed'),
};
