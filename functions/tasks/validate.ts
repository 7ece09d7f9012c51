import { validate } from '../../shared/tasks/validate.ts';
import { task } from '../task.ts';

export const handler = task(validate);
