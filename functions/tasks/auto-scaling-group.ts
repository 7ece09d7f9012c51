import { converging } from '../../shared/group/kinds/kind.ts';
import { autoScalingGroups } from '../../shared/group/kinds/units.ts';
import { task } from '../task.ts';

export const handler = task(converging([autoScalingGroups], 'AutoScalingGroup'));
