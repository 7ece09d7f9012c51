import { expect, test } from 'vitest';
import { readService } from '../../sandbox/engine/serverless-variables.ts';
import { errorClasses } from '../../shared/spec/errors.ts';
import { createYard, group } from '../support/yard.ts';

const { resources } = readService({ stage: 'sandbox', region: 'us-east-1' });
const alarms = Object.assign({}, ...resources.map(({ Resources }) => Resources));

function metricsOf(alarm: string) {
  const { Metrics, ...own } = alarms[alarm].Properties;
  return Metrics?.flatMap(({ MetricStat }) => MetricStat?.Metric ?? []) ?? [own];
}

test('the alarm on failed requests watches every class, as the pipeline reports it', async () => {
  const yard = await createYard({ world: { badImages: ['ami-0bad0bad0bad0bad0'] } });
  await yard.apply(group({ type: 'self-managed', image: { id: 'ami-0bad0bad0bad0bad0' } }));
  await yard.advance(1);
  const watched = metricsOf('RequestsFailedAlarm').map(({ MetricName, Dimensions }) => ({
    name: MetricName,
    dimensions: Object.fromEntries(Dimensions.map(({ Name, Value }) => [Name, Value])),
  }));

  const { name, dimensions } = yard.metrics.find((point) => point.name === 'Failures');

  expect(watched).toContainEqual({ name, dimensions: { ...dimensions, service: 'nodeyard-sandbox' } });
  expect(watched.map((metric) => metric.dimensions.class)).toEqual(errorClasses);
});

test("the alarms on the sweeper's work watch metrics that it reports", async () => {
  const yard = await createYard();

  await yard.invoke('sweeper');

  const watched = ['SkippedWorkAlarm', 'SweeperSilentAlarm', 'OrphansAlarm'].flatMap(metricsOf);
  expect(yard.metrics.map(({ name }) => name)).toEqual(expect.arrayContaining(watched.map((one) => one.MetricName)));
});
