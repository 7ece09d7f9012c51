import { removeResources } from '../../shared/tasks/remove-resources.ts';
import { task } from '../task.ts';

export const handler = task(removeResources);
