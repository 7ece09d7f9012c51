import { MetricUnit } from '@aws-lambda-powertools/metrics';
import { type CaughtError, failRun, finishRun } from '../../shared/capacity/report.ts';
import type { RunState } from '../../shared/capacity/store.ts';
import { lambda, logger, metrics } from '../middleware.ts';

export const handler = lambda(async (state: RunState & { error?: CaughtError }, host) => {
  if (state.error) return failRun(host, state, state.error);

  const { totals, dryRun, note, unreachable } = await finishRun(host, state);
  for (const location of unreachable) logger.warn('An account could not be surveyed', { location });
  // The next run counts the same idle hours again, so a dry run adds none.
  if (!dryRun) metrics.addMetric('IdleSlotHours', MetricUnit.Count, totals.idleSlotHours);
  metrics.addMetric('IdleSlots', MetricUnit.Count, totals.idle);
  metrics.addMetric('NodesPaidTwice', MetricUnit.Count, totals.nodesPaidTwice);
  metrics.addMetric('ReservationsEndingSoon', MetricUnit.Count, totals.endingSoon);
  const dollars = {
    IdleCostHourly: totals.idleCostHourly,
    PaidTwiceCostHourly: totals.paidTwiceCostHourly,
    ...(!dryRun && { IdleCost: totals.idleCost }),
    ...(!note && { RecoveredCostHourly: totals.recoveredCostHourly }),
  };
  // An unknown amount leaves a gap in the graph, not a zero.
  for (const [name, amount] of Object.entries(dollars))
    if (typeof amount === 'number') metrics.addMetric(name, MetricUnit.NoUnit, amount);
});
