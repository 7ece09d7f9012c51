import { authorize, authorizePlace } from '../access/authorize.ts';
import { authorizeOverwrite, keepProtected } from '../access/stored-group.ts';
import type { Host } from '../aws/host.ts';
import { imagePath } from '../plan/image/resolve.ts';
import { namesOwnImage } from '../plan/image/variant.ts';
import { idOf } from '../plan/names.ts';
import type { Assignment } from '../plan/types.ts';
import type { Preview } from '../spec/change.ts';
import { Refusal } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import { hasErrors, type Problem, problem } from '../spec/problem.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { beyondReview } from '../spec/taking.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { getGroup } from '../store/groups.ts';
import { REPLACED_INSTEAD } from './eks-limits.ts';
import { admit, soundPreview } from './intake/admit.ts';
import type { Accepted, Submission } from './intake/submission.ts';
import { asksFor, attended, desiring, living, unreleased, withSpec } from './intake/wishes.ts';
import { followsSpec } from './operation.ts';
import { previewDeletion, previewRecord } from './preview.ts';

export type { Accepted, Submission };

const losses = ({ needsConsent }: Preview, advice: string): Problem[] =>
  needsConsent.map((what) => problem('NeedsConsent', '', `${what} ${advice}`));

export async function applyGroup(host: Host, spec: Spec, submission: Submission): Promise<Accepted> {
  authorize(host, submission.caller, 'apply', spec);
  const isWanted = (record: GroupRecord) => asksFor(record, spec);
  const check = async (wanted: GroupRecord, current?: GroupRecord) => {
    if (submission.waitUntil !== undefined) return undefined;
    const preview = await soundPreview(host, wanted, { current });
    const excess = submission.reviewed && beyondReview(preview, submission.reviewed);
    if (excess) throw new Refusal('conflict', [problem('PlanStale', '', `${excess} Plan again.`)]);
    if (submission.consent || preview.needsConsent.length === 0) return preview;
    throw new Refusal('needs-consent', losses(preview, 'That needs consent.'));
  };
  const on = (current: GroupRecord | undefined): GroupRecord => {
    authorizeOverwrite(host, submission.caller, current);
    const wanted = keepProtected(current, withSpec(current, spec));
    const appliedBy = spec.image.autoUpgrade ? submission.caller : undefined;
    const patching = (appliedBy || wanted.patching) && { ...wanted.patching, appliedBy, obstacle: undefined };
    return { ...wanted, patching };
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
    return keepProtected(record, desiring(attended(record), { resize: desired, orderedSize: desired }));
  };
  // Shrinking must work even when a new plan would not, as when the reservation has expired.
  const check = async (wanted: GroupRecord) => {
    if (desired <= wanted.status.nodes.desired || !followsSpec(wanted)) return undefined;
    const preview = await previewRecord(host, wanted);
    if (!hasErrors(preview.problems)) return preview;
    // New nodes boot as the plan in force has it, whatever a later release holds against those settings.
    const errors = preview.problems.filter(
      ({ severity, path }) => severity === 'error' && !/^(kubelet|userData|launchTemplate)\b/.test(path),
    );
    if (errors.length > 0) throw new Refusal('invalid', preview.problems);
    return soundPreview(host, wanted, { keepsPlan: true });
  };
  return admit(
    host,
    { id, action: 'scale', content: desired, submission: { ...submission, consent: false } },
    { on, check, show: (wanted) => soundPreview(host, wanted, { keepsPlan: true }) },
  );
}

/** Why an upgrade cannot move the group, to that version if one is asked for: its request decides that. */
export function obstacleToUpgrade({ desired: { spec, pins } }: GroupRecord, version?: string): Problem | undefined {
  const named = spec.image.kubernetesVersion ?? spec.kubeadm?.version;
  if (version && named && named !== version) {
    const message = `The group's request names Kubernetes ${named}. Change it there, and apply it.`;
    return problem('VersionIsInRequest', 'kubernetesVersion', message);
  }
  const isFixed = spec.image.id || spec.image.release;
  const choosesVersion = isFixed || namesOwnImage(spec.image);
  if (version ? !choosesVersion || version === (named ?? pins.image?.kubernetesVersion) : !isFixed) return undefined;
  const message = `The group's request names its image in ${imagePath(spec)}. Change it there, and apply it.`;
  return problem('ImageIsInRequest', imagePath(spec), message);
}

/** The plan of an upgrade, unless it is more than one. */
export async function upgradePreview(host: Host, wanted: GroupRecord): Promise<Preview> {
  const preview = await soundPreview(host, wanted);
  // A replacement that only stands in for the roll is what was asked for.
  const inPlaceOfRolls = preview.problems.filter(({ code }) => code === REPLACED_INSTEAD);
  const obstacle = obstacleToUpgrade(wanted);
  // With a fixed image, an upgrade still brings what a newer release makes differently.
  if (obstacle && preview.changes.every(({ action }) => action === 'none')) throw new Refusal('invalid', [obstacle]);
  if (preview.needsConsent.length <= inPlaceOfRolls.length) return preview;
  throw new Refusal('conflict', losses(preview, "That is more than an upgrade: apply the group's request first."));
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
    const { pins, upgradeTo } = record.desired;
    const obstacle = kubernetesVersion && obstacleToUpgrade(record, kubernetesVersion);
    if (obstacle) throw new Refusal('invalid', [obstacle]);
    // The only way in which a pinned image moves while its request stays the same. A new minor cannot be undone, so it is never implied.
    const version = kubernetesVersion ?? pins.image?.kubernetesVersion ?? upgradeTo;
    // It also finishes at once what an automatic upgrade has begun.
    const patching = record.patching && { ...record.patching, isUnderWay: undefined, obstacle: undefined };
    return desiring(attended({ ...record, patching }), {
      replan: true,
      pins: { ...pins, image: undefined },
      upgradeTo: version,
    });
  };
  const check = (wanted: GroupRecord) => upgradePreview(host, wanted);
  return admit(
    host,
    { id, action: 'upgrade', content: [kubernetesVersion], submission: { ...submission, consent: false } },
    { on, mayBeIdle: () => true, check },
  );
}

export async function deleteGroup(host: Host, id: string, submission: Submission): Promise<Accepted> {
  authorizePlace(host, submission.caller, 'delete', addressOf(id));
  const on = (current: GroupRecord | undefined): GroupRecord => {
    const record = unreleased(id, current);
    if (record.desired.paused) {
      throw new Refusal('conflict', [problem('GroupPaused', '', `${id} is paused. Resume it first.`)]);
    }
    if (!record.desired.spec.deletionProtection) return record;
    const message = `${id} is protected. Apply it with deletionProtection: false first.`;
    throw new Refusal('conflict', [problem('DeletionProtected', 'deletionProtection', message)]);
  };
  return admit(
    host,
    { id, action: 'delete', content: null, submission },
    {
      on,
      repeats: ({ desired }) => desired.request.action === 'delete',
      mayBeIdle: () => true,
      show: (wanted) => previewDeletion(host, wanted),
    },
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
    const size = change.desired !== undefined && { resize: change.desired, orderedSize: change.desired };
    return desiring({ ...record, disruptions }, { assignment: change.assignment, replan: true, ...size });
  };
  return admit(host, { id, action: 'assign', content: change, submission }, { on });
}

/** Runs the group again as it stands, because its reservation starts or ends. A delete that has failed stays a delete. */
export async function wakeGroup(host: Host, id: string, submission: Submission): Promise<Accepted> {
  authorizePlace(host, submission.caller, 'apply', addressOf(id));
  const { request, generation } = unreleased(id, await getGroup(host, id)).desired;
  if (request.action !== 'delete')
    return admit(host, { id, action: 'wake', content: null, submission }, { on: (current) => living(id, current) });
  return admit(
    host,
    { id, action: 'delete', content: null, submission: { ...submission, ifGeneration: generation } },
    { on: (current) => unreleased(id, current) },
  );
}
