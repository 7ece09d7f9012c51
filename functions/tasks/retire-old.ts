import { retireOld } from '../../shared/tasks/retire-old.ts';
import { task } from '../task.ts';

export const handler = task(retireOld);
