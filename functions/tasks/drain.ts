import { drain } from '../../shared/tasks/drain.ts';
import { task } from '../task.ts';

export const handler = task(drain);
