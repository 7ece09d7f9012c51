import type { HealerState } from '../../shared/runs/healer.ts';
import { heal } from '../../shared/tasks/heal.ts';
import { lambda, logger } from '../middleware.ts';

export const handler = lambda((state: HealerState, host) =>
  heal(host, state, (error) => logger.warn('A poll of the healer failed', { group: state.groupId, error })),
);
