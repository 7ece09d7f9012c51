import { rollBack } from '../../shared/tasks/roll-back.ts';
import { task } from '../task.ts';

export const handler = task(rollBack);
