import type { RunState } from '../../shared/capacity/store.ts';
import { watchGroups } from '../../shared/capacity/watch.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((state: RunState, host) => watchGroups(host, state));
