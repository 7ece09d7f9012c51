import type { Holding } from './estate.ts';
import { type Grant, give, type Yield } from './grants.ts';
import { grantIntent, preemptIntent, withdrawIntent } from './intents.ts';
import { nodesIn, type PooledGroup, waitingCount } from './pooled-group.ts';
import { ration, rationFor } from './rations.ts';
import { defer, grow, isMember, OVER_BUDGET, order, type Round, withdraw } from './round.ts';
import { type Share, slotsIn } from './shares.ts';

/** One group's grants in one reservation. */
export interface Taker {
  share: Share;
  grants: Grant[];
}

/** All that bears on one reservation. Takers come from the most important. */
export interface Contest {
  holding: Holding;
  takers: Taker[];
  yields: Yield[];
  /** The groups that have it in their resource group. */
  members: PooledGroup[];
}

const groupOf = ({ share }: Taker): PooledGroup => share.claim.group;

/** The slots that a group would take by itself, once it is let into the reservation. */
function appetite(group: PooledGroup, { instanceType, zoneId }: Holding): number {
  const matching = group.nodes.filter(
    (node) => !node.reservationId && node.instanceType === instanceType && node.zoneId === zoneId,
  );
  return matching.length + waitingCount(group);
}

function mayOvershoot(taker: Taker, holding: Holding): boolean {
  const launched = taker.share.placements.filter(({ how, nodes }) => how === 'replaced' || nodes.kind === 'growth');
  const isMoved = taker.grants.every(({ movedTo }) => movedTo);
  const { group, destination } = taker.share.claim;
  const most = (destination ? group.desired : appetite(group, holding)) + slotsIn(launched);
  return !isMoved && most > slotsIn(taker.grants);
}

/** EC2 cannot hold a group to a share. So those that cannot exceed theirs go first, and then one at a time. */
function whoseTurn(ready: Taker[], holding: Holding, budget: number): Taker[] {
  const modest = ready.filter((taker) => !mayOvershoot(taker, holding));
  if (modest.length > 0) return modest;
  // Only a preemptible group gives an excess back, and the largest share leaves the least of it.
  const [lender] = ready
    .filter((taker) => groupOf(taker).preemptible)
    .sort((a, b) => slotsIn(b.grants) - slotsIn(a.grants));
  const atStake = slotsIn(ready.filter((taker) => taker !== lender).flatMap(({ grants }) => grants));
  // Failing that, the most important group has all that it takes.
  return lender && atStake <= budget ? [lender] : ready.slice(0, 1);
}

/** Once only those are left that could take too much, these are first cut to their share. The last in line has no need. */
function toRation(round: Round, { holding, takers }: Contest, ready: Taker[]): Taker[] {
  if (round.allAtOnce || !ready.every((taker) => mayOvershoot(taker, holding))) return [];
  const room = holding.free + holding.vacating;
  const rationed = ready.filter(({ share, grants }) => room > slotsIn(grants) && rationFor(round, share) > 0);
  return rationed.slice(0, takers.length - 1);
}

function whyNotNow(round: Round, taker: Taker): string | undefined {
  const isUnaffordable = round.budget === 0 && taker.grants.every(({ how }) => how === 'replaced');
  return groupOf(taker).hold ?? (isUnaffordable ? OVER_BUDGET : undefined);
}

function deferAll(round: Round, { grants }: Taker, detail: string): void {
  for (const grant of grants) defer(round, grantIntent(grant), detail);
}

/** Has up to `wanted` nodes leave the reservation, and gives how many will. */
function takeBack(round: Round, { holding, yields }: Contest, wanted: number, taker: PooledGroup): number {
  let taken = 0;
  for (const { group, nodeIds } of yields.toSorted((a, b) => a.group.priority - b.group.priority)) {
    const count = group.hold ? 0 : Math.min(nodeIds.length, wanted - taken, round.budget);
    if (count <= 0) continue;
    const made = order(round, group, preemptIntent(group, holding.id, count, taker));
    withdraw(made, holding.id);
    made.recycle.push(...nodeIds.slice(0, count));
    made.assignment.yields = { ...made.assignment.yields, [holding.id]: nodesIn(group, holding.id).length - count };
    grow(made, -Math.min(made.grown, count));
    taken += count;
  }
  return taken;
}

/** Notes what a preemptible group that may take too much is entitled to, so that a later round can take the rest back. */
function lend(round: Round, taker: Taker, { id }: Holding): void {
  const group = groupOf(taker);
  const made = round.orders.get(group.id);
  if (!made || !group.preemptible) return;
  const { entitled, limit = taker.share.claim.kept + slotsIn(taker.share.placements) } = made.loan ?? group.loan ?? {};
  made.loan = { limit, entitled: { ...entitled, [id]: nodesIn(group, id).length + slotsIn(taker.grants) } };
}

function letIn(round: Round, { holding, takers }: Contest, turn: Taker[], slots: number): void {
  let free = slots;
  for (const taker of turn) {
    for (const grant of taker.grants) {
      const count = Math.min(grant.count, free);
      if (count > 0) free -= give(round, grant, count, holding);
      if (count === grant.count) continue;
      const detail = round.budget === 0 ? OVER_BUDGET : 'The nodes that hold the slots cannot leave yet.';
      defer(round, grantIntent(grant, grant.count - count), detail);
    }
    if (takers.length > 1 && mayOvershoot(taker, holding)) lend(round, taker, holding);
  }
}

/** Takes one reservation one step towards the allocation: it frees slots, or lets groups into the free ones. */
export function takeTurn(round: Round, contest: Contest): void {
  const { holding, takers } = contest;
  const ready = takers.filter((taker) => !whyNotNow(round, taker));
  const rationed = toRation(round, contest, ready);
  for (const { share } of rationed) ration(round, share);
  const turn = round.allAtOnce ? ready : whoseTurn(rationed.length > 0 ? [] : ready, holding, round.budget);
  for (const taker of takers.filter((one) => !turn.includes(one))) {
    deferAll(round, taker, whyNotNow(round, taker) ?? 'It is not yet its turn in this reservation.');
  }
  const [first] = turn;
  if (!first) return;

  const grants = turn.flatMap((taker) => taker.grants);
  const inTurn = new Set(turn.map(groupOf));
  const rivals = contest.members.filter((group) => !inTurn.has(group) && appetite(group, holding) > 0);
  // Slots are not taken back for a rival to snatch, nor for a replacement that the budget would then not cover.
  const affordable = grants.some(({ how }) => how === 'replaced') ? Math.floor(round.budget / 2) : round.budget;
  const lacking = slotsIn(grants) - holding.free;
  const wanted = rivals.some(({ hold }) => hold) ? 0 : Math.min(lacking - holding.vacating, affordable);
  const clearing = lacking > 0 ? holding.vacating : 0;
  const freed = clearing + takeBack(round, contest, wanted, groupOf(first));
  if (clearing > 0) round.clearing.add(holding.id);

  if (freed > 0 && !round.allAtOnce) {
    for (const taker of turn) deferAll(round, taker, 'The nodes that hold the slots are leaving.');
  } else {
    letIn(round, contest, turn, holding.free + freed);
  }
  if (round.allAtOnce || holding.free + freed === 0) return;
  for (const group of rivals.filter((rival) => !rival.hold && isMember(round, rival, holding.id))) {
    withdraw(order(round, group, withdrawIntent(group, holding.id, 'fence')), holding.id);
  }
}
