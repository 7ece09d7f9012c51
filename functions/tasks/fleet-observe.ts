import { observeFleet } from '../../shared/fleet/observe.ts';
import type { FleetRun } from '../../shared/fleet/runs.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((run: FleetRun, host) => observeFleet(host, run));
