import type { EventBridgeEvent } from 'aws-lambda';
import { type HealerState, replaceHealer } from '../../shared/runs/healer.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda(({ detail }: EventBridgeEvent<string, { name: string; input: string }>, host) => {
  const { groupId }: HealerState = JSON.parse(detail.input);
  return replaceHealer(host, groupId, detail.name);
});
