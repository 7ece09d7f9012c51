import { toDotPath } from 'zod/v4/core';

/** The path of a map's entry, such as `labels["example.com/team"]`. */
export const keyPath = (map: string, key: string): string => map + toDotPath(['_', key]).slice(1);

export const isWithin = (path: string, section: string): boolean =>
  path === section || path.startsWith(`${section}.`) || path.startsWith(`${section}[`);
