import { prepareIdentity } from '../../shared/tasks/node-identity.ts';
import { task } from '../task.ts';

export const handler = task(prepareIdentity);
