import { actOnDecision } from '../../shared/capacity/act.ts';
import type { RunState } from '../../shared/capacity/store.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((state: RunState, host) => actOnDecision(host, state));
