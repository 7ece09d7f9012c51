import type { FleetRun } from '../../shared/fleet/runs.ts';
import { continueFleet } from '../../shared/fleet/runs.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((run: FleetRun, host) => continueFleet(host, run));
