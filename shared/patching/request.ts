import { authorize } from '../access/authorize.ts';
import { loadUnits } from '../access/units.ts';
import { lastingProblems } from '../access/vet.ts';
import type { Host } from '../aws/host.ts';
import { isFrozen } from '../group/freeze.ts';
import { admit } from '../group/intake/admit.ts';
import { desiring } from '../group/intake/wishes.ts';
import { type Accepted, type Submission, upgradePreview } from '../group/intake.ts';
import { statusOf } from '../group/status.ts';
import { Refusal } from '../spec/errors.ts';
import { warning } from '../spec/problem.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { getGroup, updateGroup } from '../store/groups.ts';
import { isDue, type PublishedImage, wants } from './eligibility.ts';

export const AUTO_UPGRADE = { kind: 'pipeline', name: 'auto-upgrade' } as const;

const LONGEST_REASON = 600;

/** Somebody else has come first, or the group's time has passed. */
class NotDue extends Error {}

/** `autoUpgrade` is a standing order, and lasts only while whoever gave it could give it again. */
async function assertStillGranted(host: Host, { desired, patching }: GroupRecord): Promise<void> {
  if (!patching?.appliedBy) return;
  await loadUnits(host, patching.appliedBy);
  authorize(host, patching.appliedBy, 'apply', desired.spec);
}

async function noteObstacle(host: Host, before: GroupRecord, error: unknown): Promise<void> {
  const reasons = lastingProblems(error).filter(({ severity }) => severity === 'error');
  const advice =
    error instanceof Refusal && error.reason === 'denied'
      ? ' Apply the request again under a grant that allows it.'
      : '';
  const text = reasons
    .map(({ message }) => message)
    .join(' ')
    .slice(0, LONGEST_REASON);
  const problem = warning(
    'UpgradeBlocked',
    'image.autoUpgrade',
    `The group cannot upgrade by itself. ${text}${advice}`,
  );
  await updateGroup(host, before.id, (record) =>
    record?.desired.generation === before.desired.generation
      ? { ...record, patching: { ...record.patching, obstacle: { problem, at: Date.now() } } }
      : undefined,
  );
}

/**
 * Starts a group's upgrade to `image`, or without one goes on with the upgrade that it has begun. The request is recorded
 * only if the group is at rest in that very write, so it overtakes nobody's. What refuses it goes into the group's status.
 */
export async function upgradeUnattended(
  host: Host,
  id: string,
  origin: Pick<Submission, 'correlationId' | 'fleetId'>,
  image?: PublishedImage,
): Promise<Accepted> {
  const before = (await getGroup(host, id)) as GroupRecord;
  const { generation, request } = before.desired;
  const unchanged: Accepted = { outcome: 'unchanged', status: statusOf(before) };
  // A round of the fleet that died after this group's submission is played again.
  const isRepeat = image && request.automatic?.image?.id === image.id && request.correlationId === origin.correlationId;
  if (isRepeat) return { ...unchanged, outcome: 'accepted' };

  const automatic = { image: image && { id: image.id, release: image.release } };
  const on = (record: GroupRecord | undefined): GroupRecord => {
    if (record?.desired.generation !== generation || !isDue(record)) throw new NotDue();
    const isUnderWay = Boolean(record.patching?.isUnderWay);
    if (image ? isUnderWay || !wants(record, image) : !isUnderWay) throw new NotDue();
    const cleared = { ...record, patching: { ...record.patching, obstacle: undefined } };
    return desiring(cleared, { replan: image && true, request: { ...record.desired.request, automatic } });
  };
  const check = async (wanted: GroupRecord) => {
    await assertStillGranted(host, wanted);
    const preview = image && (await upgradePreview(host, wanted));
    if (await isFrozen(host)) throw new NotDue();
    return preview;
  };
  try {
    const submission = { ...origin, caller: AUTO_UPGRADE, automatic };
    return await admit(host, { id, action: 'upgrade', content: automatic, submission }, { on, check });
  } catch (error) {
    if (!(error instanceof NotDue)) await noteObstacle(host, before, error);
    return unchanged;
  }
}
