import { decideRound } from '../../shared/capacity/rounds.ts';
import type { RunState } from '../../shared/capacity/store.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((state: RunState, host) => decideRound(host, state));
