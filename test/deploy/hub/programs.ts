import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../../scripts/bundling.ts';

/** The path of something that scripts/install-hub.sh has installed. */
export function installed(name: string): string {
  const path = join(ROOT, '.hub', name);
  if (!existsSync(path)) throw new Error(`${path} is missing. Run \`npm run test:deploy\`, which installs it.`);
  return path;
}
