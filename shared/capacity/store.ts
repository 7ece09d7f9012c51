import { gunzipSync, gzipSync } from 'node:zlib';
import type { Host } from '../aws/host.ts';
import type { Decision } from '../plan/allocation/round.ts';
import type { Location, LocationSurvey, Memory } from '../plan/allocation/survey.ts';
import { Failure } from '../spec/errors.ts';
import type { RebalanceAction, RebalanceReport } from '../spec/rebalance.ts';
import { getItem, type ItemKey, putItem, queryItems } from '../store/items.ts';

/** What passes between the states of a run. */
export interface RunState {
  id: string;
  correlationId: string;
  round: number;
  /** The shares of the round's locations that are surveyed side by side. */
  batches: number[];
  next: 'survey' | 'act' | 'wait' | 'report';
  waitingSince?: number;
}

/** All that a run knows as a round begins. It is never changed, so a task that is repeated starts from the same. */
export interface Progress {
  /** Why the run only reports, if it does. */
  withheld?: string;
  /** Every location that the run covers, and those that this round looks at again. */
  locations: Location[];
  stale: Location[];
  /** The keys of those that had no pooled group. Without a reservation either, their groups need not be read. */
  withoutPools?: string[];
  memory: Memory;
  actions: RebalanceAction[];
  /** The groups that the round before this one acted on. */
  submitted: string[];
  /** By reservation, the idle slots that the run found before it acted. */
  idleAtStart?: Record<string, number>;
}

/** What the rebalancer remembers from run to run. */
export type Ledger = Pick<Memory, 'actedAt' | 'grown' | 'loans' | 'rations'>;

export interface IdleHours {
  /** The run that wrote this, and the slot-hours that it added. */
  run: string;
  added: number;
  byReservation: Record<string, { at: number; idle: number; hours: number; added?: number }>;
}

const REPORT_DAYS = 30;
const WORKING_DAYS = 2;

/** An item holds 400 KB, and a survey or a report of thousands of reservations is several times that as JSON. */
const pack = (value: unknown): string => gzipSync(JSON.stringify(value)).toString('base64');
const unpack = <T>(packed: string): T => JSON.parse(gunzipSync(Buffer.from(packed, 'base64')).toString());

export interface Slot<T> {
  find(host: Host): Promise<T | undefined>;
  read(host: Host): Promise<T>;
  write(host: Host, value: T): Promise<void>;
}

function slot<T>(key: ItemKey, expiresInDays?: number): Slot<T> {
  const find = async (host: Host): Promise<T | undefined> => {
    const packed = await getItem<string>(host, key);
    return packed === undefined ? undefined : unpack<T>(packed);
  };
  return {
    find,
    async read(host) {
      const value = await find(host);
      if (value === undefined) throw new Failure('Invalid', 'RunNotFound', `${key.pk} has no ${key.sk}.`);
      return value;
    },
    write: (host, value) => putItem(host, key, pack(value), { expiresInDays }),
  };
}

const partitionOf = (id: string): string => `rebalance#${id}`;

export const storedReport = (id: string): Slot<RebalanceReport> =>
  slot({ pk: partitionOf(id), sk: 'report' }, REPORT_DAYS);

export const storedProgress = (id: string, round: number): Slot<Progress> =>
  slot({ pk: partitionOf(id), sk: `progress#${round}` }, WORKING_DAYS);

export const storedDecision = (id: string, round: number): Slot<Decision> =>
  slot({ pk: partitionOf(id), sk: `decision#${round}` }, WORKING_DAYS);

export const storedSurvey = (id: string, { account, region }: Location): Slot<LocationSurvey> =>
  slot({ pk: partitionOf(id), sk: `survey#${account}/${region}` }, WORKING_DAYS);

export const allSurveys = async (host: Host, id: string): Promise<LocationSurvey[]> =>
  (await queryItems<string>(host, partitionOf(id), 'survey#')).map(unpack<LocationSurvey>);

export const storedLedger: Slot<Ledger> = slot({ pk: 'rebalancer', sk: 'ledger' });
export const storedIdleHours: Slot<IdleHours> = slot({ pk: 'rebalancer', sk: 'idle-hours' });
