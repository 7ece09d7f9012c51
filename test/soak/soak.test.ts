import { expect, test } from 'vitest';
import { soak } from './soak.ts';

// `npm run soak` takes any other seeds.
test.each(Array.from({ length: 30 }, (_, index) => index + 1))('soak run %i breaks no law', async (seed) => {
  const { findings, story } = await soak(seed);

  expect(findings, story.join('\n')).toEqual([]);
});

// Two invocations that share a read; a stale read after a cut; one in a sweep; a lost reboot; tags taken back.
test('the soak runs that have found faults still break no law', async () => {
  for (const seed of [20219, 20361, 30545, 31151, 31469]) expect((await soak(seed)).findings).toEqual([]);
});
