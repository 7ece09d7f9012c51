import { startRebalance } from '../../shared/capacity/runs.ts';
import { lambda } from '../middleware.ts';

const caller = { kind: 'pipeline', name: 'schedule' } as const;

export const handler = lambda(({ id }: { id: string }, host) =>
  startRebalance(host, { caller, correlationId: id, idempotencyKey: id }),
);
