import { connect } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { ownInstances } from '../aws/reservations/instances.ts';
import { wakeGroup } from '../group/intake.ts';
import { stateOf } from '../group/status.ts';
import { openCluster } from '../kube/cluster.ts';
import { evictPods } from '../kube/drain.ts';
import { cordon, listNodes } from '../kube/nodes.ts';
import { isTerminated } from '../nodes/ledger.ts';
import { GROUP_TAG } from '../spec/ownership.ts';
import type { CapacityEvent } from '../spec/rebalance.ts';
import { tagMap } from '../spec/tags.ts';
import type { GroupRecord } from '../store/group-record.ts';
import { allGroups, updateGroup } from '../store/groups.ts';
import { startRebalance } from './runs.ts';

const CALLER = { kind: 'pipeline', name: 'capacity-events' } as const;

const COALESCE_MS = 30_000;

/** EC2 terminates the instance in two minutes, so its pods get one round of eviction and no waiting. */
async function evacuate(host: Host, { account, region }: CapacityEvent, instanceId: string): Promise<void> {
  const aws = connect(host, { account, region }, 'write');
  const [instance] = await ownInstances(aws, { 'instance-id': instanceId });
  const groupId = tagMap(instance?.Tags)[GROUP_TAG];
  // It is on record before the cordon, so that no run takes that for a leftover of its own.
  const noteInterruption = (record?: GroupRecord) => {
    if (!record || isTerminated(record, instanceId, Date.now())) return undefined;
    record.disruptions[instanceId] = { reason: 'interruption', phase: 'draining', since: Date.now() };
    return record;
  };
  const access = groupId && (await updateGroup(host, groupId, noteInterruption))?.inventory.cluster;
  if (!access) return;

  const cluster = openCluster(aws, access);
  const node = (await listNodes(cluster)).find((candidate) => candidate.instanceId === instanceId);
  if (!node) return;
  await cordon(cluster, node.name);
  await evictPods(cluster, node.name);
}

const groupsAt = (host: Host, { account, region }: CapacityEvent): Promise<GroupRecord[]> =>
  allGroups(host, `${account}/${region}/`);

/** The groups' runs read the reservation for themselves: the event only says that it is time to look. */
async function wakeFollowers(host: Host, event: CapacityEvent, reservationId: string): Promise<void> {
  const followers = (await groupsAt(host, event)).filter(
    ({ desired: { spec, request } }) => spec.capacity.reservation === reservationId && request.action !== 'delete',
  );
  for (const { id } of followers) {
    await wakeGroup(host, id, { caller: CALLER, correlationId: event.id, idempotencyKey: event.id });
  }
}

/** The places that a rebalancing run begins with. Any account of the organization may send events. */
async function isServed(host: Host, event: CapacityEvent): Promise<boolean> {
  const named = [host.settings, ...host.config.rebalance.locations];
  if (named.some(({ account, region }) => account === event.account && region === event.region)) return true;
  return (await groupsAt(host, event)).some((record) => stateOf(record) !== 'Deleted');
}

/** The events of one half minute share a run, which waits for its end and so sees what each of them told of. */
async function rebalanceSoon(host: Host, event: CapacityEvent): Promise<void> {
  const endsAt = (Math.floor(Date.now() / COALESCE_MS) + 1) * COALESCE_MS;
  await startRebalance(host, {
    caller: CALLER,
    correlationId: event.id,
    idempotencyKey: `events until ${endsAt}`,
    waitSeconds: Math.max(1, Math.ceil((endsAt - Date.now()) / 1000)),
  });
}

export async function handleCapacityEvent(host: Host, event: CapacityEvent): Promise<void> {
  const { 'instance-id': instanceId, 'capacity-reservation-id': reservationId } = event.detail;
  if (!(await isServed(host, event))) return;
  if (instanceId) await evacuate(host, event, instanceId);
  else if (reservationId && event['detail-type'].startsWith('Capacity Block'))
    await wakeFollowers(host, event, reservationId);
  else await rebalanceSoon(host, event);
}
