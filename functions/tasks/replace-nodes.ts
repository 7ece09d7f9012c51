import { replaceNodes } from '../../shared/tasks/replace-nodes.ts';
import { task } from '../task.ts';

export const handler = task(replaceNodes);
