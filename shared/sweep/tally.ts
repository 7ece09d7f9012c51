import type { Owned } from './orphans.ts';

/** What one sweep has found. */
export interface Tally {
  drifted: string[];
  sickNodes: number;
  orphans: (Owned & { place: string })[];
  /** Each group, account or fleet that was due for something and did not get it. */
  skipped: { subject: string; error: unknown }[];
}

/** One subject that cannot be read does not stop the rest. */
export async function orSkip(tally: Tally, subject: string, work: Promise<unknown>): Promise<void> {
  await work.catch((error) => tally.skipped.push({ subject, error }));
}
