import { putAutoScalingGroups } from '../../shared/tasks/auto-scaling-groups.ts';
import { task } from '../task.ts';

export const handler = task(putAutoScalingGroups);
