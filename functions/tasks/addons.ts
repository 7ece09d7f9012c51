import { installAddons } from '../../shared/tasks/addons.ts';
import { task } from '../task.ts';

export const handler = task(installAddons);
