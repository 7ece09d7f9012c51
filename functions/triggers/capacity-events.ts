import { handleCapacityEvent } from '../../shared/capacity/capacity-events.ts';
import { capacityEventSchema } from '../../shared/spec/rebalance.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((event: unknown, host) => handleCapacityEvent(host, capacityEventSchema.parse(event)));
