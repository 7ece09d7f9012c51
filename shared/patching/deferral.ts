import type { Goal } from '../nodes/model.ts';
import { isUsable, nodesOf } from '../nodes/model.ts';
import type { Observation } from '../nodes/observe.ts';
import { nodeWarnings } from '../nodes/report.ts';
import type { Outcome, PlannedRun } from '../runs/run.ts';
import { save } from '../runs/run.ts';
import { Failure } from '../spec/errors.ts';
import { warning } from '../spec/problem.ts';
import { sum } from '../spec/sum.ts';
import { emptyLedger } from '../store/ledger.ts';
import { holdOn } from './window.ts';

/**
 * The hold goes with the upgrade, not with its request: a `scale`, a repair or an unchanged `apply` on a weekday must not
 * roll what the weekend has left. Under when-empty all old nodes are in hand from the start, and no pod is evicted.
 */
export async function holdOf({ host, record, plan: { policy } }: PlannedRun): Promise<Goal['hold']> {
  if (!record.patching?.isUnderWay) return undefined;
  const hasBegun = policy.waitsForEmpty && Object.values(record.disruptions).some(({ phase }) => phase === 'cordoned');
  return holdOn(host, hasBegun ? undefined : policy.window);
}

/** Ends the run with old nodes left, so that the group is free for other work until the sweeper takes the upgrade up again. */
export async function defer(run: PlannedRun, observed: Observation): Promise<Outcome> {
  const { units } = observed;
  if (
    run.record.desired.request.automatic?.image &&
    !nodesOf(units).some((node) => node.isUnproven && isUsable(node))
  ) {
    // The autoscaler must not launch from an image that no node has proved.
    throw new Failure(
      'Capacity',
      'UpgradeCutShort',
      'The window closed, or a freeze began, before a new node worked.',
      {
        nextAction: 'Nothing: the upgrade is tried again. If this repeats, lengthen update.window.',
      },
    );
  }
  await save(run, ({ status, sizes }) => {
    const surge = sum(units.map(({ name, size }) => size.desired - (sizes[name]?.wanted ?? size.desired)));
    const message = 'A new node runs beside the old one that it is to replace, until the upgrade goes on.';
    Object.assign(status, {
      cause: undefined,
      drift: [...nodeWarnings(observed, emptyLedger()), ...(surge > 0 ? [warning('SurgeKept', '', message)] : [])],
    });
  });
  return { is: 'finish' };
}
