import { unlessFailed } from '../aws/errors.ts';
import type { Host } from '../aws/host.ts';
import { publish } from '../group/announce.ts';
import { sickNodesIn } from '../group/status.ts';
import { addressOf } from '../spec/group-id.ts';
import { healthOf, type RunRecord } from '../store/group-record.ts';
import type { Checkup } from './checkup.ts';

/** Comes before the record is written, so that a crash repeats the event. A bus that refuses it holds up no repair. */
export async function announceSickness(host: Host, record: RunRecord, { health }: Checkup): Promise<void> {
  const { id } = record;
  const nodes = sickNodesIn(health).filter(({ instanceId }) => !healthOf(record).sick[instanceId]);
  if (nodes.length > 0)
    await unlessFailed(publish(host, 'Nodes Sick', { id, ...addressOf(id), nodes, sickCount: health.sickCount }));
}

/** A group that nothing is wrong with has no `health` in its record. */
export function recordHealth(record: RunRecord, found: Partial<NonNullable<RunRecord['health']>>): void {
  const health = {
    ...healthOf(record),
    ...(found.sick && { stoppedAt: undefined, isClusterSick: undefined }),
    ...found,
  };
  record.health = health.sickCount > 0 || Object.keys(health.retiring).length > 0 ? health : undefined;
}
