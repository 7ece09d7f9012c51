import { clusterAccess, instanceProfiles, nodeRoles } from '../../shared/group/kinds/identity.ts';
import { converging } from '../../shared/group/kinds/kind.ts';
import { task } from '../task.ts';

/** Access comes before the profile: running nodes take on a new role as soon as their profile holds it. */
export const handler = task(converging([nodeRoles, ...clusterAccess, instanceProfiles]));
