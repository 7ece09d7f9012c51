import { expect, test } from 'vitest';
import { soak } from './soak.ts';

// `npm run soak` takes any other seeds.
test.each(Array.from({ length: 30 }, (_, index) => index + 1))('soak run %i breaks no law', async (seed) => {
  const { findings, story } = await soak(seed);

  expect(findings, story.join('\n')).toEqual([]);
});
