import { retireReplaced } from '../../shared/tasks/retire-replaced.ts';
import { task } from '../task.ts';

export const handler = task(retireReplaced);
