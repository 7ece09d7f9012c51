import { perform, type Step } from '../shared/runs/perform.ts';
import type { RunState } from '../shared/runs/run.ts';
import { lambda } from './middleware.ts';

/** The handler for one step of provision or teardown. */
export const task = (step: Step) => lambda((state: RunState, host) => perform(host, state, step));
