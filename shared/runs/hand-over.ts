import type { Host } from '../aws/host.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';
import { startOwner, withNewClaim } from './claim.ts';

/**
 * Passes the group from `execution` to a new one, which takes up the newest request where it stands. If it was passed
 * on already, this only makes sure that the successor has started.
 */
export async function handOver(
  host: Host,
  id: string,
  execution: string,
  change: (record: GroupRecord) => GroupRecord = (record) => record,
): Promise<void> {
  const passOn = (record?: GroupRecord) =>
    record?.owner?.execution === execution ? withNewClaim(change(record)) : undefined;
  await startOwner(host, await updateGroup(host, id, passOn));
}

/** How often one request is taken up again after its run crashed, or kept meeting passing errors. */
export const MAX_RESTARTS = 5;

export const restarted = (record: GroupRecord): GroupRecord => ({
  ...record,
  progress: { ...record.progress, restarts: (record.progress.restarts ?? 0) + 1 },
});
