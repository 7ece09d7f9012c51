import TinyQueue from 'tinyqueue';
import type { Network, Vertex } from './network.ts';
import { createSlotGraph } from './slot-graph.ts';
import type { Claim, NodeSet, Placement, Supply } from './types.ts';

interface Claimant {
  claim: Claim;
  order: number;
  slots: number;
  needs: Vertex;
  growth?: Vertex;
  placements: Placement[];
}

/** A claimant's wish, within one rank, to send units from `start` until it has `upTo` slots. */
interface Bid {
  claimant: Claimant;
  start: Vertex;
  upTo: number;
  distance: number;
}

const countOf = (sets: NodeSet[]): number => sets.reduce((sum, { count }) => sum + count, 0);
const heldBy = ({ kept, nodes }: Claim): number => kept + countOf(nodes.filter(({ heldIn }) => heldIn));
const neededBy = ({ kept, nodes }: Claim): number => kept + countOf(nodes);
const sharedOut = (claim: Claim): number => Math.min(neededBy(claim), claim.limit ?? Infinity);

/** From the most important. Within a stage, a higher priority is served before a lower one. */
const STAGES: { upTo(claim: Claim): number; grows?: boolean }[] = [
  // What a group already holds of its floor is never taken back, even for another group's floor.
  { upTo: (claim) => Math.min(claim.floor, heldBy(claim), sharedOut(claim)) },
  { upTo: (claim) => Math.min(claim.floor, sharedOut(claim)) },
  { upTo: sharedOut },
  { upTo: neededBy },
  { upTo: () => Infinity, grows: true },
];

/** The cheapest slot first, then the group that has the fewest. */
const inTurn = (a: Bid, b: Bid): number =>
  a.distance - b.distance || a.claimant.slots - b.claimant.slots || a.claimant.order - b.claimant.order;

function serve(network: Network, bids: Bid[]): void {
  const queue = new TinyQueue([...bids], inTurn);
  for (let bid = queue.pop(); bid; bid = queue.pop()) {
    const { claimant, start } = bid;
    const isCurrent = bid.distance === start.distance;
    if (isCurrent && network.route(start)) claimant.slots += 1;
    bid.distance = start.distance;
    if (claimant.slots < bid.upTo && bid.distance < Infinity) queue.push(bid);
  }
}

function byPriority(claimants: Claimant[]): Claimant[][] {
  const ranks = new Map<number, Claimant[]>();
  for (const claimant of claimants) {
    const rank = ranks.get(claimant.claim.priority) ?? [];
    ranks.set(claimant.claim.priority, rank);
    rank.push(claimant);
  }
  return [...ranks].sort(([a], [b]) => b - a).map(([, rank]) => rank);
}

/**
 * Shares slots out, giving each claim's placements. The result is the best by, in turn: floors, priority, slots used,
 * fewest disrupted nodes, fewest moved slots, and evenness. It is a cheapest flow, built up one rank at a time: a later
 * rank may reroute an earlier one's units, but never lessens their number.
 */
export function allocate(supplies: Supply[], claims: Claim[]): Placement[][] {
  const graph = createSlotGraph(supplies);
  const claimants = claims.map((claim, order): Claimant => {
    const placements: Placement[] = [];
    const needs = graph.addGroup(claim.nodes, placements);
    const growth = claim.growth && graph.addGroup([claim.growth], placements);
    return { claim, order, slots: claim.kept, needs, growth, placements };
  });

  const ranks = byPriority(claimants);
  for (const stage of STAGES) {
    for (const rank of ranks) {
      const bids = rank.flatMap((claimant) => {
        const start = stage.grows ? claimant.growth : claimant.needs;
        const upTo = stage.upTo(claimant.claim);
        const canBid = start && start.distance < Infinity && claimant.slots < upTo;
        return canBid ? [{ claimant, start, upTo, distance: start.distance }] : [];
      });
      if (bids.length > 0) serve(graph.network, bids);
    }
  }
  graph.collectPlacements();
  return claimants.map(({ placements }) => placements);
}
