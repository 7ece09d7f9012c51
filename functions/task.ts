import { MetricUnit } from '@aws-lambda-powertools/metrics';
import type { Task } from '../shared/runs/perform.ts';
import { perform } from '../shared/runs/perform.ts';
import type { RunState } from '../shared/runs/run.ts';
import { lambda, metrics } from './middleware.ts';

/** The handler for one state of provision or teardown. */
export const task = (work: Task) => lambda((state: RunState, host) => perform(host, state, work));

/** Each request that fails is counted once, by the execution that then ends in `Fail`. */
export function countFailure({ failed }: RunState): void {
  if (!failed) return;
  metrics.addDimension('class', failed);
  metrics.addMetric('Failures', MetricUnit.Count, 1);
}
