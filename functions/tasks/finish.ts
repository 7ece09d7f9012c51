import { MetricUnit } from '@aws-lambda-powertools/metrics';
import { stateOf } from '../../shared/group/status.ts';
import { secondsSince } from '../../shared/runs/pace.ts';
import type { Task } from '../../shared/runs/perform.ts';
import { perform } from '../../shared/runs/perform.ts';
import type { RunState } from '../../shared/runs/run.ts';
import { finish } from '../../shared/tasks/finish.ts';
import { lambda, logger, metrics } from '../middleware.ts';
import { countFailure } from '../task.ts';

const finishAndTell: Task = async (run) => {
  const outcome = await finish(run);
  const {
    id,
    desired: { request },
    status,
  } = run.record;
  const state = stateOf(run.record);
  logger.info('The request has ended', { group: id, action: request.action, state, code: status.cause?.code });
  if (state === 'Ready' && !request.updates)
    metrics.addMetric('TimeToReady', MetricUnit.Seconds, secondsSince(request.at));
  return outcome;
};

export const handler = lambda(async (state: RunState, host) => {
  const next = await perform(host, { ...state, polls: 0 }, finishAndTell, { isLast: true });
  if (next.outcome === 'done') countFailure(next);
  return next;
});
