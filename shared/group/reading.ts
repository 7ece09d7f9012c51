import type { Instance } from '@aws-sdk/client-ec2';
import pMap from 'p-map';
import { stackWarning } from '../adoption/stacks.ts';
import { classify, unlessFailed } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { describeReservation } from '../aws/reservations/describe.ts';
import { runningCost } from '../cost/group-cost.ts';
import { checkUp } from '../health/checkup.ts';
import { READ_LAG_MS } from '../nodes/ledger.ts';
import { isUsable, nodesOf, weightOf } from '../nodes/model.ts';
import type { LiveNode, Observation } from '../nodes/observe.ts';
import { observe } from '../nodes/observe.ts';
import { named, nodeStatuses, readyIn, rollCounts } from '../nodes/report.ts';
import type { Plan } from '../plan/types.ts';
import { suspendedIn } from '../resources/asg-attachments.ts';
import { ownedInstances } from '../resources/instances.ts';
import { launchFailure } from '../resources/launch-failures.ts';
import type { Scope } from '../resources/scope.ts';
import { memberAws } from '../runs/run.ts';
import { counted } from '../spec/counted.ts';
import { causeOf } from '../spec/errors.ts';
import type { Cause, GroupStatus, Image, NodeStatus } from '../spec/status.ts';
import { sum } from '../spec/sum.ts';
import type { StoredPlan } from '../store/group-items.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord, Reading } from '../store/group-record.ts';
import { healthOf } from '../store/group-record.ts';
import { scopeFor } from './inventory.ts';
import { isOfHealth, replacementId } from './operation.ts';
import { recordedStatus, stateOf, statusOf } from './status.ts';
import { unplanned } from './units.ts';

const NO_READY_NODES = 'NoReadyNodes';
const APPLY_AGAIN = 'Apply its request again, which restores what it can.';

interface Sight {
  scope: Scope;
  record: GroupRecord;
  plan?: Plan;
  observed: Observation;
  instances: Map<string | undefined, Instance>;
}

/** A node has as long to join as a run would give it, unless it was there when the last run saw all nodes work. */
function isJoining({ record, plan, instances }: Sight, { instanceId, kube }: LiveNode): boolean {
  // A read may be from before a new node was Ready.
  if (kube && Date.now() < kube.createdAt + READ_LAG_MS) return true;
  const launchedAt = instances.get(instanceId)?.LaunchTime?.getTime() ?? Date.now();
  return launchedAt > record.status.updatedAt && Date.now() < launchedAt + (plan?.policy.joinSeconds ?? 0) * 1000;
}

/** Why the group has too few usable nodes, unless the rest are on their way. */
async function shortfallOf(sight: Sight): Promise<Cause | undefined> {
  const { scope, plan, observed } = sight;
  const standing = observed.units.filter(({ state }) => state !== 'deleting');
  const [gone] = unplanned(plan?.units ?? [], { units: standing.flatMap(({ planned }) => planned ?? []) });
  if (gone) {
    const message = `${gone.name} has been deleted, or has lost its ownership tags.`;
    return { class: 'Conflict', code: 'UnitMissing', message, nextAction: APPLY_AGAIN };
  }
  for (const { live, nodes, size } of standing.filter((unit) => weightOf(unit.nodes) < unit.size.desired)) {
    const cause = await launchFailure(scope, live, 0);
    if (cause) return cause;
    if (live.asg && !suspendedIn(live.asg).includes('Launch')) continue;
    const why = live.asg ? 'its launches are suspended' : 'its Auto Scaling group is gone';
    const message = `${live.name} runs ${weightOf(nodes)} of ${size.desired}, and ${why}.`;
    return { class: 'Conflict', code: 'NodesMissing', message, nextAction: APPLY_AGAIN };
  }

  const short = observed.unreachable ? [] : standing.filter((unit) => readyIn([unit]) < unit.size.desired);
  const sick = nodesOf(short).filter((node) => !isUsable(node) && !isJoining(sight, node));
  if (sick.length === 0) return undefined;
  return {
    class: 'Invalid',
    code: readyIn(standing) === 0 ? NO_READY_NODES : 'NodesNotReady',
    message: `${counted(sick.length, 'node')} cannot be used: ${named(sick)}.`,
    nextAction: 'See why with `kubectl describe node`. `nodeyard node replace` and `node reboot` drain one first.',
  };
}

/** The images that nodes run, the commonest first. A group without nodes has the one that it would launch. */
function imagesOf({ record, observed, instances }: Sight): Image[] {
  const { images } = record.inventory;
  const running = nodesOf(observed.units).map(({ instanceId, kube }) => ({
    kube,
    id: instances.get(instanceId)?.ImageId,
  }));
  if (running.length === 0) return images.slice(-1).map((image) => ({ ...image, nodes: 0 }));
  return [...new Set(running.flatMap(({ id }) => id ?? []))]
    .map((id) => {
      const nodes = running.filter((node) => node.id === id);
      const known = images.find((image) => image.id === id);
      const [reported] = nodes.flatMap(({ kube }) => /\d+\.\d+/.exec(kube?.kubeletVersion ?? '') ?? []);
      return { ...known, id, kubernetesVersion: reported ?? known?.kubernetesVersion, nodes: nodes.length };
    })
    .sort((a, b) => b.nodes - a.nodes);
}

async function reservationOf({ scope, plan, instances }: Sight): Promise<Reading['reservation']> {
  const used = [...instances.values()].map(({ CapacityReservationId }) => CapacityReservationId);
  const ids = [...new Set([plan?.capacity.followedReservation, ...used].flatMap((id) => id ?? []))];
  const described = await pMap(ids, (id) => unlessFailed(describeReservation(scope.aws, id)), { concurrency: 8 });
  const ends = described.flatMap((one) => one?.endsAt ?? []);
  const endsAt = ends.length > 0 ? new Date(Math.min(...ends)).toISOString() : undefined;
  return ids.length > 0 ? { ids, endsAt } : undefined;
}

/** The pipeline has failed to replace a node that is now gone or well. Nobody will repeat that, and the timeline keeps it. */
function isFailureMoot({ record, observed }: Sight): boolean {
  const { request } = record.desired;
  const { retiring, sick } = healthOf(record);
  const isDue = ({ instanceId }: LiveNode) =>
    request.correlationId === replacementId(instanceId) && (retiring[instanceId] ?? sick[instanceId]);
  return (
    isOfHealth(request) && record.status.cause?.code !== 'ReservationEnded' && !nodesOf(observed.units).some(isDue)
  );
}

async function statusAfter(sight: Sight): Promise<GroupRecord['status']> {
  const { record, observed } = sight;
  const { status, operation } = record;
  const { unreachable } = observed;
  const standing = observed.units.filter(({ state }) => state !== 'deleting');
  const [shortfall, reservation, oldOwner] = await Promise.all([
    operation ? undefined : shortfallOf(sight),
    reservationOf(sight),
    stackWarning(sight.scope, record),
  ]);
  // During a run, the live size holds the surge.
  const desired = operation ? status.nodes.desired : sum(standing.map(({ size }) => size.desired));
  const isOnEksWord = status.evidence === 'eks' && standing.every(({ live }) => live.nodegroup?.status === 'ACTIVE');
  const isUnknown = unreachable !== undefined && !isOnEksWord;
  const ready =
    unreachable && isOnEksWord ? weightOf(nodesOf(standing).filter(({ inService }) => inService)) : readyIn(standing);

  const wasInDoubt = stateOf(record) === 'Unverified' || status.cause?.code === NO_READY_NODES;
  const isProven = !unreachable && !operation && (!wasInDoubt || ready > 0 || desired === 0);
  return {
    ...status,
    ...(isProven && { evidence: 'kubernetes', cause: wasInDoubt || isFailureMoot(sight) ? undefined : status.cause }),
    nodes: { ready, desired },
    instances: nodesOf(standing).length,
    ...(sight.plan && operation?.kind !== 'delete' ? rollCounts(standing, observed) : { outdated: 0 }),
    reading: {
      at: Date.now(),
      trouble: shortfall ?? (isUnknown ? causeOf(unreachable) : undefined),
      isUnknown: (isUnknown && !shortfall) || undefined,
      images: imagesOf(sight),
      reservation,
      oldOwner,
    },
  };
}

/** Reads a group's nodes from AWS and the cluster, and gives the status that follows. It writes nothing. */
export async function readGroup(
  host: Host,
  record: GroupRecord,
): Promise<{
  status: GroupRecord['status'];
  nodes: NodeStatus[];
  observed: Observation;
  plan?: StoredPlan;
  instances: Instance[];
}> {
  const plan = await loadPlan(host, record, record.inventory.planId);
  const scope = scopeFor(memberAws(host, record, 'read'), record, plan);
  const [observed, owned] = await Promise.all([observe(scope, record, { plan }), ownedInstances(scope)]);
  const instances = new Map(owned.map((instance) => [instance.InstanceId, instance]));
  const nodes = nodeStatuses(observed).map((node) => ({ ...node, image: instances.get(node.instanceId)?.ImageId }));
  return {
    status: await statusAfter({ scope, record, plan, observed, instances }),
    nodes,
    observed,
    plan,
    instances: owned,
  };
}

/** A group's status as it is now. Where AWS refuses to say, that is shown as unknown. */
export async function liveStatus(host: Host, record: GroupRecord): Promise<GroupStatus> {
  if (record.inventory.units.length === 0) return recordedStatus(host, record);
  try {
    const { status, nodes, observed, plan, instances } = await readGroup(host, record);
    const health = { ...healthOf(record), ...(plan && (await checkUp(host, record, plan, observed)).health) };
    const cost = await runningCost(memberAws(host, record, 'read'), { record, plan, instances }, 'brief');
    const live = { ...statusOf({ ...record, status, health }), instances: nodes, cost };
    const awaited = live.nodes.desired - live.nodes.ready;
    if (live.state !== 'Ready' || awaited <= 0) return live;
    return { ...live, state: 'Updating', waitingFor: `${counted(awaited, 'node')} that others asked for to join` };
  } catch (error) {
    const failure = classify(error);
    if (!failure) throw error;
    const reading = {
      at: record.status.updatedAt,
      ...record.status.reading,
      trouble: causeOf(failure),
      isUnknown: true,
    };
    return recordedStatus(host, { ...record, status: { ...record.status, reading } });
  }
}
