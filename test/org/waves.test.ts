import fc from 'fast-check';
import { expect, test } from 'vitest';
import { courseOf, type Standing } from '../../shared/fleet/waves.ts';

const rollouts = fc.record({
  canary: fc.nat(3),
  waveSize: fc.nat(6),
  failureBudget: fc.nat(4),
  concurrency: fc.integer({ min: 1, max: 3 }),
});
const fates = fc.array(
  fc.record({ account: fc.nat(2), end: fc.constantFrom('succeeded', 'succeeded', 'unchanged', 'failed' as const) }),
  { minLength: 1, maxLength: 25 },
);

test('whatever order groups end in, the cap, the canary and the budget hold, and the fleet never stalls', () => {
  const holds = fc.property(rollouts, fates, fc.infiniteStream(fc.nat()), (rollout, groups, picks) => {
    const members: Standing[] = groups.map(({ account }, index) => ({
      id: `${account}/r/c/${index}`,
      outcome: 'waiting',
    }));
    const having = (outcome: string) => members.filter((member) => member.outcome === outcome);

    for (;;) {
      const { start, halt } = courseOf(members, rollout);
      if (start.length > 0) expect(having('failed').length).toBeLessThanOrEqual(rollout.failureBudget);
      for (const position of start) Object.assign(members[position] ?? {}, { outcome: 'running' });

      const running = having('running');
      for (const account of '012') {
        expect(running.filter(({ id }) => id.startsWith(account)).length).toBeLessThanOrEqual(rollout.concurrency);
      }
      const proven = having('succeeded').length;
      if (proven < rollout.canary)
        expect(running.length + proven + having('failed').length).toBeLessThanOrEqual(rollout.canary);
      else if (rollout.waveSize) expect(running.length).toBeLessThanOrEqual(rollout.waveSize);

      const ending = running[picks.next().value % running.length];
      if (!ending) return Boolean(halt) || having('waiting').length === 0;
      ending.outcome = groups[members.indexOf(ending)]?.end as Standing['outcome'];
    }
  });
  fc.assert(holds, { seed: 5, numRuns: 400 });
});

test('a percentage rounds a wave up and a budget down', () => {
  const members = (...outcomes: Standing['outcome'][]) =>
    outcomes.map((outcome, index) => ({ id: `a/r/c/${index}`, outcome }));
  const rollout = { canary: 0, waveSize: '50%', failureBudget: '30%', concurrency: 10 };

  expect(courseOf(members('waiting', 'waiting', 'waiting'), rollout)).toEqual({
    start: [0, 1],
    wave: { current: 1, total: 2 },
  });
  expect(courseOf(members('failed', 'succeeded', 'waiting'), rollout).halt).toMatch(/budget is 0/);
});
