import type { Host } from '../aws/host.ts';
import type { Caller } from '../spec/caller.ts';
import { Refusal } from '../spec/errors.ts';
import { problem } from '../spec/problem.ts';
import { endsGroup } from '../spec/status.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { authorize } from './authorize.ts';

const isDeleted = ({ desired, operation, status }: GroupRecord): boolean =>
  endsGroup(desired.request.action) && !operation && !status.cause;

/** To replace a request takes away all that it set, so only a caller who could have made it may. */
export function authorizeOverwrite(
  host: Host,
  caller: Caller,
  current: GroupRecord | undefined,
  action: 'apply' | 'rollback' = 'apply',
): void {
  if (!current || isDeleted(current)) return;
  try {
    authorize(host, caller, action, current.desired.spec);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const message = `The present request of ${current.id} is beyond your grant, so you may not replace it.`;
    throw new Refusal('denied', [problem('StoredRequestNotGranted', '', message), ...error.problems]);
  }
}

/** Gives `wanted`, unless it would empty a protected group, which costs its pods what a delete does. */
export function keepProtected(current: GroupRecord | undefined, wanted: GroupRecord): GroupRecord {
  const asksForNone = ({ desired }: GroupRecord) => desired.spec.size.max === 0 || desired.resize === 0;
  if (!current?.desired.spec.deletionProtection || asksForNone(current) || !asksForNone(wanted)) return wanted;
  const message = `${current.id} is protected, and this would empty it. Apply it with deletionProtection: false first.`;
  throw new Refusal('conflict', [problem('DeletionProtected', 'deletionProtection', message)]);
}
