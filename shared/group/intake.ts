import { authorize, authorizePlace } from '../access/authorize.ts';
import { authorizeOverwrite, keepProtected } from '../access/stored-group.ts';
import type { Host } from '../aws/host.ts';
import { idOf } from '../plan/names.ts';
import type { Assignment } from '../plan/types.ts';
import type { Preview } from '../spec/change.ts';
import { Refusal } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import { type Problem, problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { REPLACED_INSTEAD } from './eks-limits.ts';
import { admit, soundPreview } from './intake/admit.ts';
import type { Accepted, Submission } from './intake/submission.ts';
import { desiring, isSame, withSpec } from './intake/wishes.ts';
import { followsSpec } from './operation.ts';
import { stateOf } from './status.ts';

export type { Accepted, Submission };

function existing(id: string, current: GroupRecord | undefined): GroupRecord {
  if (current) return current;
  throw new Refusal('not-found', [problem('GroupNotFound', '', `There is no group ${id}.`)]);
}

function living(id: string, current: GroupRecord | undefined): GroupRecord {
  const record = existing(id, current);
  if (record.desired.request.action !== 'delete') return record;
  const message = `The newest request for ${id} was to delete it. Apply its request to bring it back.`;
  throw new Refusal(stateOf(record) === 'Deleted' ? 'not-found' : 'conflict', [problem('GroupDeleted', '', message)]);
}

const losses = ({ needsConsent }: Preview, advice: string): Problem[] =>
  needsConsent.map((what) => problem('NeedsConsent', '', `${what} ${advice}`));

export async function applyGroup(host: Host, spec: Spec, submission: Submission): Promise<Accepted> {
  authorize(host, submission.caller, 'apply', spec);
  const isWanted = ({ desired }: GroupRecord) => desired.request.action !== 'delete' && isSame(desired.spec, spec);
  const check = async (wanted: GroupRecord) => {
    if (submission.waitUntil !== undefined) return undefined;
    const preview = await soundPreview(host, wanted);
    if (submission.consent || preview.needsConsent.length === 0) return preview;
    throw new Refusal('needs-consent', losses(preview, 'That needs consent.'));
  };
  const on = (current: GroupRecord | undefined): GroupRecord => {
    authorizeOverwrite(host, submission.caller, current);
    return keepProtected(current, withSpec(current, spec));
  };
  return admit(
    host,
    { id: idOf(spec), action: 'apply', content: spec, submission },
    { on, repeats: isWanted, mayBeIdle: isWanted, check },
  );
}

export async function scaleGroup(host: Host, id: string, desired: number, submission: Submission): Promise<Accepted> {
  authorizePlace(host, submission.caller, 'scale', addressOf(id));
  const on = (current: GroupRecord | undefined): GroupRecord => {
    const record = living(id, current);
    const { spec, replan } = record.desired;
    const { min, max } = (replan ? undefined : record.inventory.size) ?? spec.size;
    if (desired < min || desired > max) {
      const message = `${desired} is outside the group's bounds of ${min} to ${max}. Change size in its request first.`;
      throw new Refusal('invalid', [problem('SizeOutOfBounds', 'desired', message)]);
    }
    authorize(host, submission.caller, 'scale', { ...spec, size: { ...spec.size, desired } });
    return keepProtected(record, desiring(record, { resize: desired }));
  };
  // Shrinking must work even when a new plan would not, as when the reservation has expired.
  const check = async (wanted: GroupRecord) =>
    desired > wanted.status.nodes.desired && followsSpec(wanted) ? soundPreview(host, wanted) : undefined;
  return admit(
    host,
    { id, action: 'scale', content: desired, submission: { ...submission, consent: false } },
    { on, check },
  );
}

export async function upgradeGroup(
  host: Host,
  id: string,
  { kubernetesVersion }: { kubernetesVersion?: string },
  submission: Submission,
): Promise<Accepted> {
  authorizePlace(host, submission.caller, 'upgrade', addressOf(id));
  const on = (current: GroupRecord | undefined): GroupRecord => {
    const record = living(id, current);
    const { spec, pins } = record.desired;
    const named = spec.image.kubernetesVersion ?? spec.kubeadm?.version;
    if (kubernetesVersion && named && named !== kubernetesVersion) {
      const message = `The group's request names Kubernetes ${named}. Change it there, and apply it.`;
      throw new Refusal('invalid', [problem('VersionIsInRequest', 'kubernetesVersion', message)]);
    }
    // The only way in which a pinned image moves while its request stays the same.
    return desiring(record, { replan: true, pins: { ...pins, image: undefined }, upgradeTo: kubernetesVersion });
  };
  const check = async (wanted: GroupRecord) => {
    const preview = await soundPreview(host, wanted);
    // A replacement that only stands in for the roll is what was asked for.
    const inPlaceOfRolls = preview.problems.filter(({ code }) => code === REPLACED_INSTEAD);
    if (preview.needsConsent.length <= inPlaceOfRolls.length) return preview;
    throw new Refusal('conflict', losses(preview, "That is more than an upgrade: apply the group's request first."));
  };
  return admit(
    host,
    { id, action: 'upgrade', content: [kubernetesVersion], submission: { ...submission, consent: false } },
    { on, mayBeIdle: () => true, check },
  );
}

export async function deleteGroup(host: Host, id: string, submission: Submission): Promise<Accepted> {
  authorizePlace(host, submission.caller, 'delete', addressOf(id));
  const on = (current: GroupRecord | undefined): GroupRecord => {
    const record = existing(id, current);
    if (!record.desired.spec.deletionProtection) return record;
    const message = `${id} is protected. Apply it with deletionProtection: false first.`;
    throw new Refusal('conflict', [problem('DeletionProtected', 'deletionProtection', message)]);
  };
  return admit(
    host,
    { id, action: 'delete', content: null, submission },
    { on, repeats: ({ desired }) => desired.request.action === 'delete', mayBeIdle: () => true },
  );
}

/** The rebalancer's way in. It never touches the user's spec. `recycle` names instances to replace, drained. */
export async function assignGroup(
  host: Host,
  id: string,
  change: { assignment: Assignment; desired?: number; recycle?: string[] },
  submission: Submission,
): Promise<Accepted> {
  authorizePlace(host, submission.caller, 'apply', addressOf(id));
  const on = (current: GroupRecord | undefined): GroupRecord => {
    const record = living(id, current);
    const ordered = (change.recycle ?? []).map((instanceId) => [
      instanceId,
      { reason: 'rebalance', phase: 'pending', since: Date.now() },
    ]);
    const disruptions = { ...Object.fromEntries(ordered), ...record.disruptions };
    const resize = change.desired ?? record.desired.resize;
    return desiring({ ...record, disruptions }, { assignment: change.assignment, replan: true, resize });
  };
  return admit(host, { id, action: 'assign', content: change, submission }, { on });
}

/** Runs the group again as it stands, because its reservation starts or ends. */
export async function wakeGroup(host: Host, id: string, submission: Submission): Promise<Accepted> {
  authorizePlace(host, submission.caller, 'apply', addressOf(id));
  return admit(host, { id, action: 'wake', content: null, submission }, { on: (current) => living(id, current) });
}
