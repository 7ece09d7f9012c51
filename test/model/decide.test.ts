import { expect, test } from 'vitest';
import { explore, scenarios } from './explore.ts';

// `npm run explore` goes further.
test.each([...scenarios(3)])('no law is broken on any path, and each ends settled: $name', (scenario) => {
  expect(explore(scenario, scenario.size === 1 ? 2 : 1)).toBeGreaterThan(10);
});
