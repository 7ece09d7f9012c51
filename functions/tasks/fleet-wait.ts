import { awaitGroups } from '../../shared/fleet/wake.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((wait: { fleetId: string; token: string }, host) => awaitGroups(host, wait));
