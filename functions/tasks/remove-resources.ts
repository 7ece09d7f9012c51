import { removeSupport } from '../../shared/tasks/teardown.ts';
import { task } from '../task.ts';

export const handler = task(removeSupport);
