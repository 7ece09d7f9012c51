import { handleNodeEvent } from '../../shared/health/node-events.ts';
import { nodeEventSchema } from '../../shared/spec/node-events.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((event: unknown, host) => handleNodeEvent(host, nodeEventSchema.parse(event)));
