import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { afterAll, afterEach } from 'vitest';

// Vitest's set-up file: a breach of a law fails whichever test it happens in.
const found: unknown[] = [];
const note = (breach: unknown) => found.push(breach);
subscribe('nodeyard:breach', note);
afterAll(() => unsubscribe('nodeyard:breach', note));
afterEach(() => {
  if (found.length > 0) throw new Error(`The laws were broken. ${found.splice(0).join('\n')}`);
});
