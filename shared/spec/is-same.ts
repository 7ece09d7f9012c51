import { isDeepStrictEqual } from 'node:util';

/** As stored: a field that is set to `undefined` is one that is absent. */
export const isSame = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify([a])), JSON.parse(JSON.stringify([b])));
