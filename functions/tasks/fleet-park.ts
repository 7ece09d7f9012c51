import type { FleetRun } from '../../shared/fleet/runs.ts';
import { parkFleet } from '../../shared/fleet/runs.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((run: FleetRun, host) => parkFleet(host, run));
