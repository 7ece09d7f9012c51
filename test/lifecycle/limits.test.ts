import { expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { scene } from './support/scene.ts';

const endings = ({ executions }) => [...new Set(executions.map(({ status }) => status))];

test("a 500-node roll stays within Step Functions' limits, and within 1.1 times its own boot and drain times", async () => {
  const { yard, cluster, instanceIds, instances } = await scene({ schedules: [] });
  const request = group({ type: 'self-managed', size: { min: 500 }, update: { maxSurge: '10%' } });
  await yard.apply(request);
  const graceSeconds = 30;
  cluster.set({ workloads: [{ name: 'web', replicas: 500, onePerNode: true, graceSeconds }] });
  await yard.advance(60);
  const before = new Set(instanceIds());
  const startedAt = Date.now();

  expect(await yard.apply({ ...request, labels: { v: '2' } })).toMatchObject({ state: 'Ready', nodes: { ready: 500 } });

  const { scaling, launch, boot } = yard.aws.contextOf().cloud.timings;
  expect((Date.now() - startedAt) / 1000).toBeLessThanOrEqual(1.1 * 10 * (scaling + launch + boot + graceSeconds));
  expect(instanceIds().filter((id) => before.has(id))).toEqual([]);
  expect(cluster.killed()).toEqual([]);
  const zones = instances().map(({ Placement }) => Placement.AvailabilityZone);
  for (const zone of new Set(zones))
    expect(Math.abs(zones.filter((one) => one === zone).length - 500 / 6)).toBeLessThan(2);
  await yard.advance(1);
  expect(endings(yard)).toEqual(['SUCCEEDED']);
});

test('a 7-day wait backs off, and goes on in new executions', async () => {
  const week = 7 * 86_400;
  const { yard } = await scene({ world: { shortages: [{ forSeconds: week }] }, schedules: [] });
  await yard.submit(group({ type: 'self-managed', capacity: { waitTimeout: '8d' } }));

  await yard.advance(week - 60);
  expect(await yard.status('workers')).toMatchObject({ state: 'WaitingForCapacity', cause: { class: 'Capacity' } });
  await yard.advance(3600);

  expect((await yard.status('workers')).state).toBe('Ready');
  expect(yard.executions.length).toBeGreaterThan(1);
  expect(endings(yard)).toEqual(['SUCCEEDED']);
  expect(Math.max(...yard.executions.map(({ historyEvents }) => historyEvents))).toBeLessThan(12_500);
});
