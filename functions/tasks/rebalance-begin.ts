import { beginRun, type RunInput } from '../../shared/capacity/begin.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((input: RunInput, host) => beginRun(host, input));
