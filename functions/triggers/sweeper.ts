import { MetricUnit } from '@aws-lambda-powertools/metrics';
import { sweep } from '../../shared/sweep/sweep.ts';
import { lambda, logger, metrics } from '../middleware.ts';

/** Enough for the calls in hand to time out. */
const MARGIN_MS = 90_000;

export const handler = lambda(async (_event: unknown, host, context) => {
  const found = await sweep(host, () => context.getRemainingTimeInMillis() > MARGIN_MS);
  for (const group of found.drifted) logger.warn('A group has drifted', { group });
  for (const orphan of found.orphans) logger.warn('No group claims a resource', { orphan });
  for (const { subject, error } of found.skipped) logger.error('The sweep skipped something', { subject, error });

  metrics.addMetric('RunsInFlight', MetricUnit.Count, found.runsInFlight);
  metrics.addMetric('RunsQueued', MetricUnit.Count, found.runsQueued);
  metrics.addMetric('SickNodes', MetricUnit.Count, found.sickNodes);
  metrics.addMetric('SkippedWork', MetricUnit.Count, found.skipped.length);
  if (!found.totals) return;
  metrics.addMetric('DriftedGroups', MetricUnit.Count, found.totals.drifted);
  metrics.addMetric('OrphanedResources', MetricUnit.Count, found.totals.orphans);
});
