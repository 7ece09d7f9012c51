import { finishFleet } from '../../shared/fleet/finish.ts';
import type { FleetRun } from '../../shared/fleet/runs.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((run: FleetRun, host) => finishFleet(host, run));
