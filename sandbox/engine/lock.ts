import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

/** Waits for the lock, and gives what releases it. The kernel holds it, so it ends with its process, in any container. */
export async function acquireLock(directory: string, onBusy?: () => void): Promise<() => void> {
  // It is held at 1.5, since 1.6 crashes Node 20 as it loads.
  const { tryLock } = await import('fs-native-extensions');
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const file = openSync(join(directory, 'lock'), 'a', 0o600);
  // Waiting inside the library would keep Ctrl-C from ending the process.
  for (let attempt = 0; !tryLock(file); attempt++) {
    if (attempt === 0) onBusy?.();
    await pause(50);
  }
  return () => closeSync(file);
}
