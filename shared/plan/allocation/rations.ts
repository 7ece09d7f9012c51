import { endRationIntent, rationIntent } from './intents.ts';
import { type PooledGroup, waitingCount } from './pooled-group.ts';
import { order, type Round, withdraw } from './round.ts';
import { type Share, slotsIn } from './shares.ts';
import type { LocationSurvey, Memory } from './survey.ts';

/**
 * How many of its waiting nodes a group can be kept from launching for a turn, so that it takes only its share. A cut in
 * a per-zone group could fall on the wrong zone, and a group whose autoscaler has undone one is not cut again.
 */
export function rationFor(round: Round, { claim: { group }, placements }: Share): number {
  if (group.preemptible || group.perZone || group.grown > 0 || group.wasRationed || round.orders.has(group.id))
    return 0;
  const unplaced = waitingCount(group) - slotsIn(placements.filter(({ nodes }) => nodes.kind === 'waiting'));
  return Math.max(0, Math.min(unplaced, group.desired - group.min));
}

function withhold(made: ReturnType<typeof order>, count: number): void {
  made.desired -= count;
  made.withheld += count;
  made.resizes = true;
}

/** The desired size falls by nodes that have not launched, so nothing is drained. */
export function ration(round: Round, share: Share): void {
  const count = rationFor(round, share);
  withhold(order(round, share.claim.group, rationIntent(share.claim.group, count)), count);
}

/**
 * Gives each rationed group its size back, once it has launched its share or the run has nothing else to do. It leaves
 * the reservations in which others have yet to take theirs. A cooldown does not hold this up.
 */
export function endRations(round: Round, groups: PooledGroup[], contested: Set<string>): void {
  const isQuiet = round.orders.size + round.moves.length + round.awaited.size + round.clearing.size === 0;
  for (const group of groups.filter(({ id, withheld, busy }) => withheld > 0 && !busy && !round.orders.has(id))) {
    if (waitingCount(group) > 0 && !isQuiet) continue;
    const made = order(round, group, endRationIntent(group));
    withhold(made, -group.withheld);
    for (const id of group.members.filter((member) => contested.has(member))) withdraw(made, id);
  }
}

/** A size that somebody else has set since is theirs, and nothing is added to it later. */
export function withoutLapsedRations(memory: Memory, surveys: LocationSurvey[]): Memory {
  const standings = new Map(surveys.flatMap(({ groups }) => groups).map(({ id, pool }) => [id, pool]));
  const open = Object.entries(memory.rations ?? {}).filter(([id, { desired }]) => {
    const pool = standings.get(id);
    return !pool || pool.busy || pool.desired === desired;
  });
  return { ...memory, rations: Object.fromEntries(open) };
}
