import { isDeepStrictEqual } from 'node:util';
import type { Spec } from '../../shared/spec/request/node-group.ts';
import { capacityOf } from '../aws/autoscaling/members.ts';
import type { Context } from '../aws/context.ts';
import type { Terminator } from '../aws/ec2/termination.ts';
import type { GroupView } from '../aws/group-view.ts';
import { clustersIn, groupIdOf, isServing, viewGroup } from '../aws/group-view.ts';
import { lagOf } from '../aws/lag.ts';
import { reservationsIn } from '../aws/reservations/state.ts';
import type { Instance } from '../aws/state/compute.ts';
import { own } from '../aws/state/wire.ts';
import { nodeOf } from '../kube/controllers/nodes.ts';
import { advancePods, isDaemon, isFinished } from '../kube/controllers/pods.ts';
import { settleOnce } from '../kube/controllers/settle.ts';
import type { Pod } from '../kube/state.ts';
import { keyOf, podsOn } from '../kube/store.ts';
import type { Episode, Finding } from './episode.ts';

/** How long a lost node may go unnoticed, on top of the lag of reads. */
const UNNOTICED_MS = 5000;
/** Kubernetes may list a pod for ever whose kubelet is dead. */
const OVERDUE_MS = 5 * 60_000;
/** EC2 and EKS begin to take back a reservation's instances this long before its end, at most. */
const RECLAIM_MS = 90 * 60_000;

export function podsLost(context: Context, instance: Instance): string[] {
  const kube = clustersIn(context).find((one) => nodeOf(one, instance));
  if (!kube) return [];
  if (kube.state.settings.workloads?.length) settleOnce(kube);
  advancePods(kube, podsOn(kube, instance.PrivateDnsName), context.now);
  const hasHadItsTime = ({ metadata: { deletionTimestamp = '' } }: Pod) =>
    Date.parse(deletionTimestamp) + OVERDUE_MS <= context.now;
  return podsOn(kube, instance.PrivateDnsName)
    .filter((pod) => !isDaemon(pod) && !isFinished(pod) && !hasHadItsTime(pod))
    .map(({ metadata }) => keyOf(metadata));
}

export const isSick = (context: Context, instance: Instance): boolean =>
  !isServing(context, instance) || instance.fault !== undefined;

export function isNearReclaim(context: Context, { CapacityReservationId }: Instance): boolean {
  const { EndDate = Infinity } = own(reservationsIn(context), CapacityReservationId) ?? {};
  return context.now >= EndDate - RECLAIM_MS;
}

/** A group that cannot launch first has to do without one node. */
function unavailableUnder({ type, update, capacity }: Spec, size: number, heaviest: number): number {
  const { maxUnavailable = 0, maxSurge } = update;
  const stated =
    typeof maxUnavailable === 'number'
      ? maxUnavailable
      : Math.floor((Number.parseInt(maxUnavailable, 10) * size) / 100);
  const mayBeFull = capacity.reservation || capacity.pool || capacity.mode === 'reserved-only';
  const terminatesFirst = type === 'managed' || /^0%?$/.test(`${maxSurge}`) || mayBeFull;
  return Math.max(stated, terminatesFirst ? heaviest : 0);
}

function floorFinding(context: Context, episode: Episode, view: GroupView, instance: Instance, by: Terminator) {
  const { requests, before, sizes, losses } = episode;
  const left = capacityOf(view.ready.filter((member) => member.instance !== instance));
  // EKS does not look again between its batches, and nobody can tell a node that is lost from one that serves at once.
  const since = by === 'call' ? context.now - lagOf(context) - UNNOTICED_MS : 0;
  const unnoticed = losses.filter(({ at }) => at >= since).reduce((sum, { weight }) => sum + weight, 0);
  const silent = capacityOf(view.members.filter((member) => member.instance.node && isSick(context, member.instance)));
  const heaviest = Math.max(...view.members.map(({ weight = 1 }) => weight));
  const specs = [before.spec ?? [], ...requests.map(({ spec }) => spec)].flat();
  const unavailable = Math.max(...specs.map((spec) => unavailableUnder(spec, sizes.high, heaviest)));
  const floor = Math.min(before.ready, sizes.low - silent) - unavailable;
  if (left + unnoticed >= floor) return undefined;
  return ['Keep the floor', `${left} Ready are left, and the floor is ${floor}`] satisfies Finding;
}

/** The laws that hold whenever an instance ends by the pipeline's doing. */
export function judgeTaking(context: Context, episode: Episode, instance: Instance, by: Terminator): Finding[] {
  const { requests, before } = episode;
  const findings: Finding[] = [];
  const mayPassBudgets = requests.some(({ force }) => force) || by === 'eks-deadline';
  const pods = mayPassBudgets ? [] : podsLost(context, instance);
  if (pods.length > 0) findings.push(['Drain first', `${pods.join(', ')} still ran on it`]);
  // The rebalancer's orders, and a reservation's end, take nodes that nothing can stand in for.
  const isOrdered = requests.some(({ action }) => action === 'assign') || isNearReclaim(context, instance);
  const isRebooting = context.now < (instance.rebootedAt ?? 0);
  if (isSick(context, instance) || isRebooting || isOrdered) return findings;

  const floor = floorFinding(context, episode, viewGroup(context, groupIdOf(instance) ?? ''), instance, by);
  if (floor) findings.push(floor);

  const [only, second] = requests;
  if (second || episode.isDisturbed || !before.instanceIds.has(instance.InstanceId)) return findings;
  if (++episode.taken > (episode.shown ?? Infinity) && !only?.spec.requireDevices) {
    findings.push(['No more than agreed', `it is node ${episode.taken} to go, and the plan showed ${episode.shown}`]);
  }
  if (
    only?.action === 'apply' &&
    episode.followsSuccess &&
    isDeepStrictEqual(only.spec, before.spec) &&
    !episode.isMending
  ) {
    findings.push(['No surprise', 'its request had not changed']);
  }
  return findings;
}
