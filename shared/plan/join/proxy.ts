import { gunzipSync } from 'node:zlib';
import type { Plan } from '../types.ts';

/** Whether nodes get to AWS and to registries by some way that no route shows. An image of the user's may hold one. */
export type ProxyUse = 'in-user-data' | 'maybe-in-image' | 'none';

const SIGNS = /https?[_-]?proxy|mirror|hosts\.toml/i;

function textOf(userData = ''): string {
  const bytes = Buffer.from(userData, 'base64');
  return (userData.startsWith('H4sI') ? gunzipSync(bytes) : bytes).toString();
}

export function proxyOf({ units: [unit], pins }: Plan): ProxyUse {
  if (SIGNS.test(textOf(unit?.launchTemplate.LaunchTemplateData?.UserData))) return 'in-user-data';
  // Only stock images have a release.
  return pins.image?.release ? 'none' : 'maybe-in-image';
}
