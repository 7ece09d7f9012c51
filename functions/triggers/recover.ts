import type { EventBridgeEvent } from 'aws-lambda';
import { recoverRun } from '../../shared/runs/recover.ts';
import type { RunState } from '../../shared/runs/run.ts';
import { lambda } from '../middleware.ts';

type StatusChange = EventBridgeEvent<'Step Functions Execution Status Change', { name: string; input: string }>;

export const handler = lambda(async ({ detail }: StatusChange, host) => {
  const { groupId }: RunState = JSON.parse(detail.input);
  await recoverRun(host, groupId, detail.name);
});
