import { prepareSecurity } from '../../shared/tasks/security-groups.ts';
import { task } from '../task.ts';

export const handler = task(prepareSecurity);
