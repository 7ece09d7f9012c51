import { createHash } from 'node:crypto';
import { EC2Client, MoveCapacityReservationInstancesCommand } from '@aws-sdk/client-ec2';
import pMap from 'p-map';
import { connect } from '../aws/clients.ts';
import { classify } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { describeReservation } from '../aws/reservations/describe.ts';
import { isFrozen } from '../group/freeze.ts';
import { assignGroup } from '../group/intake.ts';
import type { Decision, Intent, Order, SlotMove } from '../plan/allocation/round.ts';
import { distinctLocations, type Location } from '../plan/allocation/survey.ts';
import { Failure, Refusal } from '../spec/errors.ts';
import { addressOf } from '../spec/group-id.ts';
import type { RebalanceAction } from '../spec/rebalance.ts';
import { getItem, putItem } from '../store/items.ts';
import { noteOrder, saveLedger } from './ledger.ts';
import { nextRound } from './rounds.ts';
import { type Progress, type RunState, storedDecision, storedProgress } from './store.ts';

/** What one invocation can submit in its time. The next round takes up the rest. */
const ORDERS_PER_ROUND = 500;

type Result = Pick<RebalanceAction, 'outcome' | 'detail'>;

const DONE: Result = { outcome: 'done' };

/** Whatever one owner's account answers, the other steps go on. */
function failedMove(error: unknown): Result {
  const failure = classify(error);
  if (!failure) throw error;
  return { outcome: 'failed', detail: failure.message };
}

/** Any other error is the table's or Step Functions', and the task is retried. */
function refusedOrder(error: unknown): Result {
  if (!(error instanceof Refusal)) throw classify(error) ?? error;
  if (error.reason === 'stale') return { outcome: 'deferred', detail: 'The group had a newer request meanwhile.' };
  return { outcome: 'failed', detail: error.message };
}

async function moveSlots(host: Host, { owner, region, from, to, intent }: SlotMove, token: string): Promise<void> {
  const aws = connect(host, { account: owner, region }, 'write');
  const checked = { pk: `rebalance-move#${token}`, sk: 'checked' };
  // A repeat must not check again: the first try may have moved the slots, and the token makes it harmless.
  if (!(await getItem(host, checked))) {
    const source = await describeReservation(aws, from);
    // EC2 makes up a shortfall from slots that are in use, and cancels a reservation that is emptied.
    if (!source || intent.slots > Math.min(source.free, source.total - 1)) {
      throw new Failure('Conflict', 'ReservationChanged', `${from} no longer has ${intent.slots} slots to spare.`);
    }
    await putItem(host, checked, true, { expiresInDays: 1 });
  }
  await aws.client(EC2Client).send(
    new MoveCapacityReservationInstancesCommand({
      SourceCapacityReservationId: from,
      DestinationCapacityReservationId: to,
      InstanceCount: intent.slots,
      ClientToken: token,
    }),
  );
}

async function submit(host: Host, { id, round, correlationId }: RunState, order: Order): Promise<void> {
  const { assignment, recycle } = order;
  await assignGroup(
    host,
    order.group,
    { assignment, recycle, desired: order.resizes ? order.desired : undefined },
    {
      caller: { kind: 'pipeline', name: 'rebalance' },
      correlationId,
      consent: order.relocates,
      idempotencyKey: `${id} ${round}`,
      // The decision was made for the group as it was surveyed.
      ifGeneration: order.generation,
    },
  );
}

function record({ actions, memory }: Progress, intents: Intent[], subject: string, result: Result): void {
  if (result !== DONE) memory.failed.push(subject);
  actions.push(...intents.map((intent) => ({ ...intent, ...result })));
}

function touchedBy({ orders, moves, awaited, revisit }: Decision): Location[] {
  const groups = [...orders.map(({ group }) => group), ...awaited, ...moves.map(({ intent }) => intent.group ?? '')];
  const places = [...groups.map(addressOf), ...moves.map(({ owner, region }) => ({ account: owner, region }))];
  return distinctLocations([...places, ...revisit]);
}

/** Carries out a round's decision. Every step is keyed by the run and the round, so a repeat does nothing twice. */
export async function actOnDecision(host: Host, state: RunState): Promise<RunState> {
  const { id, round } = state;
  const [progress, decision] = await Promise.all([
    storedProgress(id, round).read(host),
    storedDecision(id, round).read(host),
  ]);
  if (await isFrozen(host)) {
    return nextRound(host, state, { ...progress, stale: [], withheld: 'The installation was frozen during the run.' });
  }

  for (const [index, move] of decision.moves.entries()) {
    const token = createHash('sha256').update(`${id} ${round} ${index}`).digest('hex');
    record(progress, [move.intent], move.from, await moveSlots(host, move, token).then(() => DONE, failedMove));
  }
  const attempt = async (order: Order) => ({
    order,
    result: await submit(host, state, order).then(() => DONE, refusedOrder),
  });
  const attempts = await pMap(decision.orders.slice(0, ORDERS_PER_ROUND), attempt, { concurrency: 8 });
  const accepted = attempts.filter(({ result }) => result === DONE).map(({ order }) => order);
  for (const { order, result } of attempts) record(progress, order.intents, order.group, result);
  for (const order of accepted) noteOrder(progress.memory, order);
  for (const group of decision.awaited)
    progress.memory.idleRounds[group] = (progress.memory.idleRounds[group] ?? 0) + 1;
  await saveLedger(host, progress.memory);

  const submitted = accepted.map(({ group }) => group);
  const idleAtStart = progress.idleAtStart ?? decision.idle;
  const next = await nextRound(host, state, { ...progress, stale: touchedBy(decision), submitted, idleAtStart });
  return { ...next, next: 'wait', waitingSince: Date.now() };
}
