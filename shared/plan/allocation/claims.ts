import type { Holding } from './estate.ts';
import { onDemandAmong, type PooledGroup } from './pooled-group.ts';
import type { FindReach } from './reach.ts';
import type { SurveyedNode } from './survey.ts';
import type { Claim, NodeSet, Reach } from './types.ts';

/** Nodes of one group that stand alike. */
export interface Batch extends NodeSet {
  kind: 'held' | 'ending' | 'on-demand' | 'waiting' | 'growth';
  nodes: SurveyedNode[];
}

export interface GroupClaim extends Claim {
  group: PooledGroup;
  nodes: Batch[];
  growth?: Batch;
  /** The zone that the group is to move to. */
  destination?: string;
}

export interface Market {
  findReach: FindReach;
  /** The reservations whose slots are shared out. */
  offered: Map<string, Holding>;
  ending: Map<string, Holding>;
  mayDisrupt: boolean;
}

/**
 * Where a node that is launched on purpose will land. Auto Scaling picks the zone and the type, and a launch that may
 * spill to On-Demand never fails over to the one that is reserved. So it is sure only in one zone, with the first type.
 */
function landing(group: PooledGroup, zoneIds: string[], isChoosingZone: boolean, market: Market): Reach | undefined {
  const { instanceTypes } = group.profile;
  if (group.reservedOnly) return market.findReach(group, instanceTypes, zoneIds);
  const isSure = isChoosingZone || zoneIds.length === 1;
  return isSure ? market.findReach(group, instanceTypes.slice(0, 1), zoneIds) : undefined;
}

function alike(nodes: SurveyedNode[]): SurveyedNode[][] {
  const sets = new Map<string, SurveyedNode[]>();
  for (const node of nodes) {
    const key = node.reservationId ?? `${node.instanceType} ${node.zoneId}`;
    const set = sets.get(key) ?? [];
    sets.set(key, set);
    set.push(node);
  }
  return [...sets.values()];
}

/** Only a preemptible group gives slots up. Any other keeps even those that EC2 let it take beyond its share. */
const mayYield = (group: PooledGroup, reservationId: string, market: Market): boolean =>
  group.preemptible && market.mayDisrupt && market.offered.has(reservationId);

function rollBreaksFloor({ nodes, floor, maxUnavailable }: PooledGroup): boolean {
  if (floor === 0 || maxUnavailable === 0) return false;
  return nodes.length - onDemandAmong(nodes).length - maxUnavailable < floor;
}

/** `destinations` lets the group launch there instead of in its own zones. */
export function claimOf(group: PooledGroup, market: Market, destinations?: string[]): GroupClaim {
  const { findReach } = market;
  const landingIn = (own: string[]) => landing(group, destinations ?? own, destinations !== undefined, market);
  // A move to another zone launches the new nodes first, whatever the group allows in a roll.
  const mayRollReserved = destinations !== undefined || !rollBreaksFloor(group);
  const batches: Batch[] = [];
  let kept = 0;

  for (const nodes of alike(group.nodes)) {
    const { reservationId, instanceType, zoneId } = nodes[0] as SurveyedNode;
    const mayReplace = market.mayDisrupt && (!reservationId || mayRollReserved);
    const replaced = () => (mayReplace ? landingIn(group.perZone ? [zoneId] : group.zoneIds) : undefined);
    const mayStay = group.profile.instanceTypes.includes(instanceType) && (destinations?.includes(zoneId) ?? true);
    const inPlace = () => (mayStay ? findReach(group, [instanceType], [zoneId]) : undefined);
    const count = nodes.length;
    if (!reservationId) {
      const undisturbed = group.ignoresOffers ? undefined : inPlace();
      batches.push({ kind: 'on-demand', nodes, count, undisturbed, replaced: replaced() });
    } else if (market.ending.has(reservationId)) {
      // A node that cannot be replaced can still be given a reservation that EC2 moves it into at the end.
      const choices = replaced() ? { replaced: replaced() } : { undisturbed: inPlace() };
      batches.push({ kind: 'ending', nodes, count, ...choices });
    } else if (mayYield(group, reservationId, market)) {
      batches.push({ kind: 'held', nodes, count, heldIn: reservationId, replaced: replaced() });
    } else kept += count;
  }
  for (const { zoneIds, count } of group.waiting) {
    const undisturbed = findReach(group, group.profile.instanceTypes, destinations ?? zoneIds);
    batches.push({ kind: 'waiting', nodes: [], count, undisturbed });
  }

  const room = group.grow ? group.max - group.desired : 0;
  const undisturbed = room > 0 ? landingIn(group.zoneIds) : undefined;
  const growth: Batch | undefined = undisturbed && { kind: 'growth', nodes: [], count: room, undisturbed };
  const { priority, floor, loan } = group;
  return { group, priority, floor, kept, limit: loan?.limit, nodes: batches, growth };
}
