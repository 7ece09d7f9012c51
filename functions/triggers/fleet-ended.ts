import type { EventBridgeEvent } from 'aws-lambda';
import { finishFleet } from '../../shared/fleet/finish.ts';
import { lambda } from '../middleware.ts';

type StatusChange = EventBridgeEvent<string, { name: string; status: string; input: string }>;

/** A stop or a timeout runs no catcher, so every bad end of a fleet's execution is recorded from here. */
export const handler = lambda(({ detail }: StatusChange, host) =>
  finishFleet(host, JSON.parse(detail.input), `Its execution ${detail.name} ended as ${detail.status}.`),
);
