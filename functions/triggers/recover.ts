import type { EventBridgeEvent } from 'aws-lambda';
import { wakeFleet } from '../../shared/fleet/wake.ts';
import { passSlotOn, recoverRun } from '../../shared/runs/recover.ts';
import type { RunState } from '../../shared/runs/run.ts';
import { lambda } from '../middleware.ts';

type StatusChange = EventBridgeEvent<string, { name: string; status: string; input: string }>;

export const handler = lambda(async ({ detail }: StatusChange, host) => {
  const { groupId, fleetId }: RunState = JSON.parse(detail.input);
  if (detail.status !== 'SUCCEEDED') await recoverRun(host, groupId, detail.name);
  await passSlotOn(host, detail.name);
  if (fleetId) await wakeFleet(host, fleetId);
});
