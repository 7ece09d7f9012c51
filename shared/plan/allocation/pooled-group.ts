import type { RebalanceConfig } from '../../spec/rebalance.ts';
import type { Loan, LocationSurvey, Memory, PoolStanding, Reoffer, SurveyedGroup, SurveyedNode } from './survey.ts';

/** A pooled group, with what the rebalancer remembers of it. */
export interface PooledGroup extends PoolStanding {
  id: string;
  account: string;
  generation: number;
  nodes: SurveyedNode[];
  /** The same for groups that draw on the same reservations. */
  poolKey: string;
  /** Why it must be left alone in this round. It keeps its place in the allocation meanwhile. */
  hold?: string;
  /** Nodes that only fill idle slots: nobody asked for them. */
  grown: number;
  /** Waiting nodes that are off its size for a turn. */
  withheld: number;
  wasRationed: boolean;
  loan?: Loan;
  /** EC2 moved none of its On-Demand nodes into a reservation that was offered anew, so they must be replaced. */
  ignoresOffers: boolean;
}

/** With the 30 seconds between rounds, longer than Auto Scaling waits between attempts to launch. */
const PATIENCE_ROUNDS = 8;

/** An autoscaler that raises the size has a use for every node, and one that lowers it takes the spare ones first. */
function stillGrown(noted: Memory['grown'][string] | undefined, { desired, min }: PoolStanding): number {
  if (!noted || desired > noted.desired) return 0;
  return Math.max(0, Math.min(noted.nodes - (noted.desired - desired), desired - min));
}

export const onDemandAmong = (nodes: SurveyedNode[]): SurveyedNode[] =>
  nodes.filter(({ reservationId }) => !reservationId);

function wasIgnored(reoffer: Reoffer | undefined, { members }: PoolStanding, nodes: SurveyedNode[]): boolean {
  if (!reoffer?.reservationIds.some((id) => members.includes(id))) return false;
  return onDemandAmong(nodes).length >= reoffer.onDemandNodes;
}

function holdOn({ id }: SurveyedGroup, memory: Memory, config: RebalanceConfig, now: number): string | undefined {
  if (memory.failed.includes(id)) return 'An earlier action of this run on it was turned down.';
  const restsUntil = (memory.actedAt[id] ?? -Infinity) + config.cooldown * 1000;
  return now < restsUntil ? `It is in its cooldown until ${new Date(restsUntil).toISOString()}.` : undefined;
}

export function pooledGroups(
  surveys: LocationSurvey[],
  memory: Memory,
  config: RebalanceConfig,
  now: number,
): PooledGroup[] {
  return surveys.flatMap(({ account, groups }) =>
    groups.flatMap((group): PooledGroup[] => {
      const { id, generation, nodes, pool } = group;
      if (!pool) return [];
      const { platform, tenancy, placementGroup } = pool.profile;
      // Launches that fail for some other reason must not keep slots from everybody else.
      const isStalled = (memory.idleRounds[id] ?? 0) >= PATIENCE_ROUNDS;
      const ration = memory.rations?.[id];
      const withheld =
        ration?.desired === pool.desired ? Math.max(0, Math.min(ration.nodes, pool.max - pool.desired)) : 0;
      return [
        {
          ...pool,
          id,
          account,
          generation,
          nodes,
          waiting: isStalled ? [] : pool.waiting,
          grow: pool.grow && !isStalled && withheld === 0,
          poolKey: JSON.stringify([account, pool.tags, platform, tenancy, placementGroup]),
          hold: pool.busy ?? holdOn(group, memory, config, now),
          grown: stillGrown(memory.grown[id], pool),
          withheld,
          wasRationed: ration !== undefined,
          loan: memory.loans[id],
          ignoresOffers: wasIgnored(memory.reoffers[id], pool, nodes),
        },
      ];
    }),
  );
}

export const nodesIn = (group: PooledGroup, reservationId: string): SurveyedNode[] =>
  group.nodes.filter((node) => node.reservationId === reservationId);

export const waitingCount = ({ waiting }: PooledGroup): number => waiting.reduce((sum, { count }) => sum + count, 0);
