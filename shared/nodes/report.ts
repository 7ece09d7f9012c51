import { digest } from '../plan/digest.ts';
import { weightOf } from '../plan/roll/roll-step.ts';
import { isLeavingAsg } from '../resources/live-unit.ts';
import { type Run, saveProgress } from '../runs/run.ts';
import type { NodeStatus } from '../spec/status.ts';
import { saveNodes } from '../store/group-items.ts';
import type { Progress } from '../store/group-record.ts';
import { type Member, membersOf, type Survey } from './survey.ts';

function stateOf({ node, retiring, inService }: Member, isBlind: boolean): NodeStatus['state'] {
  if (retiring) return 'Draining';
  if (node) return node.ready ? 'Ready' : 'NotReady';
  if (!inService) return 'Launching';
  return isBlind ? 'Running' : 'Joining';
}

export function nodeStatuses({ units, blind }: Survey): NodeStatus[] {
  return units.flatMap(({ live, members }) => [
    ...members.map((member) => {
      const { instanceId, instanceType, zone, node, outdated, devices } = member;
      const state = stateOf(member, Boolean(blind));
      return { instanceId, name: node?.name, instanceType, zone, state, outdated: outdated || undefined, devices };
    }),
    ...live.instances.filter(isLeavingAsg).map(({ InstanceId = '', InstanceType = '', AvailabilityZone = '' }) => ({
      instanceId: InstanceId,
      instanceType: InstanceType,
      zone: AvailabilityZone,
      state: 'Terminating' as const,
    })),
  ]);
}

export const readyIn = ({ units }: Survey): number => weightOf(membersOf(units).filter(({ usable }) => usable));

/** Carries over the times of the ids that are still there, and starts the others now. */
export const sinceWhen = (ids: string[], earlier: Record<string, number> = {}): Record<string, number> =>
  Object.fromEntries(ids.map((id) => [id, earlier[id] ?? Date.now()]));

/** Counts the polls that found instances gone which never were usable. One that becomes usable ends the count. */
function lossesAfter({ losses, unreadySince = {} }: Progress, members: Member[]): Progress['losses'] {
  const awaited = members.filter(({ instanceId }) => instanceId in unreadySince);
  if (awaited.some(({ usable }) => usable)) return undefined;
  if (awaited.length === Object.keys(unreadySince).length) return losses;
  return { since: losses?.since ?? Date.now(), polls: (losses?.polls ?? 0) + 1 };
}

/** Puts the nodes into the group's status. It writes only when something has changed. */
export async function reportNodes(run: Run, surveyed: Survey, desired: number): Promise<void> {
  const { id, progress } = run.record;
  const statuses = nodeStatuses(surveyed);
  const nodesSeen = digest(statuses, 12);
  const hasMoved = nodesSeen !== progress.nodesSeen;
  if (hasMoved) await saveNodes(run.host, id, statuses);

  const unready = membersOf(surveyed.units).flatMap(({ instanceId, usable }) => (usable ? [] : [instanceId]));
  await saveProgress(
    run,
    {
      nodesSeen,
      movedAt: hasMoved ? Date.now() : progress.movedAt,
      losses: lossesAfter(progress, membersOf(surveyed.units)),
      unreadySince: sinceWhen(unready, progress.unreadySince),
      unreachableSince: surveyed.blind && (progress.unreachableSince ?? Date.now()),
    },
    { nodes: { ready: readyIn(surveyed), desired } },
  );
}
