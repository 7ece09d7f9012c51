import type { Host } from '../aws/host.ts';
import { actOnNode } from '../group/controls.ts';
import { isFrozen } from '../group/freeze.ts';
import type { Ec2Troubles } from '../resources/instance-status.ts';
import { callerName } from '../spec/caller.ts';
import { Refusal } from '../spec/errors.ts';
import { type GroupRecord, type Health, healthOf } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';

const CALLER = { kind: 'pipeline', name: 'health' } as const;
const HOUR = 3_600_000;
const ORDER_AGAIN_MS = 6 * HOUR;
/** Keeps the group's item within its size. The rest are found as these go. */
const MOST_LISTED = 100;

/** EC2's word on the instances that still run, over what events have told. A date that is long past was called off. */
export function stillRetiring({ retiring }: Health, running: string[], troubles?: Ec2Troubles): Health['retiring'] {
  const entries = running.flatMap((id) => {
    const { retiresAt, wasCalledOff } = troubles?.get(id) ?? {};
    const at = retiresAt ?? retiring[id]?.at;
    const isOver = wasCalledOff || (!retiresAt && Date.now() > (at ?? 0) + 24 * HOUR);
    return at === undefined || isOver ? [] : [[id, { ...retiring[id], at }] as const];
  });
  return Object.fromEntries(entries.sort(([, a], [, b]) => a.at - b.at).slice(0, MOST_LISTED));
}

/** A request of the pipeline's would hide why a person's has failed. */
const isAtRest = ({ owner, operation, desired, status }: GroupRecord): boolean =>
  !owner && !operation && !desired.paused && (!status.cause || desired.request.requestedBy === callerName(CALLER));

/**
 * Replaces the node that EC2 will take down first. It still serves, so this is a request like `node replace`, which
 * launches first and keeps the floor. What is not replaced by its date is drained by the ASG's hook, or by EKS.
 */
export async function replaceRetiring(host: Host, record: GroupRecord): Promise<void> {
  const [node] =
    Object.entries(healthOf(record).retiring).find(
      ([id, { orderedAt = 0 }]) => Date.now() >= orderedAt + ORDER_AGAIN_MS && !record.disruptions[id],
    ) ?? [];
  if (!node || !isAtRest(record) || (await isFrozen(host))) return;
  const submission = { caller: CALLER, correlationId: `retirement-${node}`, ifGeneration: record.desired.generation };
  await actOnNode(host, record.id, { action: 'replace-node', node, isRetiring: true }, submission).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
  });
  await updateGroup(host, record.id, (newest) => {
    Object.assign(newest?.health?.retiring[node] ?? {}, { orderedAt: Date.now() });
    return newest;
  });
}
