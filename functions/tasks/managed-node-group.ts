import { putManagedNodeGroups } from '../../shared/tasks/managed-node-groups.ts';
import { task } from '../task.ts';

export const handler = task(putManagedNodeGroups);
