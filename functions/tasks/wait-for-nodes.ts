import { waitForNodes } from '../../shared/tasks/wait-for-nodes.ts';
import { task } from '../task.ts';

export const handler = task(waitForNodes);
