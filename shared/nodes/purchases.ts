import pMap from 'p-map';
import { describeReservation } from '../aws/reservations/describe.ts';
import { describeInstances } from '../resources/instances.ts';
import type { Scope } from '../resources/scope.ts';
import type { Outcome, PlannedRun } from '../runs/run.ts';
import { pending, save, watchOf } from '../runs/run.ts';
import { sum } from '../spec/sum.ts';
import type { Goal, ObservedNode } from './model.ts';
import { idsOf, nodesOf } from './model.ts';
import type { Observation } from './observe.ts';

/** Notes how each node is paid for. An ASG does not tell, and an instance may come into an open reservation at any time. */
export async function readPurchases({ aws }: Pick<Scope, 'aws'>, nodes: ObservedNode[]): Promise<void> {
  const instances = new Map((await describeInstances(aws, idsOf(nodes))).map((one) => [one.InstanceId, one]));
  for (const node of nodes) {
    const { CapacityReservationId, InstanceLifecycle } = instances.get(node.instanceId) ?? {};
    node.purchase = CapacityReservationId ? 'reserved' : InstanceLifecycle === 'spot' ? 'spot' : 'on-demand';
  }
}

/**
 * In a full reservation, a group that spills launches its surge On-Demand, and a targeted reservation takes no running
 * instance in. So a roll ends by replacing those nodes, once, into the slots that it has freed.
 */
export async function returnToSlots(run: PlannedRun, goal: Goal, { units }: Observation): Promise<Outcome | undefined> {
  const { spillsFrom = [] } = run.plan.capacity;
  const launched = nodesOf(units).filter(({ isRecent, health }) => isRecent && health === 'usable');
  const mayTake = goal.mode === 'converge' && !goal.hold && !goal.isPaused && !goal.policy.waitsForEmpty;
  const isDue = run.record.desired.request.updates && !watchOf(run).hasReturnedToSlots;
  if (spillsFrom.length === 0 || launched.length === 0 || !mayTake || !isDue) return undefined;

  await readPurchases(run.scope, launched);
  const spilled = launched.filter(({ purchase }) => purchase === 'on-demand');
  if (spilled.length === 0) return undefined;
  if (units.some(({ shuttingDown }) => shuttingDown.length > 0))
    return pending('the old nodes to leave their slots', 10);
  const reservations = await pMap(spillsFrom, (id) => describeReservation(run.scope.aws, id), { concurrency: 4 });
  const going = spilled.slice(0, sum(reservations.map((reservation) => reservation?.free ?? 0)));
  if (going.length === 0) return undefined;
  await save(run, (record) => {
    watchOf({ record }).hasReturnedToSlots = true;
    for (const id of idsOf(going))
      record.disruptions[id] ??= { reason: 'rebalance', phase: 'pending', since: Date.now() };
  });
  return pending('the On-Demand nodes to move into the reservation', 1);
}
