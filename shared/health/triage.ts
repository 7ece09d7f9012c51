import type { RepairOrder } from '../nodes/model.ts';
import type { LiveNode, LiveNodeUnit } from '../nodes/observe.ts';
import { recentRepairs } from '../nodes/repair.ts';
import { EKS_MAX_UNHEALTHY_PERCENT } from '../plan/units/managed.ts';
import { resolveCount } from '../spec/policy.ts';
import type { RunRecord } from '../store/group-record.ts';
import { isHealers } from '../store/ledger.ts';
import { minutesUntilEksRepairs, type RepairSettings, remedyFor } from './remedies.ts';
import type { Sighting } from './sickness.ts';

const MINUTE = 60_000;
/** A request that takes longer may take days, as when it waits for jobs or for capacity. */
const REQUEST_PATIENCE_MS = 30 * MINUTE;
/** EKS has not begun by then, so it has stopped its repairs or lost sight of the fault. */
const EKS_PATIENCE_MS = 60 * MINUTE;
/** What a day allows even the smallest group. */
export const FEWEST_REPLACEMENTS = 3;
const OPT_OUTS = ['nodeyard/do-not-repair', 'karpenter.sh/do-not-repair'];

/** All that bears on a group's repairs. */
export interface Ward {
  record: RunRecord;
  /** Unset where the request asks for no repair. */
  settings?: RepairSettings;
  size: number;
  /** Why nothing is done to any node. */
  stop?: string;
  stoppedAt?: number;
  now: number;
}

/** Many nodes that fail together have one cause, which is not in the nodes. */
export function isTooSick(sick: number, size: number, { maxUnhealthy }: RepairSettings = {}): boolean {
  if (maxUnhealthy !== undefined) return sick > resolveCount(maxUnhealthy, size, Math.ceil);
  return sick > Math.max(2, Math.ceil(size / 5)) || (sick > 1 && sick > size / 2);
}

export const repairsAtOnce = ({ settings, size }: Ward): number =>
  Math.max(1, resolveCount(settings?.maxParallel ?? '10%', size, Math.floor));

function hasEksStopped({ live, nodes }: LiveNodeUnit): boolean {
  const { maxUnhealthyNodeThresholdCount: count, maxUnhealthyNodeThresholdPercentage: percent } =
    live.nodegroup?.nodeRepairConfig ?? {};
  const sick = nodes.filter(({ kube }) => kube?.failing.length).length;
  if (count !== undefined) return sick > count;
  return (
    (percent !== undefined || nodes.length > 5) && sick * 100 > nodes.length * (percent ?? EKS_MAX_UNHEALTHY_PERCENT)
  );
}

/** EKS goes by each condition's own time and its present reason. It cordons a node that it drains. */
function isEksRepairing({ settings, now }: Ward, unit: LiveNodeUnit, { kube }: LiveNode): boolean {
  if (!unit.live.nodegroup?.nodeRepairConfig?.enabled || !kube) return false;
  const isDue = kube.failing.some(({ type, reason, since = now }) => {
    const dueAt = since + (minutesUntilEksRepairs({ condition: type, reason }, settings) ?? Infinity) * MINUTE;
    return now >= dueAt - MINUTE && now < dueAt + EKS_PATIENCE_MS;
  });
  return (isDue && !hasEksStopped(unit)) || (kube.unschedulable && !kube.retiring);
}

/** Why a repair that is due does not begin. */
function obstacle(ward: Ward, unit: LiveNodeUnit, node: LiveNode, action: RepairOrder['action']): string | undefined {
  const { record, size, now } = ward;
  const { operation, desired } = record;
  const replaced = recentRepairs(record, now).filter(
    (one) => one.action === 'Replace' && one.instanceId !== node.instanceId,
  );
  if (desired.paused) return 'The group is paused.';
  if (isEksRepairing(ward, unit, node)) return "Left to EKS's own repair.";
  if (unit.state === 'updating') return `It waits for EKS to update ${unit.name}.`;
  if (unit.state === 'deleting') return `None: ${unit.name} is being deleted.`;
  if (operation && !record.owner?.parked && now < operation.startedAt + REQUEST_PATIENCE_MS)
    return "It waits for the group's request to end.";
  if (action === 'Replace' && replaced.length >= Math.max(FEWEST_REPLACEMENTS, Math.ceil(size / 5)))
    return `Not replaced: ${replaced.length} nodes were in the last 24 hours, so the cause may not be the node.`;
  return undefined;
}

/** What may be done about one sick node, and that in words. */
export function triage(
  ward: Ward,
  unit: LiveNodeUnit,
  node: LiveNode,
  fault: Sighting,
): { order?: RepairOrder; repair: string } {
  const { record, settings, stop, stoppedAt = 0, now } = ward;
  const { action: first, waitMinutes } = remedyFor(fault, settings);
  const known = record.disruptions[node.instanceId];
  const optOut = OPT_OUTS.find((key) => node.kube?.annotations[key] === 'true');
  if (!settings) return { repair: 'None: nodeRepair is off.' };
  if (optOut) return { repair: `None: the node has the annotation ${optOut}.` };
  if (first === 'NoAction') return { repair: 'None for this reason. An entry in nodeRepair.overrides can set one.' };
  // A new node that does not work tells against the request's change, and must not be hidden from it.
  const isRequests = (known && !isHealers(known)) || (record.operation && node.isRecent && node.health === 'unusable');
  if (isRequests) return { repair: "Left to the group's request." };

  const wasRebooted = recentRepairs(record, now).some(({ instanceId }) => instanceId === node.instanceId);
  const action = wasRebooted ? 'Replace' : first;
  const order = (may: RepairOrder['may']): RepairOrder => ({ action, may, isFatal: waitMinutes === 0 });
  const planned = action === 'Reboot' ? 'To be rebooted' : 'To be replaced';
  const dueAt = Math.max(fault.since, stoppedAt) + waitMinutes * MINUTE;
  if (stop) return { order: order('nothing'), repair: `Stopped: ${stop}.` };
  if (now < dueAt)
    return { order: order('nothing'), repair: `${planned} if it lasts until ${new Date(dueAt).toISOString()}.` };
  const held = obstacle(ward, unit, node, action);
  const drain = known?.blockedBy
    ? ` Its drain waits for ${known.blockedBy}`
    : known?.phase === 'draining'
      ? ' It waits for its pods to end.'
      : '';
  return { order: order(held ? 'cordon' : 'repair'), repair: held ?? `${planned}.${drain}` };
}
