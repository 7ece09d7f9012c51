import { transfer } from '../../shared/tasks/transfer.ts';
import { task } from '../task.ts';

export const handler = task(transfer);
