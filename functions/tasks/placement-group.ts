import { converging } from '../../shared/group/kinds/kind.ts';
import { placementGroups, reservationGroups } from '../../shared/group/kinds/placement.ts';
import { task } from '../task.ts';

/** Where nodes land: in placement groups, or in a pool's reservations. */
export const handler = task(converging([placementGroups, reservationGroups]));
