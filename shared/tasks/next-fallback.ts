import { beginOperation } from '../group/operation.ts';
import type { Outcome, Run } from '../runs/run.ts';
import { DONE, operationOf, save } from '../runs/run.ts';

/** Moves an empty group on through `capacity.fallback`. Validate then plans it for the next zone or type. */
export async function nextFallback(run: Run): Promise<Outcome> {
  await save(run, (record) => {
    const operation = operationOf({ record });
    if (!operation.planId) return;
    record.desired.fallbackStep++;
    record.desired.replan = true;
    beginOperation(record, {
      ...operation,
      planId: undefined,
      watch: { shortageSince: operation.watch.shortageSince },
    });
  });
  return DONE;
}
