import { expect, test } from 'vitest';
import { soak } from './soak.ts';

// `npm run soak` takes any other seeds.
test.each(Array.from({ length: 30 }, (_, index) => index + 1))('soak run %i breaks no law', async (seed) => {
  const { findings, story } = await soak(seed);

  expect(findings, story.join('\n')).toEqual([]);
});

// These need a stale read or a crash at one moment, which few runs meet.
test('the soak runs that have found faults still break no law', async () => {
  for (const seed of [
    20219, 20361, 30545, 31151, 31469, 31914, 50044, 60238, 70411, 70768, 100096, 100105, 100146, 100258, 100583,
    100669, 101225, 101405, 101457, 101465, 101519, 102992, 103697, 110044, 111093, 120032, 120056, 131111, 140105,
    161067, 190394, 190755, 210278, 230340, 231867, 240183, 240273, 240347, 251285, 261324, 270003, 280441, 281011,
    285816, 286437, 289769, 293692, 294280, 301316,
  ])
    expect((await soak(seed)).findings).toEqual([]);
});
