import pMap from 'p-map';
import { addressOf } from '../spec/group-id.ts';

/** Each job has a few calls open at once, and Lambda allows 1,024 descriptors. */
const ACCOUNTS_AT_ONCE = 16;
/** AWS throttles by account, and the account's own users draw on the same allowance. */
const JOBS_AT_ONCE = 4;

export interface Job {
  /** A group's id, or its first parts. */
  subject: string;
  /** It does not reject. */
  run(): Promise<void>;
}

type OnBatch = (account: string, lastSubject: string, isLast: boolean) => Promise<void>;

/**
 * Works on many accounts side by side, so that a slow one holds up only itself, and on each account's jobs in the order
 * given. Gives back the jobs that there was no time for.
 */
export async function byAccount(jobs: Job[], hasTime: () => boolean, onBatch?: OnBatch): Promise<Job[]> {
  const accounts = new Map<string, Job[]>();
  for (const job of jobs) {
    const { account } = addressOf(job.subject);
    accounts.set(account, [...(accounts.get(account) ?? []), job]);
  }
  async function workOn([account, left]: [string, Job[]]): Promise<Job[]> {
    while (left.length > 0 && hasTime()) {
      const batch = left.splice(0, JOBS_AT_ONCE);
      await Promise.all(batch.map((job) => job.run()));
      await onBatch?.(account, batch.at(-1)?.subject ?? '', left.length === 0);
    }
    return left;
  }
  return (await pMap(accounts, workOn, { concurrency: ACCOUNTS_AT_ONCE })).flat();
}
