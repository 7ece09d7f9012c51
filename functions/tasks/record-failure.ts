import { perform } from '../../shared/runs/perform.ts';
import type { RunState } from '../../shared/runs/run.ts';
import { type Caught, causeIn, recordFailure } from '../../shared/tasks/record-failure.ts';
import { lambda, logger } from '../middleware.ts';

type FailedState = RunState & { error?: Caught; prepared?: { errors: Caught[] } };

export const handler = lambda(({ error, prepared, ...state }: FailedState, host) =>
  // A failure is recorded even by an execution that has used up its polls.
  perform(host, { ...state, polls: 0 }, (run) => {
    const cause = causeIn(error ?? prepared?.errors[0] ?? { Error: 'States.TaskFailed' });
    logger.warn('A step has failed', { group: state.groupId, cause });
    return recordFailure(run, cause);
  }),
);
