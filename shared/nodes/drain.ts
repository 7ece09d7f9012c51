import pMap from 'p-map';
import type { Cluster } from '../kube/cluster.ts';
import { countPods, evictPods } from '../kube/drain.ts';
import { cordon, taintRetiring, uncordon } from '../kube/nodes.ts';
import type { DrainProgress } from '../kube/types.ts';
import { resolveCount } from '../plan/roll/roll-step.ts';
import { type Run, saveProgress } from '../runs/run.ts';
import { Failure } from '../spec/errors.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { sinceWhen } from './report.ts';
import type { Member } from './survey.ts';

export const NODES_AT_ONCE = { concurrency: 16 };
/** Keeps one task well within its time-out. */
const NODES_PER_POLL = 200;
const DEFAULT_DRAIN_SECONDS = 30 * 60;

/** A delete evicts whatever the strategy is: nobody waits days for one. */
export const waitsForEmpty = ({ record: { spec, request } }: Run): boolean =>
  spec.update.strategy === 'when-empty' && request.action !== 'delete' && !request.force;

/** How many nodes drain at once when they are not being replaced: what the request allows a roll, else a tenth. */
export function removalBatch({ update: { maxSurge, maxUnavailable } }: Spec, size: number): number {
  const limits = [maxSurge, maxUnavailable].filter((limit) => limit !== undefined);
  const counts = (limits.length > 0 ? limits : ['10%']).map((limit) => resolveCount(limit, size, Math.ceil));
  return Math.max(1, ...counts);
}

export async function keepPodsOff(cluster: Cluster, members: Member[], by: 'cordon' | 'taint'): Promise<void> {
  const open = members.flatMap(({ node }) =>
    !node || (node.retiring && (by === 'taint' || node.unschedulable)) ? [] : [node],
  );
  await pMap(open, ({ name }) => (by === 'taint' ? taintRetiring : cordon)(cluster, name), NODES_AT_ONCE);
}

export async function returnToService(cluster: Cluster, members: Member[]): Promise<void> {
  const retiring = members.flatMap(({ node }) => (node?.retiring ? [node] : []));
  await pMap(retiring, ({ name }) => uncordon(cluster, name), NODES_AT_ONCE);
}

export async function podCounts(cluster: Cluster, members: Member[]): Promise<Map<Member, number>> {
  const count = async (member: Member) =>
    [member, member.node ? await countPods(cluster, member.node.name) : 0] as const;
  return new Map(await pMap(members, count, NODES_AT_ONCE));
}

export async function emptyAmong(cluster: Cluster, members: Member[]): Promise<Member[]> {
  const pods = await podCounts(cluster, members);
  return members.filter((member) => pods.get(member) === 0);
}

export interface Drained {
  emptied: Member[];
  busy: (DrainProgress & { member: Member })[];
}

const drainSeconds = ({ record }: Run): number => record.spec.update.drainTimeout ?? DEFAULT_DRAIN_SECONDS;

const isOverdue = (run: Run, { instanceId }: Member): boolean =>
  Date.now() - (run.record.progress.drainingSince?.[instanceId] ?? Infinity) > drainSeconds(run) * 1000;

/** Force passes a pod that may not be evicted at once, and one that is slow to end at the drain's time-out. */
const isEmptied = (run: Run, { member, remaining, blocked }: Drained['busy'][number]): boolean =>
  remaining === 0 || (run.record.request.force && (remaining === blocked.length || isOverdue(run, member)));

/** Cordons all of `leaving`, so that no pod moves twice, and evicts from `batch` nodes at a time. */
export async function drain(run: Run, cluster: Cluster, leaving: Member[], batch: number): Promise<Drained> {
  await keepPodsOff(cluster, leaving, 'cordon');
  const evict = async (member: Member) => ({
    member,
    ...(member.node ? await evictPods(cluster, member.node.name) : { remaining: 0, blocked: [] }),
  });

  const drained: Drained = { emptied: [], busy: [] };
  const queue = leaving.slice(0, NODES_PER_POLL);
  while (queue.length > 0 && drained.busy.length < batch) {
    for (const progress of await pMap(queue.splice(0, batch - drained.busy.length), evict, NODES_AT_ONCE)) {
      if (isEmptied(run, progress)) drained.emptied.push(progress.member);
      else drained.busy.push(progress);
    }
  }
  return drained;
}

/** Says what the drains wait for, and ends the run when one has taken too long. The node stays. */
export async function watchDrains(run: Run, busy: Drained['busy']): Promise<string | undefined> {
  const drainingSince = sinceWhen(
    busy.map(({ member }) => member.instanceId),
    run.record.progress.drainingSince,
  );
  await saveProgress(run, { drainingSince });

  const overdue = busy.find(({ member }) => isOverdue(run, member));
  if (overdue && !run.record.request.force) {
    const reason = overdue.blocked.slice(0, 3).join('; ') || `${overdue.remaining} pods have not ended`;
    throw new Failure(
      'Conflict',
      'DrainBlocked',
      `${overdue.member.node?.name} did not drain in ${drainSeconds(run)} s: ${reason}`,
      {
        nextAction:
          'Relax the disruption budget or raise update.drainTimeout, and repeat. --force ends the pods anyway.',
      },
    );
  }
  const [blocked] = busy.flatMap((progress) => progress.blocked);
  const nodes = busy.length === 1 ? busy[0]?.member.node?.name : `${busy.length} nodes`;
  return busy.length > 0 ? `${nodes} to drain${blocked ? ` (${blocked})` : ''}` : undefined;
}
