import { putLaunchTemplates } from '../../shared/tasks/launch-templates.ts';
import { task } from '../task.ts';

export const handler = task(putLaunchTemplates);
