import pMap from 'p-map';
import { mayReadAllIn } from '../access/authorize.ts';
import { selectGroups } from '../access/select-groups.ts';
import { connect } from '../aws/clients.ts';
import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { listReservations } from '../aws/reservations/describe.ts';
import { ownInstances } from '../aws/reservations/instances.ts';
import { surveyGroups } from '../capacity/survey.ts';
import { statusOf } from '../group/status.ts';
import { type Holding, mergeReservations } from '../plan/allocation/estate.ts';
import { distinctLocations, type Location, type LocationSurvey, locationKey } from '../plan/allocation/survey.ts';
import { paidTwice } from '../plan/allocation/usage.ts';
import type { CostQuery, CostReport } from '../spec/api-cost.ts';
import type { Caller } from '../spec/caller.ts';
import type { GroupCost } from '../spec/cost.ts';
import { addressOf } from '../spec/group-id.ts';
import { matches } from '../spec/operator-config/pattern.ts';
import { byGroupTag } from '../spec/ownership.ts';
import { sum } from '../spec/sum.ts';
import { loadPlan } from '../store/group-items.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { runningCost } from './group-cost.ts';
import { slotPrices } from './reservation-cost.ts';
import { type Entry, rowsOf, sumsOf } from './rows.ts';

/** API Gateway gives up after 29 s, and the places that have been begun by then need time to end. */
const BEGIN_WITHIN_MS = 15_000;
const OUT_OF_TIME = 'There was no time left to read it. Ask for one region at a time.';

type CostSurvey = LocationSurvey & { costs: [id: string, GroupCost][] };

/** A place that was not asked for has no group priced. Its groups matter only where they could take an idle slot. */
async function survey(
  host: Host,
  location: Location,
  records: GroupRecord[],
  isAsked: boolean,
  deadline: number,
): Promise<CostSurvey> {
  const empty = { ...location, at: Date.now(), round: 0, reservations: [], groups: [], vacating: [], costs: [] };
  if (Date.now() > deadline) return { ...empty, error: OUT_OF_TIME };
  try {
    const aws = connect(host, location, 'read');
    const reservations = await listReservations(aws, ['active']);
    const hasIdle = reservations.some(({ free }) => free > 0);
    const everyInstance = records.length > 0 && (isAsked || hasIdle) ? await ownInstances(aws) : [];
    const instances = byGroupTag(everyInstance);
    const costOf = async (record: GroupRecord): Promise<[string, GroupCost]> => {
      const plan = await loadPlan(host, record, record.inventory.planId);
      return [record.id, await runningCost(aws, { record, plan, instances: instances.get(record.id) ?? [] }, 'full')];
    };
    const [costs, standing] = await Promise.all([
      pMap(isAsked ? records : [], costOf, { concurrency: 16 }),
      hasIdle ? surveyGroups(aws, records, everyInstance) : {},
    ]);
    return { ...empty, ...standing, reservations, costs };
  } catch (error) {
    const failure = classify(error);
    if (!failure) throw error;
    return { ...empty, error: failure.message };
  }
}

const payerOf = ({ idlePayer, owner, region }: Holding): Location => ({ account: idlePayer ?? owner, region });

function groupEntry(
  { id, desired }: GroupRecord,
  cost: GroupCost | undefined,
  paidTwiceCostHourly?: number | null,
): Entry {
  const group = { place: addressOf(id), tags: desired.spec.tags, groups: 1 };
  if (!cost)
    return { ...group, nodes: null, prepaidNodes: null, hourly: null, reservedHourly: null, paidTwiceCostHourly: null };
  const { hourly, reservedHourly, nodes } = cost;
  const counts = { nodes: sum(Object.values(nodes)), prepaidNodes: nodes.prepaid };
  return { ...group, ...counts, hourly, reservedHourly, paidTwiceCostHourly };
}

/**
 * What the caller's groups cost as they run. A slot in use counts for the group whose node is in it, and an idle one for
 * the account that pays for it, so a shared reservation counts once.
 */
export async function costReport(host: Host, caller: Caller, { by, ...selector }: CostQuery): Promise<CostReport> {
  const deadline = Date.now() + BEGIN_WITHIN_MS;
  const { account = '*', region = '*', ...ofGroups } = selector;
  // Idle slots belong to no group, so they are left out when groups are picked by anything but their place.
  const wantsIdle = Object.keys(ofGroups).length === 0;
  const maySeeIdle = (place: Location): boolean =>
    wantsIdle && matches(region, place.region) && mayReadAllIn(host, caller, place);
  const isAsked = (place: Location): boolean => matches(account, place.account);
  const showsIdle = (place: Location): boolean => isAsked(place) && maySeeIdle(place);

  // An account may pay for slots that only another can see, so a report on one reads the places of the whole.
  const known: GroupRecord[] = [];
  for await (const record of selectGroups(host, caller, wantsIdle ? { region } : selector)) known.push(record);
  const records = known.filter(({ id }) => isAsked(addressOf(id)));
  const locations = distinctLocations([
    ...known.map(({ id }) => addressOf(id)),
    ...[host.settings, ...host.config.rebalance.locations].filter(maySeeIdle),
  ]).toSorted((a, b) => Number(isAsked(b)) - Number(isAsked(a)));
  const recordsIn = (location: Location) => known.filter(({ id }) => id.startsWith(`${locationKey(location)}/`));
  const surveys = await pMap(locations, (one) => survey(host, one, recordsIn(one), isAsked(one), deadline), {
    concurrency: 32,
  });
  const costs = new Map(surveys.flatMap((one) => one.costs));
  const holdings = mergeReservations(surveys).filter(({ free }) => free > 0);
  const slots = await slotPrices(host, holdings);
  const doubled = paidTwice(holdings, surveys, slots.costOf).filter(({ group }) => costs.has(group));
  const doubledCosts = new Map(doubled.map(({ group, costHourly }) => [group, costHourly]));
  const idle = holdings.filter((holding) => showsIdle(payerOf(holding)));
  const unreachable = surveys.flatMap(({ account, region, error }) =>
    error ? { account, region, message: error } : [],
  );

  const entries = [
    ...records.map((record) => groupEntry(record, costs.get(record.id), doubledCosts.get(record.id))),
    ...idle.map((holding) => {
      const { id, tags, free } = holding;
      return { place: payerOf(holding), tags, idleSlots: free, idleCostHourly: slots.termOf(id, free) };
    }),
    ...unreachable
      .map((place) => (isAsked(place) ? place : { ...place, account }))
      .filter(maySeeIdle)
      .map((place) => ({ place, tags: {}, idleSlots: null, idleCostHourly: null })),
  ];
  const totals = sumsOf(entries);
  return {
    by,
    totals: { ...totals, complete: totals.complete && unreachable.length === 0 },
    rows: rowsOf(entries, by),
    groups: records
      .map(statusOf)
      .map(({ id, name, state, nodes }) => ({ id, name, state, nodes, cost: costs.get(id) })),
    reservations: idle.map((holding) => {
      const { id, zone, instanceType, kind, total, free } = holding;
      return {
        id,
        ...payerOf(holding),
        zone,
        instanceType,
        kind,
        total,
        idle: free,
        idleCostHourly: slots.costOf(id, free),
      };
    }),
    paidTwice: doubled,
    unreachable,
    unpriced: [...new Set([...[...costs.values()].flatMap(({ unpriced = [] }) => unpriced), ...slots.unpriced()])],
  };
}
