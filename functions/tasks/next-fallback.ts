import { nextFallback } from '../../shared/tasks/next-fallback.ts';
import { task } from '../task.ts';

export const handler = task(nextFallback);
