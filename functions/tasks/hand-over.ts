import { handOver } from '../../shared/runs/owner.ts';
import type { RunState } from '../../shared/runs/run.ts';
import { lambda } from '../middleware.ts';
import { countFailure } from '../task.ts';

export const handler = lambda(async (state: RunState, host) => {
  const record = await handOver(host, state.groupId, state.execution);
  // A successor that serves the same request will fail in this one's stead.
  const goesOn = record?.owner && record.desired.generation === state.generation;
  const next = goesOn ? { ...state, failed: undefined } : state;
  countFailure(next);
  return next;
});
