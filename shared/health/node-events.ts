import type { Instance } from '@aws-sdk/client-ec2';
import pMap from 'p-map';
import { cached } from '../aws/cache.ts';
import { connect } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { ownInstances } from '../aws/reservations/instances.ts';
import { heldByDrainHook } from '../nodes/interruption.ts';
import { isTerminated } from '../nodes/ledger.ts';
import { batches } from '../resources/diff.ts';
import { answerHook, DRAIN_HOOK } from '../resources/drain-hook.ts';
import { startHealer, wakeHealer } from '../runs/healer.ts';
import type { NodeEvent } from '../spec/node-events.ts';
import { GROUP_TAG } from '../spec/ownership.ts';
import { tagMap } from '../spec/tags.ts';
import { type GroupRecord, healthOf } from '../store/group-record.ts';
import { getGroup, someGroup, updateGroup } from '../store/groups.ts';
import type { Disruption } from '../store/ledger.ts';
import { recordHealth } from './tell.ts';

type Place = { account: string; region: string };
type EventOf<Type> = Extract<NodeEvent, { 'detail-type': Type }>;

const VALUES_PER_FILTER = 200;
/** Spot takes a pool's instances together, and their events all write one item. Lambda's own retry comes a minute late. */
const MOST_WARNINGS_AT_ONCE = 500;
const TAKES_INSTANCE_DOWN = /_(RETIREMENT|STOP|REBOOT|MAINTENANCE)_/;

/** No event names the group. Any account of the organization may send events, and only those that hold groups are called. */
async function groupsOf(host: Host, place: Place, instanceIds: string[]) {
  const prefix = `${place.account}/${place.region}/`;
  if (!(await someGroup(host, prefix, ({ inventory }) => inventory.units.length > 0))) return [];
  const aws = connect(host, place, 'read');
  const found = await Promise.all(
    batches(instanceIds, VALUES_PER_FILTER).map((ids) => ownInstances(aws, { 'instance-id': ids })),
  );
  const withGroup = async ({ InstanceId = '', Tags }: Instance) => {
    const tags = tagMap(Tags);
    const id = tags[GROUP_TAG];
    // The account writes its own tags, and so could name another's group.
    const record = id?.startsWith(prefix) ? await getGroup(host, id) : undefined;
    return record ? [{ instanceId: InstanceId, record, isManaged: 'eks:nodegroup-name' in tags }] : [];
  };
  return (await pMap(found.flat(), withGroup, { concurrency: 8 })).flat();
}

/** It is on record before anything is done, so that a healer goes on with it whatever fails meanwhile. */
async function disrupt(
  host: Host,
  id: string,
  instanceId: string,
  entry: (known?: Disruption) => Disruption | undefined,
): Promise<void> {
  const enter = (record?: GroupRecord) => {
    const disruption = record && !isTerminated(record, instanceId, Date.now()) && entry(record.disruptions[instanceId]);
    if (!record || !disruption) return undefined;
    record.disruptions[instanceId] = disruption;
    wakeHealer(record);
    return record;
  };
  await startHealer(host, await updateGroup(host, id, enter, { attempts: MOST_WARNINGS_AT_ONCE }));
}

const warned = (known?: Disruption): Disruption => ({
  ...(known?.reason === 'interruption' ? known : { reason: 'interruption', since: Date.now() }),
  phase: 'draining',
});

/** EC2 terminates the instance in two minutes. EKS drains a managed node by itself for Spot, and not for a reservation. */
export async function evacuate(
  host: Host,
  place: Place,
  instanceId: string,
  { eksDrains = false } = {},
): Promise<void> {
  const [found] = await groupsOf(host, place, [instanceId]);
  if (found && !(eksDrains && found.isManaged)) await disrupt(host, found.record.id, instanceId, warned);
}

const asksToRebalance = ({ desired: { spec } }: GroupRecord): boolean =>
  typeof spec.capacity.spot === 'object' && Boolean(spec.capacity.spot.rebalance);

/** A recommendation may never be followed by a reclaim, so it is heeded only where the request asks for that. */
async function markAtRisk(host: Host, place: Place, instanceId: string): Promise<void> {
  const [found] = await groupsOf(host, place, [instanceId]);
  if (!found || found.isManaged || !asksToRebalance(found.record)) return;
  await disrupt(
    host,
    found.record.id,
    instanceId,
    (known) => known ?? { reason: 'at-risk', phase: 'cordoned', since: Date.now() },
  );
}

async function holdForDrain(host: Host, event: EventOf<'EC2 Instance-terminate Lifecycle Action'>): Promise<void> {
  const {
    AutoScalingGroupName: unit,
    EC2InstanceId: instanceId,
    LifecycleHookName,
    NotificationMetadata = '',
  } = event.detail;
  const [installation, id = ''] = NotificationMetadata.split(' ');
  const isOwn =
    LifecycleHookName === DRAIN_HOOK &&
    installation === host.settings.installation &&
    id.startsWith(`${event.account}/${event.region}/`);
  if (!isOwn) return;
  // A run that ends many nodes brings an event for each, and its item grows with them too. Those share a read.
  const recent = await cached(host, `group ${id}`, 1, () => getGroup(host, id));
  const record = recent && isTerminated(recent, instanceId, Date.now()) ? recent : await getGroup(host, id);
  if (!record?.inventory.units.some(({ name }) => name === unit)) return;
  if (isTerminated(record, instanceId, Date.now()))
    return answerHook(connect(host, event, 'write', 'nodeyard health'), 'release', unit, instanceId);
  await disrupt(host, id, instanceId, (known) => heldByDrainHook(known, Date.parse(event.time), Date.now()));
}

/** The sweep orders the replacement, once the group is at rest. */
async function noteRetirement(host: Host, event: EventOf<'AWS Health Event'>): Promise<void> {
  const { eventTypeCode, statusCode, startTime, affectedEntities = [] } = event.detail;
  const at = Date.parse(startTime);
  if (!TAKES_INSTANCE_DOWN.test(eventTypeCode) || statusCode === 'closed' || Number.isNaN(at)) return;
  const named = affectedEntities.map(({ entityValue }) => entityValue).filter((id) => /^i-[0-9a-f]+$/.test(id));
  for (const { record, instanceId } of await groupsOf(host, event, named)) {
    await updateGroup(host, record.id, (newest) => {
      if (!newest) return undefined;
      const { retiring } = healthOf(newest);
      recordHealth(newest, { retiring: { ...retiring, [instanceId]: { ...retiring[instanceId], at } } });
      return newest;
    });
  }
}

export function handleNodeEvent(host: Host, event: NodeEvent): Promise<void> {
  switch (event['detail-type']) {
    case 'EC2 Spot Instance Interruption Warning':
      return evacuate(host, event, event.detail['instance-id'], { eksDrains: true });
    case 'EC2 Instance Rebalance Recommendation':
      return markAtRisk(host, event, event.detail['instance-id']);
    case 'EC2 Instance-terminate Lifecycle Action':
      return holdForDrain(host, event);
    case 'AWS Health Event':
      return noteRetirement(host, event);
  }
}
