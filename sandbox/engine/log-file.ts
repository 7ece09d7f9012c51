import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Telemetry } from './telemetry.ts';

/** Keeps the functions' warnings and errors, one JSON document a line. A command without any writes nothing. */
export const logFile = (path: string): Telemetry => ({
  log(entry) {
    if (entry.level === 'INFO') return;
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      appendFileSync(path, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
    } catch {
      // On a full disk, the error that is being logged matters more than its record.
    }
  },
  metric() {},
});
