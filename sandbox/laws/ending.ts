import { isDeepStrictEqual } from 'node:util';
import type { Spec } from '../../shared/spec/request/node-group.ts';
import type { GroupStatus } from '../../shared/spec/status.ts';
import { capacityOf, liveMembersOf, type Member } from '../aws/autoscaling/members.ts';
import type { Context } from '../aws/context.ts';
import { conditionOf } from '../aws/context.ts';
import type { GroupView } from '../aws/group-view.ts';
import { clustersIn, viewGroup } from '../aws/group-view.ts';
import { isBadImage } from '../aws/images/releases.ts';
import { lagOf } from '../aws/lag.ts';
import { nodeOf } from '../kube/controllers/nodes.ts';
import type { Node } from '../kube/state.ts';
import type { Asked, Episode, Finding } from './episode.ts';
import { launchImages, zonesIn } from './episode.ts';

/** After its last look at the nodes, a run still deletes what they replaced. */
const TAIL_MS = 5 * 60_000;

/** A repair watches a node for a while after its reboot. */
const PROBATION_MS = 5 * 60_000;

interface Ending {
  context: Context;
  episode: Episode;
  view: GroupView;
  last: Asked;
  status: GroupStatus;
  /** The nodes that the cluster has of the group, unless it is out of the pipeline's reach. */
  nodes: Node[];
  /** The instances whose interruption EC2 has announced. */
  warned: Set<string>;
}

const hasWarning = ({ problems }: GroupStatus, code: string): boolean => problems.some((one) => one.code === code);
const wasRolledBack = ({ cause }: GroupStatus): boolean => cause?.message.endsWith('was rolled back.') ?? false;

/** Neither has nodes move to another ASG. */
function isSameShape(a: Spec, b: Spec | undefined): boolean {
  const shapeOf = ({ type, layout, zones, network, capacity, instanceTypes, image, size }: Spec) => [
    [type, layout, zones, network, capacity],
    type === 'managed' && [instanceTypes, image],
    layout === 'per-zone' && size,
  ];
  return b !== undefined && isDeepStrictEqual(shapeOf(a), shapeOf(b));
}

function keepsZones({ context, episode, view, last, status }: Ending): string | undefined {
  const { before, requests, isDisturbed, followsSuccess } = episode;
  const isSamePlace = ({ spec }: Asked) => isSameShape(spec, before.spec);
  const zones = zonesIn(view);
  const isRoll =
    followsSuccess && !isDisturbed && requests.every(isSamePlace) && episode.sizes.low === episode.sizes.high;
  // The zones are due once the last old node has gone.
  if (hasWarning(status, 'UpgradeWaiting')) return undefined;
  const isPlanned = requests.some(({ action }) => action === 'assign') || last.spec.capacity.weights;
  if (status.state !== 'Ready' || !isRoll || isPlanned || isDeepStrictEqual(zones, before.zones)) return undefined;

  // An ASG launches into its emptiest zone, so only an even group can be made to keep its zones.
  const counts = (status.zones ?? []).map((zone) => before.zones.filter((one) => one === zone).length);
  const couldKeep = new Set(counts).size === 1 && !conditionOf(context, 'shortages')?.length;
  return couldKeep || !hasWarning(status, 'ZonesChanged') ? `${before.zones} became ${zones}` : undefined;
}

function keepsSize({ episode, view, status }: Ending): string | undefined {
  const isDone = status.state === 'Ready' || wasRolledBack(status);
  const { low, high } = status.state === 'Ready' ? episode.size : (episode.sizeIfUndone ?? episode.sizes);
  const isOrdered = episode.requests.some(({ action }) => action === 'wake' || action === 'assign');
  const keepsSurge = hasWarning(status, 'UpgradeWaiting') && hasWarning(status, 'SurgeKept') && view.desired > high;
  if (!isDone || isOrdered || keepsSurge || (view.desired >= low && view.desired <= high)) return undefined;
  return `its size is ${view.desired}, where ${low} to ${high} is due`;
}

function leavesNoMark({ context, view, nodes, warned, last }: Ending): string | undefined {
  const isMarked = ({ metadata, spec }: Node) =>
    metadata.annotations?.['nodeyard/cordoned'] !== undefined ||
    spec.taints?.some(({ key }) => key === 'nodeyard/retiring');
  const isInRepair = ({ instance }: Member) =>
    instance.fault || (instance.healedAt !== undefined && context.now < instance.healedAt + PROBATION_MS);
  const excused = new Set([...warned, ...view.members.filter(isInRepair).map(({ instanceId }) => instanceId)]);
  const marked = nodes.find((node) => isMarked(node) && !excused.has(node.spec.providerID?.split('/').at(-1) ?? ''));
  if (marked) return `${marked.metadata.name} is left cordoned or tainted`;
  const isAsked =
    view.asgs.some((asg) => asg.NewInstancesProtectedFromScaleIn) || last.spec.autoScalingGroup.scaleInProtection;
  const isNeeded = view.asgs.some((asg) => capacityOf(liveMembersOf(context, asg)) !== asg.DesiredCapacity);
  return !isAsked && !isNeeded && view.members.some(({ isProtected }) => isProtected)
    ? 'an instance is left protected'
    : undefined;
}

function leavesNoSurge({ episode, view, status }: Ending): string | undefined {
  const isHalfReplaced =
    view.asgs.length > 1 &&
    !(episode.followsSuccess && episode.requests.every(({ spec }) => isSameShape(spec, episode.before.spec)));
  if (!status.cause || isHalfReplaced || hasWarning(status, 'SurgeKept')) return undefined;
  return view.desired > episode.sizes.high ? `a surge of ${view.desired - episode.sizes.high} is left` : undefined;
}

function returnsToGoodPlan({ context, episode, view, status, nodes, last }: Ending): string | undefined {
  const { before, followsSuccess, requests } = episode;
  if (!followsSuccess || !before.spec || requests.length > 1) return undefined;
  const isOnBadImage = launchImages(context, view).some((id) => isBadImage(context, id) && !before.images.includes(id));
  if (isOnBadImage && status.cause?.class === 'Invalid') return 'it stays on an image whose nodes do not join';
  if (!wasRolledBack(status)) return undefined;

  const { annotations, size } = before.spec;
  const stray = Object.keys(last.spec.annotations).find((key) =>
    nodes.some(({ metadata }) => ![undefined, annotations[key]].includes(metadata.annotations?.[key])),
  );
  if (stray) return `the annotation ${stray} of the failed request is left`;
  const max = view.asgs.reduce((sum, { MaxSize = 0 }) => sum + MaxSize, 0);
  const isRaised = !episode.isDisturbed && max > Math.max(size.max, view.asgs.length);
  return isRaised ? `the maximum is left at ${max}` : undefined;
}

function tellsTruth({ context, episode, view, status }: Ending): string | undefined {
  if (status.state === 'Deleted') return view.asgs.length > 0 ? 'it is Deleted, and still has an ASG' : undefined;
  if (status.state !== 'Ready' || status.evidence !== 'kubernetes') return undefined;
  const ready = capacityOf(view.ready);
  const silences = clustersIn(context)
    .flatMap(({ state }) => Object.values(state.machines))
    .filter((machine) => view.members.some(({ instanceId }) => instanceId === machine.instanceId))
    .map(({ silentSince }) => silentSince);
  const isSinceLastLook = (time?: number) => time !== undefined && context.now - time < TAIL_MS + lagOf(context);
  if ([episode.lastDisturbedAt, ...silences].some(isSinceLastLook)) return undefined;
  if (status.nodes.ready > ready) return `it claims ${status.nodes.ready} Ready, and has ${ready}`;
  const isShort = ready < view.desired && !hasWarning(status, 'NodeNotReady') && !hasWarning(status, 'NodeInterrupted');
  return isShort ? `it is Ready with ${ready} of ${view.desired}` : undefined;
}

const CHECKS: [Finding[0], (ending: Ending) => string | undefined][] = [
  ['Keep the zones', keepsZones],
  ['Keep the size', keepsSize],
  ['Undo whole', leavesNoMark],
  ['Undo whole', leavesNoSurge],
  ['Undo whole', returnsToGoodPlan],
  ['Tell the truth', tellsTruth],
];

/** The laws that hold once a group has come to rest. */
export function judgeEnding(context: Context, episode: Episode, last: Asked, warned: Set<string>): Finding[] {
  const { status } = last;
  const view = viewGroup(context, status.id);
  const reachable = clustersIn(context).filter(({ state }) => state.settings.reachable !== false);
  const nodes = view.members.flatMap(({ instance }) => reachable.flatMap((kube) => nodeOf(kube, instance) ?? []));
  return CHECKS.flatMap(([law, check]): Finding[] => {
    const detail = check({ context, episode, view, last, status, nodes, warned });
    return detail ? [[law, detail]] : [];
  });
}
