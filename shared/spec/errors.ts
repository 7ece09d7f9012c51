import type { Problem } from './problem.ts';
import type { Cause } from './status.ts';

export const errorClasses = ['Transient', 'Capacity', 'Quota', 'Denied', 'Invalid', 'Conflict'] as const;
export type ErrorClass = (typeof errorClasses)[number];

/** A classed failure. The class is its `name`, which is what a state machine's Retry and Catch match. */
export class Failure extends Error {
  override readonly name: ErrorClass;
  readonly code: string;
  readonly nextAction: string | undefined;

  constructor(name: ErrorClass, code: string, message: string, more: { nextAction?: string; cause?: unknown } = {}) {
    super(message, { cause: more.cause });
    this.name = name;
    this.code = code;
    this.nextAction = more.nextAction;
  }
}

export type RefusalReason = 'invalid' | 'denied' | 'not-found' | 'conflict' | 'stale' | 'needs-consent' | 'too-large';

/** A request that was turned away before anything was recorded or created. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly reason: RefusalReason;
  readonly problems: Problem[];

  constructor(reason: RefusalReason, problems: Problem[]) {
    super(problems.find(({ severity }) => severity === 'error')?.message);
    this.reason = reason;
    this.problems = problems;
  }
}

export const causeOf = ({ name, code, message, nextAction }: Failure): Cause => ({
  class: name,
  code,
  message,
  nextAction,
});

/** For a cause that has been waited out already: as Transient, it would only be retried. */
export const failureFrom = (cause: Cause): Failure =>
  new Failure(cause.class === 'Transient' ? 'Conflict' : cause.class, cause.code, cause.message, cause);
