import type { FleetRun } from '../../shared/fleet/runs.ts';
import { submitNext } from '../../shared/fleet/submit.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((run: FleetRun, host) => submitNext(host, run));
