import { subscribe } from 'node:diagnostics_channel';
import { afterEach } from 'vitest';

// Vitest's set-up file: a breach of a law fails whichever test it happens in.
const found: unknown[] = [];
subscribe('nodeyard:breach', (breach) => found.push(breach));
afterEach(() => {
  if (found.length > 0) throw new Error(`The laws were broken. ${found.splice(0).join('\n')}`);
});
