import type { Host } from '../aws/host.ts';
import { actOnNode } from '../group/controls.ts';
import { isFrozen } from '../group/freeze.ts';
import { HEALTH, isUnattended, replacementId } from '../group/operation.ts';
import { recentRepairs, SLOW_DRAIN_MS } from '../nodes/repair.ts';
import { nextStart } from '../patching/window.ts';
import type { Ec2Troubles } from '../resources/instance-status.ts';
import { Refusal } from '../spec/errors.ts';
import { type GroupRecord, type Health, healthOf } from '../store/group-record.ts';
import { updateGroup } from '../store/groups.ts';
import { FEWEST_REPLACEMENTS } from './triage.ts';

const HOUR = 3_600_000;
const ORDER_AGAIN_MS = 6 * HOUR;
/** A window that opens any nearer to the date is not waited for. */
const LEAST_NOTICE_MS = 24 * HOUR;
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
  !owner && !operation && !desired.paused && (!status.cause || isUnattended(desired.request));

/** A request like `node replace`, which launches first and keeps the floor. `note` records that it was tried. */
async function order(
  host: Host,
  record: GroupRecord,
  node: string | undefined,
  note: (newest: GroupRecord, node: string) => void,
): Promise<void> {
  if (!node || !isAtRest(record) || (await isFrozen(host))) return;
  const submission = { caller: HEALTH, correlationId: replacementId(node), ifGeneration: record.desired.generation };
  await actOnNode(host, record.id, { action: 'replace-node', node, isRetiring: true }, submission).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
  });
  await updateGroup(host, record.id, (newest) => {
    if (newest) note(newest, node);
    return newest;
  });
}

/** The node that EC2 will take down first still serves. What is not replaced by its date is drained by the hook, or by EKS. */
export function replaceRetiring(host: Host, record: GroupRecord): Promise<void> {
  const now = Date.now();
  const opensAt = nextStart(record.desired.spec.update.window, now);
  const isDue = ([id, { at, orderedAt = 0 }]: [string, Health['retiring'][string]]) =>
    now >= orderedAt + ORDER_AGAIN_MS && !record.disruptions[id] && (opensAt <= now || opensAt > at - LEAST_NOTICE_MS);
  const [first] = Object.entries(healthOf(record).retiring).find(isDue) ?? [];
  return order(host, record, first, ({ health }, node) =>
    Object.assign(health?.retiring[node] ?? {}, { orderedAt: Date.now() }),
  );
}

/** A budget never lets the pods of a group's only node go while they have nowhere to start, so its successor comes first. */
export function replaceLastNode(host: Host, record: GroupRecord, running: string[]): Promise<void> {
  const [only = '', another] = running;
  const { reason, phase, since = 0, blockedBy = '' } = record.disruptions[only] ?? {};
  const replaced = recentRepairs(record, Date.now()).filter(({ action }) => action === 'Replace');
  const isStuck =
    reason === 'repair' &&
    phase === 'draining' &&
    /disruption budget/.test(blockedBy) &&
    Date.now() > since + SLOW_DRAIN_MS;
  const mayTry =
    !another && replaced.length < FEWEST_REPLACEMENTS && replaced.every(({ instanceId }) => instanceId !== only);
  return order(host, record, isStuck && mayTry ? only : undefined, (newest, instanceId) => {
    const repair = { instanceId, action: 'Replace', at: Date.now(), isOnlyOrdered: true } as const;
    newest.repairs = [...recentRepairs(newest, Date.now()), repair];
  });
}

/** An ordered replacement is a repair once its node is gone. */
export function confirmRepairs({ repairs = [] }: GroupRecord, running: string[]): void {
  for (const repair of repairs) {
    if (repair.isOnlyOrdered && !running.includes(repair.instanceId))
      Object.assign(repair, { isOnlyOrdered: undefined, at: Date.now() });
  }
}
