import type { RebalanceAction } from '../../spec/rebalance.ts';
import type { Assignment } from '../types.ts';
import type { PooledGroup } from './pooled-group.ts';
import type { Loan, Location, Reoffer } from './survey.ts';

export type Intent = Omit<RebalanceAction, 'outcome' | 'detail'>;

/** All that one round asks of one group: a single request to the intake. */
export interface Order {
  group: string;
  generation: number;
  assignment: Assignment;
  /** The desired size, and how much of it only fills idle slots. */
  desired: number;
  grown: number;
  /** Waiting nodes that are off that size for a turn. */
  withheld: number;
  resizes: boolean;
  /** It moves to another zone, so the whole group is replaced. */
  relocates: boolean;
  recycle: string[];
  reoffer?: Reoffer;
  loan?: Loan;
  intents: Intent[];
}

export interface SlotMove {
  owner: string;
  region: string;
  from: string;
  to: string;
  intent: Intent;
}

export interface Decision {
  orders: Order[];
  moves: SlotMove[];
  /** Groups that have their slots already, and have yet to launch into them. */
  awaited: string[];
  /** Places to look at again, because what was set in motion there has not come to rest. */
  revisit: Location[];
  /** What the allocation calls for and this round does not do. */
  deferred: RebalanceAction[];
  /** By reservation, the idle slots that the decision starts from. */
  idle: Record<string, number>;
}

/** A decision in the making. */
export interface Round {
  /** For a dry run: it shows every step at once, where a real run lets groups take turns. */
  allAtOnce: boolean;
  /** Nodes that may still be disrupted in this run. */
  budget: number;
  orders: Map<string, Order>;
  moves: SlotMove[];
  awaited: Set<string>;
  /** Reservations in which a turn waits for instances to shut down. */
  clearing: Set<string>;
  deferred: RebalanceAction[];
}

export const OVER_BUDGET = 'The run has reached its cap on disrupted nodes.';

/** Adds the intent to the group's order and takes its disruptions from the budget. */
export function order(round: Round, group: PooledGroup, intent: Intent): Order {
  const made = round.orders.get(group.id) ?? {
    group: group.id,
    generation: group.generation,
    assignment: { reservationIds: [...group.members], zoneId: group.assignedZoneId },
    desired: group.desired,
    grown: group.grown,
    withheld: group.withheld,
    resizes: false,
    relocates: false,
    recycle: [],
    intents: [],
  };
  round.orders.set(group.id, made);
  round.budget -= intent.disruptedNodes;
  made.intents.push(intent);
  return made;
}

export function defer(round: Round, intent: Intent, detail: string): void {
  round.deferred.push({ ...intent, outcome: 'deferred', detail });
}

export function admit({ assignment }: Order, reservationId: string): void {
  if (!assignment.reservationIds.includes(reservationId)) assignment.reservationIds.push(reservationId);
}

/** Nodes in the reservation stay there, but no new one goes in. */
export function withdraw({ assignment }: Order, reservationId: string | undefined): void {
  assignment.reservationIds = assignment.reservationIds.filter((id) => id !== reservationId);
}

/** Adds nodes that only fill idle slots or, by a negative count, removes some. */
export function grow(made: Order, count: number): void {
  made.desired += count;
  made.grown += count;
  made.resizes ||= count !== 0;
}

export const isMember = (round: Round, group: PooledGroup, reservationId: string): boolean =>
  (round.orders.get(group.id)?.assignment.reservationIds ?? group.members).includes(reservationId);
