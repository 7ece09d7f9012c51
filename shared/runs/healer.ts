import type { Host } from '../aws/host.ts';
import type { GroupRecord, RunRecord } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';
import { claimStatus, startClaim } from './executions.ts';
import { executionName } from './owner.ts';

/** The whole payload of `heal`. */
export interface HealerState {
  groupId: string;
  execution: string;
  polls?: number;
  /** Since when each poll has failed. */
  failingSince?: number;
  outcome?: 'pending' | 'done';
  waitSeconds: number;
}

/** A healer whose next poll is further off than this gives way to a new one, since a Spot warning cannot wait. */
export const PROMPT_SECONDS = 2;
/** And so does one whose poll is this late. */
const LATE_MS = 20_000;
const LONGEST_BACK_OFF_SECONDS = 240;

/** Gives the group's healing to an execution that is yet to be started. It takes no slot, and no request waits for it. */
export function claimHealer(record: RunRecord, waitSeconds = 0, restarts?: number): void {
  const execution = executionName(record.id, 'heal', record.healer?.execution);
  record.healer = { execution, dueAt: Date.now() + waitSeconds * 1000, restarts };
}

/** Sees to it that a healer polls within seconds. */
export function wakeHealer(record: RunRecord): void {
  const left = (record.healer?.dueAt ?? Infinity) - Date.now();
  if (left > PROMPT_SECONDS * 1000 || left < -LATE_MS) claimHealer(record);
}

/** Harmless to repeat. */
export async function startHealer(host: Host, record: RunRecord | undefined): Promise<void> {
  if (!record?.healer) return;
  const { execution, dueAt } = record.healer;
  const input: HealerState = {
    groupId: record.id,
    execution,
    waitSeconds: Math.max(0, Math.ceil((dueAt - Date.now()) / 1000)),
  };
  await startClaim(host, { machine: 'heal', execution }, input);
}

/** Takes up the work of a healer that ended before it was done. The first restart is at once. */
export async function replaceHealer(host: Host, id: string, execution: string): Promise<void> {
  const stored = await updateGroup(host, id, (record) => {
    if (record?.healer?.execution !== execution) return undefined;
    const { restarts = 0 } = record.healer;
    claimHealer(record, restarts && Math.min(LONGEST_BACK_OFF_SECONDS, 2 ** (restarts + 2)), restarts + 1);
    return record;
  });
  await startHealer(host, stored);
}

/** Starts the group's healer if it was claimed and never started, and replaces it if it has ended. */
export async function recoverHealer(host: Host, record: GroupRecord): Promise<void> {
  if (!record.healer) return;
  const { execution } = record.healer;
  const status = await claimStatus(host, { machine: 'heal', execution });
  if (!status) await startHealer(host, record);
  else if (status !== 'RUNNING') await replaceHealer(host, record.id, execution);
}
