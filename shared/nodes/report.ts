import pMap from 'p-map';
import { annotate } from '../kube/nodes.ts';
import { digest } from '../plan/digest.ts';
import type { Plan } from '../plan/types.ts';
import { isInStandby, isLeavingAsg } from '../resources/live-unit.ts';
import type { Run } from '../runs/run.ts';
import { save, watchOf } from '../runs/run.ts';
import type { Problem } from '../spec/problem.ts';
import { warning } from '../spec/problem.ts';
import type { NodeStatus } from '../spec/status.ts';
import { saveNodes } from '../store/group-items.ts';
import type { RunRecord, UnitRef } from '../store/group-record.ts';
import type { Ledger } from '../store/ledger.ts';
import { accountedFor } from './candidates.ts';
import { idsOf, isUsable, nodesOf, weightOf } from './model.ts';
import type { LiveNode, LiveNodeUnit, Observation } from './observe.ts';
import { zonesAtSize } from './sizes.ts';
import { MAX_LOSSES } from './trouble.ts';

function stateOf({ kube, isCordoned, inService }: LiveNode, { unreachable }: Observation): NodeStatus['state'] {
  if (isCordoned) return 'Draining';
  if (kube) return kube.ready ? 'Ready' : 'NotReady';
  if (!inService) return 'Launching';
  return unreachable ? 'Running' : 'Joining';
}

export function nodeStatuses(observed: Observation): NodeStatus[] {
  return observed.units.flatMap(({ live, nodes }) => [
    ...nodes.map((node) => {
      const { instanceId, instanceType, zone, kube, outdated, devices } = node;
      const state = stateOf(node, observed);
      const { name, kubeletVersion } = kube ?? {};
      return { instanceId, name, instanceType, zone, state, outdated: outdated || undefined, kubeletVersion, devices };
    }),
    ...live.instances
      .filter((instance) => isLeavingAsg(instance) || isInStandby(instance))
      .map((instance) => ({
        instanceId: instance.InstanceId ?? '',
        instanceType: instance.InstanceType ?? '',
        zone: instance.AvailabilityZone ?? '',
        state: isInStandby(instance) ? ('Standby' as const) : ('Terminating' as const),
      })),
  ]);
}

export const readyIn = (units: LiveNodeUnit[]): number => weightOf(nodesOf(units).filter(isUsable));

/** The nodes that a roll or a replacement has yet to take. Which of them EKS has launched shows only in their age. */
export const outdatedIn = (units: LiveNodeUnit[]): LiveNode[] =>
  units.flatMap(({ planned, needsUpdate, state, nodes }) =>
    nodes.filter(
      ({ outdated, isRecent }) => !planned || outdated || (needsUpdate && !(state === 'updating' && isRecent)),
    ),
  );

/** How far a roll is. A node has been replaced only once its successor has joined, or runs where that cannot be asked. */
export function rollCounts(
  units: LiveNodeUnit[],
  { unreachable }: Observation,
): { outdated: number; successors: number } {
  const outdated = new Set(outdatedIn(units));
  const others = nodesOf(units).filter((node) => !outdated.has(node));
  return {
    outdated: weightOf([...outdated]),
    successors: unreachable ? weightOf(others.filter(({ inService }) => inService)) : accountedFor(others),
  };
}

/** Puts the nodes into the group's status, and notes since when each has been as it is. */
export async function reportNodes(
  run: Run,
  observed: Observation,
  desired = run.record.status.nodes.desired,
): Promise<void> {
  const statuses = nodeStatuses(observed);
  const nodesSeen = digest(statuses, 12);
  if (nodesSeen !== watchOf(run).nodesSeen) await saveNodes(run.host, run.record.id, statuses);

  const standing = observed.units.filter(({ state }) => state !== 'deleting');
  const nodes = nodesOf(standing);
  const upToDate = nodesOf(standing.filter(({ planned, needsUpdate }) => planned && !needsUpdate)).filter(
    (node) => isUsable(node) && !node.outdated,
  );
  const now = Date.now();
  await save(run, (record) => {
    const watch = watchOf({ record });
    // A poll counts one instance that is gone and never was usable, by id, since stale reads may bring it back.
    const awaited = nodes.filter(({ instanceId }) => instanceId in watch.unusableSince);
    const listed = new Set(idsOf(awaited));
    const lost = Object.keys(watch.unusableSince)
      .sort()
      .find((instanceId) => !listed.has(instanceId));
    if (awaited.some(isUsable)) watch.losses = undefined;
    else if (lost) {
      const { since = now, instanceIds = [] } = watch.losses ?? {};
      watch.losses = { since, instanceIds: [...new Set([...instanceIds, lost])].slice(-(MAX_LOSSES + 1)) };
    }
    const unusable = nodes.filter((node) => !isUsable(node));
    watch.unusableSince = Object.fromEntries(
      unusable.map(({ instanceId }) => [instanceId, watch.unusableSince[instanceId] ?? now]),
    );
    if (nodesSeen !== watch.nodesSeen) Object.assign(watch, { nodesSeen, movedAt: now });
    if (nodes.some(({ isUnproven, kube }) => isUnproven && kube)) watch.firstJoinAt ??= now;
    watch.mostNodes = Math.max(watch.mostNodes, nodes.length);
    watch.unreachableSince = observed.unreachable && (watch.unreachableSince ?? now);
    Object.assign(record.status, {
      nodes: { ready: readyIn(standing), desired },
      instances: nodes.length,
      upToDate: upToDate.length,
      ...(record.desired.request.action === 'delete' ? { outdated: 0 } : rollCounts(standing, observed)),
    });
  });
}

export const named = (nodes: LiveNode[]): string =>
  nodes
    .slice(0, 5)
    .map(({ instanceId, kube }) => (kube ? `${kube.name} (${instanceId})` : instanceId))
    .join(', ') + (nodes.length > 5 ? ' and others' : '');

/** What the user should know of nodes that a request has left as they are. `sizes` are the targets that it worked to. */
export function nodeWarnings({ units }: Observation, { sizes, disruptions }: Ledger, refs: UnitRef[] = []): Problem[] {
  const broken = nodesOf(units).filter(({ health }) => health === 'broken');
  const interrupted = nodesOf(units).filter(({ instanceId }) => disruptions[instanceId]?.reason === 'interruption');
  const aside = units.flatMap(({ live }) => live.instances.filter(isInStandby).map(({ InstanceId }) => InstanceId));
  const fewer = units.flatMap(({ name, nodes, planned }) => {
    if (!planned) return [];
    const before = sizes[name]?.zones ?? refs.find((ref) => ref.name === name)?.formerZones ?? {};
    const left = (zone: string) => nodes.filter((node) => node.zone === zone).length;
    return Object.entries(zonesAtSize(before, nodes.length)).flatMap(([zone, count]) =>
      left(zone) < count ? `${zone} has ${left(zone)} of its ${before[zone]} nodes` : [],
    );
  });
  const findings = {
    NodeNotReady: broken.length > 0 && `Not Ready, and not waited for: ${named(broken)}.`,
    NodeInterrupted: interrupted.length > 0 && `EC2 is about to take back ${named(interrupted)}.`,
    InstanceInStandby:
      aside.length > 0 && `In Standby, and neither counted nor replaced: ${aside.slice(0, 5).join(', ')}.`,
    ZonesChanged:
      fewer.length > 0 && `After the change, ${fewer.join(', and ')}. The ASG launched the others elsewhere.`,
  };
  return Object.entries(findings).flatMap(([code, message]) => (message ? warning(code, '', message) : []));
}

/** The kubelet cannot set annotations, so they are put on each node after it has joined. */
export async function annotateNodes(
  { cluster, units }: Observation,
  { inventory }: RunRecord,
  { annotations }: Plan,
): Promise<void> {
  const wanted = {
    ...Object.fromEntries(Object.keys(inventory.annotations).map((key) => [key, null])),
    ...annotations,
  };
  const differing = nodesOf(units).flatMap(({ kube }) =>
    // A list may be stale, so what has to go is looked for on each node itself.
    kube && Object.entries(wanted).some(([key, value]) => kube.annotations[key] !== value) ? [kube] : [],
  );
  await pMap(differing, ({ name }) => annotate(cluster, name, wanted), { concurrency: 16 });
}
