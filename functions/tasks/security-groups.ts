import { converging } from '../../shared/group/kinds/kind.ts';
import { keyPairs, securityGroups } from '../../shared/group/kinds/security.ts';
import { task } from '../task.ts';

/** Who can reach the nodes. */
export const handler = task(converging([keyPairs, securityGroups]));
