import { converging } from '../../shared/group/kinds/kind.ts';
import { launchTemplates } from '../../shared/group/kinds/launch-templates.ts';
import { task } from '../task.ts';

export const handler = task(converging([launchTemplates], 'LaunchTemplate'));
