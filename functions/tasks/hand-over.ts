import { handOver } from '../../shared/runs/hand-over.ts';
import type { RunState } from '../../shared/runs/run.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda(async (state: RunState, host) => {
  await handOver(host, state.groupId, state.execution);
  return state;
});
