import { secondsStill } from '../runs/pace.ts';
import { type Outcome, pending, type Run } from '../runs/run.ts';
import { Failure } from '../spec/errors.ts';

const PROPAGATION_SECONDS = 120;

/** Nearly every new role needs some seconds to reach EC2 and EKS, so that is a wait and not an error. */
export async function awaitingPropagation(run: Run, attempt: Promise<Outcome>): Promise<Outcome> {
  try {
    return await attempt;
  } catch (error) {
    const isEarly = error instanceof Failure && error.code === 'NotVisibleYet';
    if (isEarly && secondsStill(run) < PROPAGATION_SECONDS) return pending('AWS to see what was just made', 3);
    throw error;
  }
}
