import type { RebalanceConfig } from '../../spec/rebalance.ts';
import { isPoolable } from '../reservations/reservation.ts';
import type { Market } from './claims.ts';
import { endsBefore, type Holding, mergeReservations } from './estate.ts';
import { addGrant, type Grant, itemise } from './grants.ts';
import { pooledGroups } from './pooled-group.ts';
import { endRations } from './rations.ts';
import { reachFinder } from './reach.ts';
import { type Decision, type Round, withdraw } from './round.ts';
import { allocateShares, type Share } from './shares.ts';
import { distinctLocations, type Location, type LocationSurvey, type Memory, type SurveyedGroup } from './survey.ts';
import { type Contest, takeTurn } from './turns.ts';
import { shedGrowth, tidyMembers } from './upkeep.ts';

export interface Situation {
  surveys: LocationSurvey[];
  memory: Memory;
  config: RebalanceConfig;
  now: number;
  allAtOnce: boolean;
}

const byId = (holdings: Holding[]): Map<string, Holding> => new Map(holdings.map((holding) => [holding.id, holding]));

function marketOf({ surveys, memory, config, now }: Situation): Market {
  const poolable = mergeReservations(surveys).filter(isPoolable);
  const isEnding = (holding: Holding): boolean => endsBefore(holding, now + config.leaveBefore * 1000);
  const offered = poolable
    .filter((holding) => !isEnding(holding))
    .map((holding) => (memory.failed.includes(holding.id) ? { ...holding, fixedSize: true } : holding));
  return {
    findReach: reachFinder(offered, config.moveSlots),
    offered: byId(offered),
    ending: byId(poolable.filter(isEnding)),
    mayDisrupt: config.maxDisruptedNodes > 0,
  };
}

const isBelowFloor = ({ claim }: Share): boolean => claim.kept < claim.floor;

const byImportance = (a: Share, b: Share): number =>
  Number(isBelowFloor(b)) - Number(isBelowFloor(a)) || b.claim.priority - a.claim.priority;

/** EC2 chooses which running nodes move in, so none that are like them is named for replacement meanwhile. */
function withoutClashes(grants: Grant[]): Grant[] {
  const absorbed = new Set(grants.filter(({ how }) => how === 'undisturbed').map(({ batch }) => batch));
  return grants.filter(({ how, batch }) => how === 'undisturbed' || !absorbed.has(batch));
}

/** By reservation, in the order of their most important takers, which is the order in which the budget is spent. */
function contestsOf(shares: Share[], market: Market, allAtOnce: boolean): Map<string, Contest> {
  const contests = new Map<string, Contest>();
  const items = shares.toSorted(byImportance).map((share) => ({ share, ...itemise(share) }));
  for (const { share, grants } of items) {
    for (const grant of allAtOnce ? grants : withoutClashes(grants)) {
      const holding = market.offered.get(grant.reservation) as Holding;
      const contest = contests.get(holding.id) ?? { holding, takers: [], yields: [], members: [] };
      contests.set(holding.id, contest);
      const taker = contest.takers.at(-1);
      if (taker?.share === share) addGrant(taker.grants, grant);
      else contest.takers.push({ share, grants: [grant] });
    }
  }
  for (const { share, yields } of items) {
    for (const given of yields) contests.get(given.reservation)?.yields.push(given);
    for (const id of share.claim.group.members) contests.get(id)?.members.push(share.claim.group);
  }
  return contests;
}

function placesInFlux({ surveys, memory }: Situation, { clearing }: Round): Location[] {
  const followed = new Set([...memory.acted, ...Object.keys(memory.idleRounds)]);
  const isMoving = ({ id, pool }: SurveyedGroup) => followed.has(id) && (pool?.busy || pool?.catchingUp);
  return distinctLocations(
    surveys.filter(({ vacating, groups }) => vacating.some((id) => clearing.has(id)) || groups.some(isMoving)),
  );
}

/** An ending reservation is worth no launch, but On-Demand nodes with no better place can use it while it lasts. */
function useUpEnding(round: Round, shares: Share[], { ending }: Market): void {
  const passedOver = shares
    .filter(
      ({ claim, placements }) => placements.every(({ how }) => how === 'stays') && !round.orders.has(claim.group.id),
    )
    .map(({ claim }) => ({ ...claim.group, waiting: [], grow: false, mayRelocate: false }));
  const market = {
    findReach: reachFinder([...ending.values()], false),
    offered: ending,
    ending: new Map(),
    mayDisrupt: false,
  };
  const contests = contestsOf(allocateShares(passedOver, market, 0), market, round.allAtOnce);
  for (const contest of contests.values()) takeTurn(round, contest);
}

/** One round of rebalancing: the best allocation, and the steps towards it that can be taken now. */
export function decide(situation: Situation): Decision {
  const { surveys, memory, config, now, allAtOnce } = situation;
  const market = marketOf(situation);
  const shares = allocateShares(pooledGroups(surveys, memory, config, now), market, config.maxDisruptedNodes);
  const contests = contestsOf(shares, market, allAtOnce);

  const budget = Math.max(0, config.maxDisruptedNodes - memory.disruptedNodes);
  const round: Round = {
    allAtOnce,
    budget,
    orders: new Map(),
    moves: [],
    awaited: new Set(),
    clearing: new Set(),
    deferred: [],
  };
  for (const contest of contests.values()) takeTurn(round, contest);
  const contested = new Set(contests.keys());
  for (const share of shares) {
    const { group } = share.claim;
    if (!round.orders.has(group.id)) shedGrowth(round, share);
    tidyMembers(round, group, market, contested);
  }

  if ([...market.ending.values()].some(({ free }) => free > 0)) useUpEnding(round, shares, market);

  endRations(
    round,
    shares.map(({ claim }) => claim.group),
    contested,
  );

  const orders = [...round.orders.values()];
  for (const made of orders) for (const id of made.reoffer?.reservationIds ?? []) withdraw(made, id);
  const revisit = placesInFlux(situation, round);
  const idle = Object.fromEntries([...market.offered.values()].map(({ id, free }) => [id, free]));
  return { orders, moves: round.moves, awaited: [...round.awaited], revisit, deferred: round.deferred, idle };
}
