import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { hubClient } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { TRANSFER_UNFINISHED } from '../spec/api-adoption.ts';
import { Failure } from '../spec/errors.ts';
import { type DetailOf, type DetailType, EVENT_SOURCE, groupEventSchema } from '../spec/events-out.ts';
import { addressOf } from '../spec/group-id.ts';
import type { GroupStatus, State } from '../spec/status.ts';

export async function publish<Type extends DetailType>(host: Host, type: Type, detail: DetailOf<Type>): Promise<void> {
  const entry = {
    EventBusName: host.settings.eventBus,
    Source: EVENT_SOURCE,
    DetailType: type,
    Detail: JSON.stringify(detail),
  };
  const answer = await hubClient(host, EventBridgeClient).send(new PutEventsCommand({ Entries: [entry] }));
  // PutEvents answers 200 even when it took nothing.
  if (answer.FailedEntryCount) {
    const { ErrorCode, ErrorMessage } = answer.Entries?.[0] ?? {};
    throw new Failure('Transient', 'EventNotPublished', `EventBridge refused ${type}: ${ErrorCode}: ${ErrorMessage}`);
  }
}

const ANNOUNCED = ['Ready', 'Unverified', 'Degraded', 'Failed', 'Deleted', 'Released'] as const;
const isAnnounced = (state: State): state is (typeof ANNOUNCED)[number] => ANNOUNCED.some((one) => one === state);

/** Publishes how a run ended. `updated`: the group had been Ready before this run. */
export async function announce(host: Host, status: GroupStatus, { updated }: { updated: boolean }): Promise<void> {
  const { state } = status;
  if (!isAnnounced(state)) return;
  const detail = groupEventSchema.parse({ ...status, ...addressOf(status.id) });
  const isAdopted = status.action === 'adopt' && status.cause?.code !== TRANSFER_UNFINISHED;
  if (isAdopted) return publish(host, 'NodeGroup Adopted', detail);
  await publish(host, state === 'Ready' && updated ? 'NodeGroup Updated' : `NodeGroup ${state}`, detail);
}
