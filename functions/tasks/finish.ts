import { MetricUnit } from '@aws-lambda-powertools/metrics';
import { finish } from '../../shared/tasks/finish.ts';
import { logger, metrics } from '../middleware.ts';
import { task } from '../task.ts';

export const handler = task(async (run) => {
  const outcome = await finish(run);
  const { id, state, cause, request } = run.record;
  logger.info('The request has ended', { group: id, action: request.action, state, code: cause?.code });
  if (state === 'Ready' && !request.updates) {
    metrics.addMetric('TimeToReady', MetricUnit.Seconds, (Date.now() - request.at) / 1000);
  }
  return outcome;
});
