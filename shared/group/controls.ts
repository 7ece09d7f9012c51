import { authorize, authorizePlace } from '../access/authorize.ts';
import { authorizeOverwrite } from '../access/stored-group.ts';
import type { Host } from '../aws/host.ts';
import { nodesOf } from '../nodes/model.ts';
import { observe } from '../nodes/observe.ts';
import { afterReturn } from '../patching/failed-images.ts';
import { unitKind } from '../resources/live-unit.ts';
import { startOwner } from '../runs/owner.ts';
import { memberAws } from '../runs/run.ts';
import { type Caller, callerName } from '../spec/caller.ts';
import type { Change, Preview } from '../spec/change.ts';
import { Refusal } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import { problem } from '../spec/problem.ts';
import { sum } from '../spec/sum.ts';
import { takingOf } from '../spec/taking.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { getGroup, updateGroup } from '../store/groups.ts';
import { admit, assertReachable, soundPreview } from './intake/admit.ts';
import { takeOver } from './intake/record-request.ts';
import type { Accepted, Submission } from './intake/submission.ts';
import { attended, desiring, isSame, living } from './intake/wishes.ts';
import { scopeFor } from './inventory.ts';
import { followsSpec } from './operation.ts';
import { statusOf } from './status.ts';

const conflict = (code: string, message: string): Refusal => new Refusal('conflict', [problem(code, '', message)]);

/** A pause is no request: it stands beside them, and the run that is under way reads it at its next poll. */
export async function setPaused(host: Host, id: string, isPaused: boolean, caller: Caller): Promise<Accepted> {
  authorizePlace(host, caller, 'pause', addressOf(id));
  assertReachable(host, id);
  let outcome: Accepted['outcome'] = 'unchanged';
  const stored = await updateGroup(host, id, (current) => {
    const record = living(id, current);
    outcome = Boolean(record.desired.paused) === isPaused ? 'unchanged' : 'accepted';
    if (outcome === 'unchanged') return undefined;
    record.desired.paused = isPaused ? { by: callerName(caller), at: Date.now() } : undefined;
    if (!isPaused && record.operation) {
      // The time of the pause is no stall.
      Object.assign(record.operation.watch, { movedAt: Date.now(), unusableSince: {} });
      record.status.waitingFor = undefined;
      takeOver(record);
    }
    return record;
  });
  await startOwner(host, stored);
  return { outcome, status: statusOf(stored as GroupRecord) };
}

/** The last good plan, or the one before it if the group is on that and no other change is on its way. */
function planToReturnTo(record: GroupRecord): string | undefined {
  const { desired, inventory, operation } = record;
  const { planId, lastGoodPlanId, earlierPlanId } = inventory;
  const isOnItsWay = planId !== lastGoodPlanId || desired.replan || operation?.kind === 'rollback';
  return isOnItsWay || !followsSpec(record) ? lastGoodPlanId : earlierPlanId;
}

/**
 * A shrink that has not happened yet is part of what is taken back. What a unit gives up to another, as to its successor or
 * to a new zone, is no shrink, and must not count twice.
 */
function withoutShrinks({ sizes, inventory }: GroupRecord): GroupRecord['sizes'] {
  const isThrough = inventory.planId === inventory.lastGoodPlanId;
  const targets = inventory.units.flatMap(({ name, served, leaving, deletedAt }) => {
    const target = sizes[name];
    // A unit is deleted with its last nodes, so its size never falls to 0.
    const stands = served && !(leaving && (deletedAt || isThrough));
    return target ? { name, target, before: stands ? Math.min(target.standing, target.seen ?? 0) : 0 } : [];
  });
  let shrink = Math.min(inventory.shrink ?? 0, sum(targets.map(({ target, before }) => before - target.wanted)));
  const restored = targets.map(({ name, target, before }) => {
    const back = Math.max(0, Math.min(shrink, before - target.wanted));
    shrink -= back;
    return [name, { ...target, wanted: target.wanted + back }];
  });
  return { ...sizes, ...Object.fromEntries(restored) };
}

/** A `scale` that is still waiting for its run, as behind an update of EKS's, is no part of the change. */
const pendingGrowth = ({ desired: { orderedSize = 0 }, status }: GroupRecord): number | undefined =>
  orderedSize > status.nodes.desired ? orderedSize : undefined;

/** Makes an earlier plan the one in force, and its request the group's. The size stays, and so does any protection. */
export async function rollBackGroup(host: Host, id: string, submission: Submission): Promise<Accepted> {
  authorizePlace(host, submission.caller, 'rollback', addressOf(id));
  const before = living(id, await getGroup(host, id));
  const isRepeat = before.operation && before.desired.request.action === 'rollback';
  const planId = isRepeat ? before.inventory.planId : planToReturnTo(before);
  const plan = await loadPlan(host, before, planId);

  const on = (current: GroupRecord | undefined): GroupRecord => {
    const record = living(id, current);
    const { spec, generation, pins } = record.desired;
    if (!plan?.request) throw conflict('NothingToRollBack', `${id} has no earlier plan whose nodes all worked.`);
    if (generation !== before.desired.generation)
      throw conflict('GenerationChanged', 'Another request has come. Look again.');
    const [from, to] = [pins.image?.kubernetesVersion, plan.pins.image?.kubernetesVersion];
    const hasMoved = record.inventory.planId === record.inventory.lastGoodPlanId && from && from !== to;
    if (hasMoved && plan.units.some((unit) => unit.type === 'managed' && unit.input.version)) {
      throw conflict('VersionCannotGoBack', `EKS takes no managed group from Kubernetes ${from} back to ${to}.`);
    }
    const deletionProtection = spec.deletionProtection || plan.request.deletionProtection;
    const restored = { ...plan.request, size: plan.size, deletionProtection, set: spec.set };
    // To take back an upgrade hands out nothing. To bring back another request is to apply it.
    if (!isSame(restored, spec)) {
      authorize(host, submission.caller, 'rollback', restored);
      authorizeOverwrite(host, submission.caller, record, 'rollback');
    }
    return desiring(
      {
        ...attended(record),
        patching: afterReturn(record, plan.pins),
        sizes: withoutShrinks(record),
        inventory: { ...record.inventory, planId, size: plan.size, shrink: undefined },
        status: { ...record.status, problems: [] },
      },
      {
        spec: restored,
        request: { ...attended(record).desired.request, action: 'rollback' },
        pins: plan.pins,
        replan: undefined,
        resize: pendingGrowth(record),
        orderedSize: pendingGrowth(record),
        upgradeTo: undefined,
      },
    );
  };
  const check = (wanted: GroupRecord, current?: GroupRecord) =>
    soundPreview(host, wanted, { current, keepsPlan: true });
  return admit(host, { id, action: 'rollback', content: null, submission }, { on, check });
}

/** Replaces or reboots one node, drained first. `node` is its instance's id or its name. */
export async function actOnNode(
  host: Host,
  id: string,
  { action, node, isRetiring }: { action: 'replace-node' | 'reboot-node'; node: string; isRetiring?: boolean },
  submission: Submission,
): Promise<Accepted> {
  authorizePlace(host, submission.caller, action, addressOf(id));
  const before = living(id, await getGroup(host, id));
  const { units } = await observe(scopeFor(memberAws(host, before, 'read'), before), before);
  const found = nodesOf(units).find(({ instanceId, kube }) => instanceId === node || kube?.name === node);
  const isReboot = action === 'reboot-node';

  const on = (current: GroupRecord | undefined): GroupRecord => {
    const record = living(id, current);
    const known = record.disruptions[found?.instanceId ?? ''];
    if (!found || known?.phase.startsWith('terminat')) {
      throw new Refusal('not-found', [problem('NodeNotFound', '', `${id} runs no node ${node}.`)]);
    }
    if (known?.reason === 'interruption') throw conflict('NodeInterrupted', `EC2 is about to take back ${node}.`);
    // A reboot takes a node out of service with nothing in its place, so nothing else may be taking nodes.
    if (isReboot && record.owner && !record.owner.parked && known?.reason !== 'reboot') {
      const advice = record.desired.paused ? 'Wait for the nodes in hand' : 'Wait for it, or pause the group';
      throw conflict('GroupBusy', `${id} is in the middle of a request. ${advice}.`);
    }
    const reason = isReboot ? 'reboot' : isRetiring ? 'retirement' : 'operator';
    const disruption = known?.reason === reason ? known : ({ reason, phase: 'pending', since: Date.now() } as const);
    return { ...attended(record), disruptions: { ...record.disruptions, [found.instanceId]: disruption } };
  };

  const check = async (wanted: GroupRecord): Promise<Preview> => {
    const preview = await soundPreview(host, wanted, { keepsPlan: true });
    const instanceId = found?.instanceId ?? '';
    const isOthers = (other: string) => other !== instanceId && wanted.disruptions[other]?.reason !== 'operator';
    const takesOthers =
      takingOf(preview).removed > 0 ||
      preview.changes.some(({ nodes = [] }) => nodes.some((one) => isOthers(one.instanceId)));
    const isUnderWay = wanted.operation !== undefined;
    const isHeld = wanted.desired.paused || wanted.patching?.isUnderWay;
    if (takesOthers && !isUnderWay && !isHeld) {
      const message = `A change to ${id} is unfinished, and would go on with this. Pause the group, or roll it back.`;
      throw conflict('ChangeUnfinished', message);
    }
    if (takesOthers && !isHeld) return preview;
    const unit = units.find(({ nodes }) => nodes.some((one) => one === found));
    const change: Change = {
      kind: unitKind({ type: wanted.desired.spec.type }),
      name: unit?.name ?? '',
      action: 'update',
      nodes: [{ instanceId }],
      ...(isReboot
        ? { impact: 'in-place', nodesRebooted: 1 }
        : {
            impact: 'rolling',
            nodesReplaced: 1,
            terminateFirst: preview.changes.some((one) => one.terminateFirst) || undefined,
          }),
    };
    return { ...preview, changes: [change] };
  };
  return admit(host, { id, action, content: node, submission }, { on, check });
}
