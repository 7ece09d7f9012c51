import type { Host } from '../aws/host.ts';
import { isFrozen } from '../group/freeze.ts';
import { stateOf } from '../group/status.ts';
import { distinctLocations, locationKey } from '../plan/allocation/survey.ts';
import { claimStatus } from '../runs/executions.ts';
import { addressOf } from '../spec/group-id.ts';
import { isPast } from '../spec/status.ts';
import { allGroups } from '../store/groups.ts';
import { getItem, updateItem } from '../store/items.ts';
import { batchesFor } from './batches.ts';
import { claimOf } from './runs.ts';
import { type Ledger, type RunState, storedLedger, storedProgress, storedReport } from './store.ts';

export interface RunInput {
  id: string;
  correlationId: string;
  /** The schedule or an event started it, not a person. */
  automatic: boolean;
}

const ACTOR_KEY = { pk: 'rebalancer', sk: 'actor' };

/** Only one run acts at a time. Its claim lapses when its execution ends, however that happens. */
async function claimActing(host: Host, id: string): Promise<string | undefined> {
  const holder = await getItem<string>(host, ACTOR_KEY);
  if (holder && holder !== id && (await claimStatus(host, claimOf(holder))) === 'RUNNING') return holder;
  return updateItem<string>(host, ACTOR_KEY, (current) => (current === holder ? id : undefined));
}

async function whyWithheld(host: Host, { id, automatic }: RunInput): Promise<string | undefined> {
  if ((await storedReport(id).read(host)).dryRun) return 'This is a dry run: nothing was changed.';
  if (await isFrozen(host)) return 'The installation is frozen: nothing was changed.';
  if (automatic && host.config.rebalance.automatic === 'report') {
    return 'Automatic runs only report (rebalance.automatic): nothing was changed.';
  }
  const actor = await claimActing(host, id);
  return actor === id ? undefined : `Run ${actor} is still acting, so this one only reports.`;
}

/** A group that is made again under an old name must not inherit what was noted of the old one. */
function ledgerFor(groupIds: Set<string>, ledger: Ledger | undefined): Ledger {
  const ofLiving = <T>(entries: Record<string, T> = {}) =>
    Object.fromEntries(Object.entries(entries).filter(([id]) => groupIds.has(id)));
  return {
    actedAt: ofLiving(ledger?.actedAt),
    grown: ofLiving(ledger?.grown),
    loans: ofLiving(ledger?.loans),
    rations: ofLiving(ledger?.rations),
  };
}

export async function beginRun(host: Host, input: RunInput): Promise<RunState> {
  const { id, correlationId } = input;
  const withheld = await whyWithheld(host, input);
  const [records, ledger] = await Promise.all([allGroups(host), storedLedger.find(host)]);
  const living = records.filter((record) => !isPast(stateOf(record))).map((record) => record.id);
  const locations = distinctLocations([host.settings, ...host.config.rebalance.locations, ...living.map(addressOf)]);
  const pooled = records.filter(({ desired }) => desired.spec.capacity.pool);
  const withPools = new Set(pooled.map((record) => locationKey(addressOf(record.id))));
  const remembered = ledgerFor(new Set(living), ledger);
  const memory = { ...remembered, reoffers: {}, idleRounds: {}, acted: [], failed: [], disruptedNodes: 0 };
  await storedProgress(id, 0).write(host, {
    withheld,
    locations,
    stale: locations,
    withoutPools: locations.map(locationKey).filter((key) => !withPools.has(key)),
    memory,
    actions: [],
    submitted: [],
  });
  return { id, correlationId, round: 0, batches: batchesFor(locations), next: 'survey' };
}
