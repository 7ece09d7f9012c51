import { expect, test } from 'vitest';
import { MONTH, simulate } from './month.ts';

// bench/sections/unattended.ts runs the same story for 20 groups and 30 days.
test('through the night on which the clocks go forward, groups are kept sound and patched in their window', async () => {
  const night = {
    ...MONTH,
    groups: 2,
    from: '2027-03-27T22:00:00Z',
    hours: 12,
    incidentsPerGroup: 4,
    images: { everySeconds: 7200, bad: [] },
    after: '0s',
    windows: [{ ...MONTH.windows[0], duration: 1800 }],
  };
  const byHand = await simulate('by hand', night);
  const unattended = await simulate('unattended', night);

  expect(unattended).toMatchObject({ incidents: 8, upgrades: 2, outsideWindow: 0, podsKilled: 0, breaches: [] });
  expect(byHand.podsKilled).toBeGreaterThan(0);
  expect(unattended.sickNodeHours).toBeLessThan(byHand.sickNodeHours / 10);
});
