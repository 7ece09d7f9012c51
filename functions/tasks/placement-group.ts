import { preparePlacement } from '../../shared/tasks/placement-groups.ts';
import { task } from '../task.ts';

export const handler = task(preparePlacement);
