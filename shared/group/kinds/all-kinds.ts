import type { Plan } from '../../plan/types.ts';
import type { ResourceRef } from '../../store/group-record.ts';
import { without } from '../inventory.ts';
import { clusterAccess, instanceProfiles, nodeRoles } from './identity.ts';
import type { Kind } from './kind.ts';
import { launchTemplates } from './launch-templates.ts';
import { placementGroups, reservationGroups } from './placement.ts';
import { keyPairs, securityGroups } from './security.ts';
import { autoScalingGroups, managedNodeGroups } from './units.ts';

/** Every kind of resource that a group can hold, in the order of a plan. Compare, converge and remove all work from these. */
export const KINDS: Kind[] = [
  securityGroups,
  placementGroups,
  reservationGroups,
  keyPairs,
  nodeRoles,
  instanceProfiles,
  ...clusterAccess,
  launchTemplates,
  managedNodeGroups,
  autoScalingGroups,
];

/** All that a plan needs but its units. */
export function resourcesOf(plan: Plan): ResourceRef[] {
  const refs = KINDS.flatMap((kind) => kind.refsIn(plan));
  return [...refs, ...without(plan.retained ?? [], refs)];
}
