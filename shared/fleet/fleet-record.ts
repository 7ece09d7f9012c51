import type { Host } from '../aws/host.ts';
import type { Submission } from '../group/intake.ts';
import type { PublishedImage } from '../patching/eligibility.ts';
import type { FleetStatus, MemberOutcome, Rollout } from '../spec/api-fleet.ts';
import { cutShort } from '../spec/api-input.ts';
import type { Caller } from '../spec/caller.ts';
import type { Problem } from '../spec/problem.ts';
import { getItem, type ItemKey, putItem, queryIndex, queryItems, updateItem } from '../store/items.ts';
import type { Standing } from './waves.ts';

const KEPT_DAYS = 90;

/** What was asked for. It does not change afterwards. */
export interface FleetOrder {
  id: string;
  action: FleetStatus['action'];
  caller: Caller;
  correlationId: string;
  rollout: Required<Rollout>;
  consent?: boolean;
  force?: boolean;
  kubernetesVersion?: string;
  /** What an automatic upgrade takes out. */
  image?: PublishedImage;
  /** The vended account. */
  account?: string;
  /** The sender of the vending event, if it has a cap on cost. */
  vendedBy?: Submission['vendedBy'];
  /** Of the body that made it, to tell a retry from a reused Idempotency-Key. */
  fingerprint?: string;
}

export interface FleetRecord extends FleetOrder {
  state: FleetStatus['state'];
  orderedAt: number;
  /** Set once somebody has halted it. */
  reason?: string;
  isHaltedByHand?: boolean;
  /** Only the execution with this number may act. */
  run: number;
  /** The digests of the rosters, in order. */
  parts: string[];
  /** A letter for each group, so that 5,000 fit one small item. */
  outcomes: string;
  /** Submissions that met a passing error, by the group's position. */
  retries: Record<number, number>;
  /** The generation that each running group's request got, by position. */
  generations?: Record<number, number>;
  /** The groups that ended well with no new Ready node, by position. */
  unproven?: Record<number, Standing['unproven']>;
  updatedAt: number;
}

export type FleetKey = Pick<FleetOrder, 'id' | 'action'>;

const LETTERS: Record<MemberOutcome, string> = {
  waiting: 'w',
  running: 'r',
  succeeded: 's',
  unchanged: 'u',
  failed: 'f',
  skipped: 'k',
};
const OUTCOMES = Object.fromEntries(Object.entries(LETTERS).map(([outcome, letter]) => [letter, outcome]));

export const outcomesOf = ({ outcomes }: FleetRecord): MemberOutcome[] =>
  [...outcomes].map((letter) => OUTCOMES[letter] as MemberOutcome);

export const lettersOf = (outcomes: MemberOutcome[]): string => outcomes.map((outcome) => LETTERS[outcome]).join('');

export function countsOf(fleet: FleetRecord): Record<MemberOutcome, number> {
  const counts = { waiting: 0, running: 0, succeeded: 0, unchanged: 0, failed: 0, skipped: 0 };
  for (const outcome of outcomesOf(fleet)) counts[outcome]++;
  return counts;
}

export const fleetKey = (id: string, sk = 'fleet'): ItemKey => ({ pk: `fleet#${id}`, sk });

/** A vending fleet is the proof that its account was vended, so it stays for good. */
export const expiryOf = ({ action }: FleetKey): { expiresInDays?: number } =>
  action === 'vend' ? {} : { expiresInDays: KEPT_DAYS };

export const getFleet = (host: Host, id: string): Promise<FleetRecord | undefined> => getItem(host, fleetKey(id));

/** The sweeper sees to it that each running fleet has an execution. */
const indexKeys = ({ id, state }: FleetRecord): Record<string, string> =>
  state === 'Running' ? { dueKey: 'fleet', listSort: id } : {};

export const runningFleets = (host: Host): Promise<FleetRecord[]> => queryIndex(host, 'byDue', 'fleet');

/** Stores `fleet` unless its id is taken, and gives whichever is stored. */
export async function insertFleet(host: Host, fleet: FleetRecord): Promise<FleetRecord> {
  const keepFirst = (current?: FleetRecord) => (current ? undefined : fleet);
  return (await updateItem(host, fleetKey(fleet.id), keepFirst, { ...expiryOf(fleet), indexKeys })) ?? fleet;
}

export async function changeFleet(
  host: Host,
  fleet: FleetRecord,
  change: (current: FleetRecord) => Partial<FleetRecord> | undefined,
): Promise<FleetRecord> {
  const apply = (current = fleet) => {
    const changed = change(current);
    return changed && { ...current, ...changed, updatedAt: Date.now() };
  };
  return (await updateItem<FleetRecord>(host, fleetKey(fleet.id), apply, { ...expiryOf(fleet), indexKeys })) ?? fleet;
}

export interface MemberFailure {
  position: number;
  problems: Problem[];
}

/** Cut short, so that the status of 5,000 failed groups still fits one response. */
export function putFailure(host: Host, fleet: FleetKey, { position, problems }: MemberFailure): Promise<void> {
  const brief = cutShort(problems, 1, 600);
  return putItem(host, fleetKey(fleet.id, `failure#${position}`), { position, problems: brief }, expiryOf(fleet));
}

export const readFailures = (host: Host, id: string): Promise<MemberFailure[]> =>
  queryItems(host, fleetKey(id).pk, 'failure#');
