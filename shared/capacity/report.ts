import type { Host } from '../aws/host.ts';
import { slotPrices } from '../cost/reservation-cost.ts';
import { publish } from '../group/announce.ts';
import { mergeReservations } from '../plan/allocation/estate.ts';
import { withoutLapsedRations } from '../plan/allocation/rations.ts';
import type { Decision } from '../plan/allocation/round.ts';
import type { Memory } from '../plan/allocation/survey.ts';
import { paidTwice, usageOf } from '../plan/allocation/usage.ts';
import { knownSum } from '../spec/dollars.ts';
import { errorClasses } from '../spec/errors.ts';
import type { RebalanceAction, RebalanceReport } from '../spec/rebalance.ts';
import { accrueIdleHours } from './idle-hours.ts';
import { saveLedger } from './ledger.ts';
import { slotsRecovered } from './recovered.ts';
import { currentSurveys } from './rounds.ts';
import {
  type Progress,
  type RunState,
  storedDecision,
  storedIdleHours,
  storedProgress,
  storedReport,
} from './store.ts';

const ENTRIES_IN_EVENT = 100;

const sumOf = <T>(items: T[], measure: (item: T) => number): number =>
  items.reduce((sum, item) => sum + measure(item), 0);
const rounded = (hours: number): number => Math.round(hours * 100) / 100;

/** What the last round would still have done. */
function leftUndone({ moves, orders, deferred }: Decision, { withheld }: Progress): RebalanceAction[] {
  const intents = [...moves.map(({ intent }) => intent), ...orders.flatMap((order) => order.intents)];
  const ending = withheld
    ? ({ outcome: 'planned' } as const)
    : ({ outcome: 'deferred', detail: 'The run is out of time. The next one carries on.' } as const);
  return [...intents.map((intent) => ({ ...intent, ...ending })), ...deferred];
}

/** A loan that nobody is waiting to get back has become the group's own. */
function settleLoans(memory: Memory, undone: RebalanceAction[]): Memory {
  const wanted = new Set(undone.flatMap(({ reservations }) => reservations));
  const open = Object.entries(memory.loans).filter(([, { entitled }]) =>
    Object.keys(entitled).some((id) => wanted.has(id)),
  );
  return { ...memory, loans: Object.fromEntries(open) };
}

function announceReport(host: Host, report: RebalanceReport): Promise<void> {
  const { id, dryRun, correlationId, totals } = report;
  const endingSoon = report.reservations.filter(({ endsSoon }) => endsSoon).map((reservation) => reservation.id);
  return publish(host, 'Capacity Report', {
    ...{ id, dryRun, correlationId, totals },
    actions: report.actions.slice(0, ENTRIES_IN_EVENT),
    paidTwice: report.paidTwice.slice(0, ENTRIES_IN_EVENT),
    unreachable: report.unreachable.slice(0, ENTRIES_IN_EVENT),
    unpriced: report.unpriced?.slice(0, ENTRIES_IN_EVENT),
    endingSoon: endingSoon.slice(0, ENTRIES_IN_EVENT),
  });
}

export async function finishRun(host: Host, state: RunState): Promise<RebalanceReport> {
  const { id, round } = state;
  const [started, progress, decision] = await Promise.all([
    storedReport(id).read(host),
    storedProgress(id, round).read(host),
    storedDecision(id, round).read(host),
  ]);
  const surveys = await currentSurveys(host, state, progress);
  const holdings = mergeReservations(surveys);
  const left = new Map(holdings.map((holding) => [holding.id, holding.free]));
  const idleHours = await accrueIdleHours(host, id, {
    found: new Map(Object.entries(progress.idleAtStart ?? {})),
    left,
  });
  const slots = await slotPrices(host, holdings);
  const costOf = (counts: [id: string, slots: number][]) => knownSum(counts.map((count) => slots.termOf(...count)));
  const reservations = usageOf(holdings, surveys, Date.now() + host.config.rebalance.endingSoon * 1000).map((use) => ({
    ...use,
    idleSlotHours: rounded(idleHours.byReservation[use.id]?.hours ?? 0),
    idleCostHourly: slots.costOf(use.id, use.idle),
  }));
  const undone = leftUndone(decision, progress);
  const actions = [...progress.actions, ...undone];
  const doubled = paidTwice(holdings, surveys, slots.costOf);
  const recovered = costOf(slotsRecovered(holdings, actions, progress.idleAtStart));
  const counted = actions.filter(({ outcome }) => outcome === (started.dryRun ? 'planned' : 'done'));

  const report: RebalanceReport = {
    ...started,
    done: true,
    state: 'Succeeded',
    note: progress.withheld,
    endedAt: new Date(Date.now()).toISOString(),
    totals: {
      slots: sumOf(reservations, ({ used, idle }) => used + idle),
      used: sumOf(reservations, ({ used }) => used),
      idle: sumOf(reservations, ({ idle }) => idle),
      idleSlotHours: rounded(idleHours.added),
      nodesPaidTwice: sumOf(doubled, ({ nodes }) => nodes),
      endingSoon: reservations.filter(({ endsSoon }) => endsSoon).length,
      disruptedNodes: sumOf(counted, ({ disruptedNodes }) => disruptedNodes),
      idleCostHourly: costOf([...left]),
      idleCost: costOf(holdings.map((holding) => [holding.id, idleHours.byReservation[holding.id]?.added ?? 0])),
      recoveredCostHourly: recovered && Math.max(0, recovered),
      paidTwiceCostHourly: knownSum(doubled.map(({ costHourly }) => costHourly)),
    },
    reservations,
    paidTwice: doubled,
    actions,
    unreachable: surveys.flatMap(({ account, region, error }) => (error ? [{ account, region, message: error }] : [])),
    unpriced: slots.unpriced(),
  };
  if (!progress.withheld) await saveLedger(host, withoutLapsedRations(settleLoans(progress.memory, undone), surveys));
  if (!started.dryRun) await storedIdleHours.write(host, idleHours);
  await announceReport(host, report);
  await storedReport(id).write(host, report);
  return report;
}

export interface CaughtError {
  Error?: string;
  Cause?: string;
}

/** Lambda's errors reach a catcher as JSON, and those of Step Functions as plain text. */
function messageOf({ Error: name, Cause = '' }: CaughtError): string {
  const text = Cause.startsWith('{') ? JSON.parse(Cause).errorMessage : Cause;
  return `${name}: ${errorClasses.some((errorClass) => errorClass === name) ? JSON.parse(text).message : text}`;
}

export async function failRun(host: Host, state: RunState, error: CaughtError): Promise<void> {
  const { id, round = 0 } = state;
  const [started, progress] = await Promise.all([storedReport(id).read(host), storedProgress(id, round).find(host)]);
  await storedReport(id).write(host, {
    ...started,
    done: true,
    state: 'Failed',
    note: messageOf(error),
    endedAt: new Date(Date.now()).toISOString(),
    actions: progress?.actions ?? [],
  });
}
