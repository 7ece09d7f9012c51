import { describe, expect, test } from 'vitest';
import { group } from '../support/yard.ts';
import { scene, TYPES } from './support/scene.ts';

// An apply that overtakes a `scale` which no run has taken up yet.

const BAD_IMAGE = 'ami-0bad0bad0bad0bad0';
const size = { min: 0, desired: 6, max: 20 };

describe.each(TYPES)('a %s group', (type) => {
  async function scaledTwice(first, last) {
    const { yard } = await scene({ world: { badImages: [BAD_IMAGE], staleReadSeconds: 5 } });
    await yard.apply(group({ type, size }));
    await yard.advance(300);
    await yard.api.scaleGroup(yard.idOf('workers'), first);
    await yard.advance(0.5);
    await yard.api.scaleGroup(yard.idOf('workers'), last);
    return yard;
  }

  test.each([
    [3, 9],
    [10, 4],
  ])('that is scaled to %i and then %i has that size once the apply is rolled back', async (first, last) => {
    const yard = await scaledTwice(first, last);

    const status = await yard.apply(group({ type, size, image: { id: BAD_IMAGE, family: 'al2023' } }), {
      consent: true,
    });
    expect(status).toMatchObject({ state: 'Degraded', nodes: { ready: last, desired: last } });
  });

  test('needs no consent for the shrink of that scale', async () => {
    const yard = await scaledTwice(10, 4);

    const status = await yard.apply(group({ type, size, tags: { tier: 'gold' } }));
    expect(status).toMatchObject({ state: 'Ready', nodes: { ready: 4, desired: 4 } });
  });

  test('holds that scale to the bounds of the apply', async () => {
    const yard = await scaledTwice(7, 12);

    const status = await yard.apply(group({ type, size: { ...size, max: 8 } }));
    expect(status).toMatchObject({ state: 'Ready', nodes: { ready: 8, desired: 8 } });
  });
});
