import { cleanUp } from '../../shared/tasks/clean-up.ts';
import { task } from '../task.ts';

export const handler = task(cleanUp);
