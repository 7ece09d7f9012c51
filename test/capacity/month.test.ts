import { expect, test } from 'vitest';
import { recovered, saved, simulate } from './month.ts';

// bench/rebalance-month.ts runs the same story at its full length.
test('through shifting demand, expiries and blocks, idle slots are recovered and no floor or budget is broken', async () => {
  const fixed = await simulate('static', 1);
  const rebalanced = await simulate('pooled', 1);

  expect(recovered(fixed, rebalanced)).toBeGreaterThan(0.8);
  // Each slot that is put to use takes a node off On-Demand, but for the moments in which both run.
  expect(saved(fixed, rebalanced) / (fixed.dollars.idle - rebalanced.dollars.idle)).toBeCloseTo(1, 1);
  expect(rebalanced).toMatchObject({ failures: 0, terminated: { belowFloor: 0, withPods: 0 } });
  expect(rebalanced.terminated.nodes).toBeGreaterThan(0);
  expect(rebalanced.mostDisrupted).toBeLessThanOrEqual(10);
});
