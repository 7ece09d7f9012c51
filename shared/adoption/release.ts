import { authorizePlace } from '../access/authorize.ts';
import type { Host } from '../aws/host.ts';
import { admit } from '../group/intake/admit.ts';
import type { Accepted, Submission } from '../group/intake/submission.ts';
import { desiring, existing, living } from '../group/intake/wishes.ts';
import { Refusal } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import { problem } from '../spec/problem.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { isHealers } from '../store/ledger.ts';

/** Lets go of a group, which keeps running. A run takes the ownership tags off, and the record then forgets it. */
export async function releaseGroup(host: Host, id: string, submission: Submission): Promise<Accepted> {
  authorizePlace(host, submission.caller, 'release', addressOf(id));
  const isRepeat = ({ desired }: GroupRecord) => desired.request.action === 'release';
  const on = (current: GroupRecord | undefined): GroupRecord => {
    const record = existing(id, current);
    if (isRepeat(record)) return record;
    if (record.inventory.units.length === 0) living(id, record);
    // Nobody would be left to take back its cordons and its surge.
    if (record.healer || (record.operation && !record.operation.watch.reservationStartsAt)) {
      throw new Refusal('conflict', [
        problem(
          'GroupBusy',
          '',
          `${id} is in the middle of a request, a drain or a repair. Wait for it, or roll it back.`,
        ),
      ]);
    }
    const [cordoned] =
      Object.entries(record.disruptions).find(([, known]) => isHealers(known) && known.phase !== 'terminated') ?? [];
    if (cordoned) {
      const message = `${cordoned} is being drained or repaired. Wait for that. The annotation nodeyard/do-not-repair ends a repair.`;
      throw new Refusal('conflict', [problem('GroupBusy', '', message)]);
    }
    return desiring(record, { paused: undefined });
  };
  return admit(
    host,
    { id, action: 'release', content: null, submission },
    { on, repeats: isRepeat, mayBeIdle: isRepeat },
  );
}
